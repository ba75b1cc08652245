"""BSEAN+: the paper's modules on tokens in a shared text-image space, plus a head that scores patches as edited.

The modules are BMMN (maps between modalities), SIE (cross-attention), SDC (gates) and DAL (adversarial training).
"""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrize import register_parametrization

from bsean.bmmn import BMMN
from bsean.dal import DAL, Guesses
from bsean.sdc import SDC
from bsean.sie import SIE
from bsean.tokens import Tokens
from postlens.detectors.plus.config import Pairs, PlusConfig, PlusOutput, Terms
from postlens.detectors.plus.layers import PatchHead, SharedSpace, mask_losses, pool_patch_logits, start_near_identity

SWAP_EVERY = 4  # In training, every 4th text of a batch is also paired with the previous post's photo.
SAME_PHOTO_COSINE = 0.85  # Above this cosine similarity, two photos may be copies, so swapping them is no mismatch.
WORDS_SHARE = 1 / 3  # the words' weight in the pooled text vector; the whole text's token has the rest
STEEPNESS = 10.0  # scales up the deviations, which differ by only a few tenths
MISMATCH_HINGE = -2.0  # the mismatch log-odds above which a mismatch raises the score


class NeverPositive(nn.Module):
    def forward(self, weight: Tensor) -> Tensor:
        return -F.softplus(weight)


class BSEANPlus(nn.Module):
    """Reads `words` (one embedding of the whole text), `content_words`, `content_word_mask`, `regions` and `patches`.

    Attribution may also pass `deviation` and `picture`, to hold them fixed while the other inputs change.
    """

    def __init__(self, config: PlusConfig) -> None:
        super().__init__()
        self.config, paper = config, config.as_paper()
        self.space = SharedSpace(config.word_width, config.width)
        self.bmmn = BMMN(paper) if config.bmmn else None
        self.sie = SIE(paper)
        self.sdc = SDC() if config.sdc else None
        self.dal = DAL(paper) if config.dal else None
        self.patch_head = PatchHead(config.patch_width, config.patch_hidden_width)
        start_near_identity(self.bmmn, self.sie)
        if self.sdc:  # The paper says that both gates close as the deviation rises.
            register_parametrization(self.sdc.to_logits, "weight", NeverPositive())
            nn.init.constant_(self.sdc.to_logits.bias, 1.0)

        self.classifier = nn.Parameter(torch.zeros(2, config.width))
        self.mapping_weights = nn.Parameter(torch.full((2,), -2.0))
        self.mismatch_slope, self.mismatch_from = nn.Parameter(torch.ones(())), nn.Parameter(torch.tensor(3.0))
        self.term_weights = nn.Parameter(torch.zeros(2))  # for the mismatch term and the region term
        self.bias = nn.Parameter(torch.tensor(-1.0))

    def forward(self, features: Mapping[str, Tensor]) -> PlusOutput:
        text, image = self.space(features)
        posts = len(text.mask)
        if self.training:
            text_indices, photo_indices = swaps(posts, text.mask.device)
            text, image = append_rows(text, text_indices), append_rows(image, photo_indices)
        pairs = self.relate(text, image)
        deviation = features.get("deviation", pairs.gated.deviation if pairs.gated else None)
        patch_logits = self.patch_head(features["patches"])
        gates, edit_logit = self.gates(pairs, features.get("deviation")), pool_patch_logits(patch_logits)
        if self.training:  # Detached, so the label trains how these two terms are weighted, but not what they measure.
            deviation, edit_logit = None if deviation is None else deviation.detach(), edit_logit.detach()
        likeness, mismatch = self.likeness(pairs, gates), self.mismatch_term(deviation, gates)
        terms = Terms(likeness[:posts], mismatch[:posts], F.softplus(self.term_weights[1]) * edit_logit)
        fake = sum(terms, self.bias)

        # The discriminators read ungated features, or the gates would close to hide the event from them.
        fused = torch.cat([pairs.text, pairs.image], dim=1)
        guesses = self.dal(fused[:posts], pairs.text[:posts], pairs.image[:posts]) if self.dal else None
        return PlusOutput(F.pad(fake[:, None], (1, 0)), terms, pairs, patch_logits, guesses, features)

    def relate(self, text: Tokens, image: Tokens) -> Pairs:
        mapped = self.bmmn(text, image) if self.bmmn else None
        if mapped:  # Added, not concatenated as in Eq. 8, or a word would attend to its own copy in the mapped regions.
            to_text, to_image = self.mapping_weights.sigmoid()
            text = text._replace(values=text.values + to_text * mapped.text_to_image.values)
            image = image._replace(values=image.values + to_image * mapped.image_to_text.values)
        text, image, attention = self.sie(text, image)
        # A weighted mean: in the paper's plain mean, the whole text's token would count no more than one word.
        word_mask = text.mask[:, 1:, None]
        words = (text.values[:, 1:] * word_mask).sum(dim=1) / word_mask.sum(dim=1).clamp_min(1)
        pooled_text, pooled_image = (
            (1 - WORDS_SHARE) * text.values[:, 0] + WORDS_SHARE * words,
            image.values[:, :-1].mean(dim=1),  # without the null region
        )
        gated = self.sdc(pooled_text, pooled_image) if self.sdc else None
        return Pairs(pooled_text, pooled_image, mapped, attention, gated)

    def gates(self, pairs: Pairs, deviation: Tensor | None = None) -> Tensor:
        """The text and image gates, (batch, 2), at the given `deviation` or else at the pairs' own."""
        if not (self.sdc and pairs.gated):
            return pairs.text.new_ones(len(pairs.text), 2)
        own = torch.stack([pairs.gated.gate_text, pairs.gated.gate_image], dim=1)
        return own if deviation is None else self.sdc.gates(deviation)

    def likeness(self, pairs: Pairs, gates: Tensor) -> Tensor:
        sides = torch.stack([pairs.text, pairs.image], dim=1)
        return (gates * (sides * self.classifier).sum(dim=2)).sum(dim=1)  # Eq. 13 and 14

    def mismatch(self, deviation: Tensor) -> Tensor:
        """The log-odds that the photo is another post's."""
        return self.mismatch_slope.exp() * (STEEPNESS * deviation - self.mismatch_from)

    def deviation_at(self, mismatch: float) -> Tensor:
        return (mismatch / self.mismatch_slope.exp() + self.mismatch_from) / STEEPNESS

    def mismatch_term(self, deviation: Tensor | None, gates: Tensor) -> Tensor:
        """The mismatch's term in the logit. It is never negative, because a hoax's photo also fits its text."""
        if deviation is None:
            return gates.new_zeros(len(gates))
        return F.softplus(self.term_weights[0]) * F.softplus(self.mismatch(deviation) - MISMATCH_HINGE)

    def loss(self, output: PlusOutput, targets: Mapping[str, Tensor]) -> Tensor:
        """Reads the targets `label`, `event`, `has_text`, `has_mask` and `mask`. A real photo's edit mask is empty."""
        config, pairs, posts = self.config, output.pairs, len(output.logits)
        label, has_text = targets["label"].float(), targets["has_text"]
        # A photo with no text is judged by its regions alone, which gives them a weight in the score.
        logits = output.logits[:, 1].where(has_text, output.terms.region + self.bias.detach())
        weights = has_text + config.lambda_textless * ~has_text
        loss = F.binary_cross_entropy_with_logits(logits, label, weights)
        loss = loss + config.lambda_classifier * self.classifier.square().sum()
        if self.sdc:  # Without this penalty the gates would saturate: always open, or a hard switch.
            slopes, biases = self.sdc.to_logits.weight[:, 0], self.sdc.to_logits.bias
            loss = loss + config.lambda_gates * (biases.square() + slopes.square() / 10).sum()
        mask_is_known = targets["has_mask"] | (label == 0)
        loss = loss + config.lambda_masks * mean_where(mask_is_known, mask_losses(output.patch_logits, targets["mask"]))
        if pairs.mapped:
            loss = loss + config.lambda_mapping * pairs.mapped.loss.mean()
        if pairs.attention is not None:
            loss = loss + config.lambda_attention * self.attention_loss(pairs.attention[:posts], output.features)
        if pairs.gated and self.training:
            loss = loss + config.lambda_swaps * self.swaps_loss(output, has_text & (label == 0), has_text)
        if self.dal and output.guesses and has_text.any():
            guesses = Guesses(output.guesses.event[has_text], output.guesses.modality[has_text.repeat(2)])
            loss = loss + self.dal.loss(guesses, targets["event"][has_text])
        return loss

    def attention_loss(self, attention: Tensor, features: Mapping[str, Tensor]) -> Tensor:
        """The KL divergence between each content word's attention and SigLIP 2's word-to-region scores."""
        divergence = F.kl_div(attention.float().clamp_min(1e-9).log(), self.space.teacher(features), reduction="none")
        return mean_where(features["content_word_mask"], divergence[:, 1:].sum(dim=2))

    def swaps_loss(self, output: PlusOutput, is_real: Tensor, has_text: Tensor) -> Tensor:
        """Train the mismatch score: a real post's own photo matches its text, and another post's photo does not."""
        assert output.pairs.gated
        text_indices, photo_indices = swaps(len(is_real), is_real.device)
        matched, swapped = self.mismatch(output.pairs.gated.deviation).split([len(is_real), len(text_indices)])
        pictures = output.features["regions"].mean(dim=1)
        similarity = (pictures[text_indices] * pictures[photo_indices]).sum(dim=1)
        differs = has_text[text_indices] & (similarity < SAME_PHOTO_COSINE)
        return mean_where(is_real, F.softplus(matched)) + mean_where(differs, F.softplus(-swapped))


def mean_where(mask: Tensor, values: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp_min(1)


def swaps(posts: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The batch indices of the texts that get a swapped photo, and the indices of those photos."""
    text_indices = torch.arange(0, posts, SWAP_EVERY, device=device)
    return text_indices, text_indices - 1


def append_rows(tokens: Tokens, indices: Tensor) -> Tokens:
    return Tokens(*(torch.cat([tensor, tensor[indices]]) for tensor in tokens))
