"""The layers that BSEAN+ adds to the paper's: a shared word-region space, its initialisation, and a patch head."""

from collections.abc import Mapping
from math import isqrt

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bsean.bmmn import BMMN
from bsean.network import unit_scale
from bsean.sie import SIE
from bsean.tokens import Tokens

TOKEN_OFFSET = 0.3  # a token's initial last coordinate; the rest of the token has norm 1 on average
SCENE_SHARE = 0.5  # how much of the whole image's vector each region keeps in the teacher
SHARPNESS, NULL_SCORE = 50.0, 0.107  # the teacher's inverse softmax temperature, and its score for the null region
QUERY_GAIN = 4.0  # makes a word's attention about as sharp as the teacher's
MAPPING_GAIN, SELF_GAIN, CROSS_GAIN = 0.3, 0.05, 0.3

PATCH_PRIOR_LOGIT = -4.0  # the patch head's initial bias, since few patches are edited
EDITED_WEIGHT = 3.0  # the loss weight of an edited patch, relative to an unedited one
PATCH_DROPOUT = 0.3
PATCH_INPUT_SCALE = 0.2  # With thousands of unit-scale inputs, the other heads' learning rate would be too high.


class SharedSpace(nn.Module):
    """Project SigLIP 2's vectors to BSEAN's tokens: the whole text, then its words; the regions, then a null region.

    The null region (`nothing`) lets a word attend to no part of the image. Texts, words and images are each centred on
    their own mean, because text and image embeddings lie in two separate cones (the modality gap).
    """

    means: Tensor  # (3, backbone_width): the mean text, word and image vectors

    def __init__(self, backbone_width: int, width: int) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(3, backbone_width))
        self.project_text, self.project_image = (nn.Linear(backbone_width, width) for _ in range(2))
        self.nothing = nn.Parameter(torch.eye(width)[-1].clone())

    @torch.no_grad()
    def fit(self, texts: Tensor, words: Tensor, regions: Tensor) -> None:
        """Initialise both projections to the principal components of all training tokens, scaled to unit mean norm."""
        kinds = [texts, words if len(words) else texts, regions.mean(dim=1)]
        self.means = torch.stack([kind.mean(dim=0) for kind in kinds])
        centred = [kind - mean for kind, mean in zip(kinds, self.means, strict=True)]
        centred.append((regions - regions.mean(dim=1, keepdim=True)).flatten(0, 1))
        covariance = sum((kind.T @ kind / kind.square().sum().clamp_min(1e-9) for kind in centred), torch.zeros(()))
        directions = torch.linalg.eigh(covariance).eigenvectors.flip(1).T[: len(self.nothing) - 1]
        for layer, kind in (self.project_text, centred[0]), (self.project_image, regions.flatten(0, 1) - self.means[2]):
            mean_norm = (kind @ directions.T).norm(dim=1).mean().clamp_min(1e-6)
            layer.weight.zero_()[: len(directions)] = directions / mean_norm
            # The offset keeps an average token from being zero, and puts an unmatched word near the null region.
            layer.bias.copy_(TOKEN_OFFSET * self.nothing)

    def centred(self, features: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Mean-centre the text and word vectors, and the regions. A `picture` feature replaces the regions' mean."""
        regions = features["regions"]
        if "picture" in features:
            regions = regions - regions.mean(dim=1, keepdim=True) + features["picture"][:, None]
        rows = torch.cat([features["words"] - self.means[0], features["content_words"] - self.means[1]], dim=1)
        return rows, regions - self.means[2]

    def forward(self, features: Mapping[str, Tensor]) -> tuple[Tokens, Tokens]:
        rows, regions = self.centred(features)
        text = Tokens(unit_scale(self.project_text(rows)), F.pad(features["content_word_mask"], (1, 0), value=True))
        image = unit_scale(torch.cat([self.project_image(regions), self.nothing.expand(len(rows), 1, -1)], dim=1))
        return text, Tokens(image, image.new_ones(image.shape[:2], dtype=torch.bool))

    @torch.no_grad()
    def teacher(self, features: Mapping[str, Tensor]) -> Tensor:
        """The attention target, from SigLIP 2's own text-to-region similarities: (batch, 1 + words, regions + 1)."""
        rows, regions = self.centred(features)
        # Down-weight what a region shares with the whole image, or a word for the scene would match every region.
        regions = regions - (1 - SCENE_SHARE) * regions.mean(dim=1, keepdim=True)
        return (SHARPNESS * F.pad(F.normalize(rows, dim=-1) @ regions.mT, (0, 1), value=NULL_SCORE)).softmax(dim=-1)


@torch.no_grad()
def start_near_identity(bmmn: BMMN | None, sie: SIE) -> None:
    """Initialise so that a token attends to similar ones and barely changes. Random weights would ruin the space."""
    for mapper in (bmmn.t2v, bmmn.v2t) if bmmn else ():
        for layer, gain in (mapper.query, MAPPING_GAIN), (mapper.key, 1), (mapper.value, 1):
            _init_scaled_identity(layer, gain)
    gains = {
        sie.text_self: SELF_GAIN,
        sie.image_self: SELF_GAIN,
        sie.text_cross: CROSS_GAIN,
        sie.image_cross: SELF_GAIN,
    }
    for block, gain in gains.items():
        if block:
            block.attention.in_proj_weight.copy_(torch.eye(block.attention.embed_dim).repeat(3, 1))
            _init_scaled_identity(block.attention.out_proj, gain)
            _init_scaled_identity(block.feed_forward[-1], 0)
    if block := sie.text_cross:
        block.attention.in_proj_weight[: block.attention.embed_dim] *= QUERY_GAIN


def _init_scaled_identity(layer: nn.Module, gain: float) -> None:
    nn.init.eye_(layer.get_parameter("weight")).mul_(gain)
    nn.init.zeros_(layer.get_parameter("bias"))


class PatchHead(nn.Module):
    """Scores how much each patch looks pasted in. Any salient object also scores high, so it is not proof."""

    def __init__(self, patch_width: int, hidden_width: int) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.Linear(patch_width, hidden_width), nn.GELU(), nn.Dropout(PATCH_DROPOUT))
        self.score = nn.Conv2d(hidden_width, 1, 3, padding=1, padding_mode="replicate")
        nn.init.constant_(self.score.get_parameter("bias"), PATCH_PRIOR_LOGIT)

    def forward(self, patches: Tensor) -> Tensor:
        """From (batch, patches, width) to the log-odds of an edit: (batch, rows, columns)."""
        return self.score(self.read(PATCH_INPUT_SCALE * patches).mT.unflatten(2, (isqrt(patches.shape[1]), -1)))[:, 0]


def pool_patch_logits(logits: Tensor) -> Tensor:
    """One score of at least 0 per image: (batch,). Every patch adds to it, so attribution covers the whole object."""
    return torch.log1p(F.softplus(logits).mean(dim=(1, 2)) * 50)


def mask_losses(logits: Tensor, masks: Tensor) -> Tensor:
    """Each image's weighted binary cross-entropy: (batch,). The `masks` are square, of any size, with values 0 to 1."""
    edited = F.adaptive_avg_pool2d(masks, logits.shape[1])
    return (EDITED_WEIGHT * edited * F.softplus(-logits) + (1 - edited) * F.softplus(logits)).mean(dim=(1, 2))
