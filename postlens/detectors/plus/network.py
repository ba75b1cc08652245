"""BSEAN+: the paper's BMMN, SIE, SDC and DAL on tokens that share a space, beside a head that scores patches."""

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
from postlens.detectors.plus.layers import PatchHead, SharedSpace, mask_losses, standing_out, start_near_identity

SWAP_EVERY = 4  # One text in so many of a training batch also meets the photo of the post before it.
SAME_PHOTO = 0.85  # Above this cosine, that photo may be a copy of the text's own, and so makes no mismatch.
WORDS_SHARE = 1 / 3  # of the pooled text; the rest is the whole text's token
STEEPNESS = 10.0  # Deviations lie within tenths of each other.
RAISES_SCORE_FROM = -2.0  # the log-odds of a mismatch from which it starts to raise the score


class NeverPositive(nn.Module):
    def forward(self, weight: Tensor) -> Tensor:
        return -F.softplus(weight)


class BSEANPlus(nn.Module):
    """Reads `words` (the whole text), `content_words`, `content_word_mask`, `regions` and `patches`.

    An explanation may also give the `deviation` and the `picture`, to hold them while the rest changes.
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
        self.term_weights = nn.Parameter(torch.zeros(2))  # of the mismatch and of the regions
        self.bias = nn.Parameter(torch.tensor(-1.0))

    def forward(self, features: Mapping[str, Tensor]) -> PlusOutput:
        text, image = self.space(features)
        posts = len(text.mask)
        if self.training:
            own, other = swaps(posts, text.mask.device)
            text, image = followed_by(text, own), followed_by(image, other)
        pairs = self.relate(text, image)
        deviation = features.get("deviation", pairs.gated.deviation if pairs.gated else None)
        patch_logits = self.patch_head(features["patches"])
        gates, marked = self.gates(pairs, features.get("deviation")), standing_out(patch_logits)
        if self.training:  # Through these two terms the label sets only their weights, and not what they measure.
            deviation, marked = None if deviation is None else deviation.detach(), marked.detach()
        likeness, mismatch = self.likeness(pairs, gates), self.mismatch_term(deviation, gates)
        terms = Terms(likeness[:posts], mismatch[:posts], F.softplus(self.term_weights[1]) * marked)
        fake = sum(terms, self.bias)

        # Before the gates, which would otherwise shut to hide the event from the adversary.
        fused = torch.cat([pairs.text, pairs.image], dim=1)
        guesses = self.dal(fused[:posts], pairs.text[:posts], pairs.image[:posts]) if self.dal else None
        return PlusOutput(F.pad(fake[:, None], (1, 0)), terms, pairs, patch_logits, guesses, features)

    def relate(self, text: Tokens, image: Tokens) -> Pairs:
        mapped = self.bmmn(text, image) if self.bmmn else None
        if mapped:  # Eq. 8 appends these. A word would then attend to its own echo in the mapped regions.
            to_text, to_image = self.mapping_weights.sigmoid()
            text = text._replace(values=text.values + to_text * mapped.text_to_image.values)
            image = image._replace(values=image.values + to_image * mapped.image_to_text.values)
        text, image, attention = self.sie(text, image)
        # In the paper's plain mean, the whole text's token would be one among its words.
        kept = text.mask[:, 1:, None]
        words = (text.values[:, 1:] * kept).sum(dim=1) / kept.sum(dim=1).clamp_min(1)
        pooled_text, pooled_image = (
            (1 - WORDS_SHARE) * text.values[:, 0] + WORDS_SHARE * words,
            image.values[:, :-1].mean(dim=1),
        )
        gated = self.sdc(pooled_text, pooled_image) if self.sdc else None
        return Pairs(pooled_text, pooled_image, mapped, attention, gated)

    def gates(self, pairs: Pairs, deviation: Tensor | None = None) -> Tensor:
        """(batch, 2): the text's and the image's, at the pairs' own deviation or at another."""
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
        """A hoax's photo fits its text, so a good fit earns nothing."""
        if deviation is None:
            return gates.new_zeros(len(gates))
        return F.softplus(self.term_weights[0]) * F.softplus(self.mismatch(deviation) - RAISES_SCORE_FROM)

    def loss(self, output: PlusOutput, targets: Mapping[str, Tensor]) -> Tensor:
        """Beside `label` and `event`, it reads `has_text`, `has_mask` and `mask`. A true photo's mask is empty."""
        config, pairs, posts = self.config, output.pairs, len(output.logits)
        label, has_text = targets["label"].float(), targets["has_text"]
        # A photo with no text is judged by its regions alone, which gives them a weight in the score.
        logits = output.logits[:, 1].where(has_text, output.terms.region + self.bias.detach())
        weights = has_text + config.lambda_textless * ~has_text
        loss = F.binary_cross_entropy_with_logits(logits, label, weights)
        loss = loss + config.lambda_classifier * self.classifier.square().sum()
        if self.sdc:  # Or the gates would stand wide open, or snap shut like a switch.
            slopes, biases = self.sdc.to_logits.weight[:, 0], self.sdc.to_logits.bias
            loss = loss + config.lambda_gates * (biases.square() + slopes.square() / 10).sum()
        known = targets["has_mask"] | (label == 0)
        loss = loss + config.lambda_masks * mean_where(known, mask_losses(output.patch_logits, targets["mask"]))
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
        """Each content word should look where SigLIP 2 finds it."""
        gaps = F.kl_div(attention.float().clamp_min(1e-9).log(), self.space.teacher(features), reduction="none")
        return mean_where(features["content_word_mask"], gaps[:, 1:].sum(dim=2))

    def swaps_loss(self, output: PlusOutput, true: Tensor, has_text: Tensor) -> Tensor:
        """A true post's own photo is no mismatch, and another post's photo is one."""
        assert output.pairs.gated
        own, other = swaps(len(true), true.device)
        fitting, swapped = self.mismatch(output.pairs.gated.deviation).split([len(true), len(own)])
        pictures = output.features["regions"].mean(dim=1)
        differs = has_text[own] & ((pictures[own] * pictures[other]).sum(dim=1) < SAME_PHOTO)
        return mean_where(true, F.softplus(fitting)) + mean_where(differs, F.softplus(-swapped))


def mean_where(counted: Tensor, values: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp_min(1)


def swaps(posts: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The places of some texts in a batch, and those of the photos that they meet."""
    own = torch.arange(0, posts, SWAP_EVERY, device=device)
    return own, own - 1


def followed_by(tokens: Tokens, places: Tensor) -> Tokens:
    return Tokens(*(torch.cat([each, each[places]]) for each in tokens))
