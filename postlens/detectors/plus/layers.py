"""The layers that BSEAN+ adds to the paper's.

The space that words and regions share, and a start for BSEAN's modules under which it survives them.

Which patches of a photo look pasted in. It also likes any object that stands out, so it proves no edit.
"""

from collections.abc import Mapping
from math import isqrt

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from bsean.bmmn import BMMN
from bsean.network import unit_scale
from bsean.sie import SIE
from bsean.tokens import Tokens

OFFSET = 0.3  # a token's last coordinate, beside others of length 1 on average
SCENE_SHARE = 0.5
SHARPNESS, NOTHING_FROM = 50.0, 0.107  # of the teacher's softmax, and the score that "nothing here" has in it
QUERY_GAIN = 4.0  # makes a word's attention about as sharp as the teacher's
MAPPING_GAIN, SELF_GAIN, CROSS_GAIN = 0.3, 0.05, 0.3


class SharedSpace(nn.Module):
    """Turns SigLIP 2's vectors into BSEAN's tokens: the text and then its words; the regions and then "nothing here".

    Each kind is centred on its own mean, as texts and pictures lie in two separate cones.
    """

    means: Tensor  # of texts, words and pictures

    def __init__(self, backbone_width: int, width: int) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(3, backbone_width))
        self.project_text, self.project_image = (nn.Linear(backbone_width, width) for _ in range(2))
        self.nothing = nn.Parameter(torch.eye(width)[-1].clone())

    @torch.no_grad()
    def fit(self, texts: Tensor, words: Tensor, regions: Tensor) -> None:
        """Both projections start as one matrix: the principal directions of all the training tokens together."""
        kinds = [texts, words if len(words) else texts, regions.mean(dim=1)]
        self.means = torch.stack([kind.mean(dim=0) for kind in kinds])
        centred = [kind - mean for kind, mean in zip(kinds, self.means, strict=True)]
        centred.append((regions - regions.mean(dim=1, keepdim=True)).flatten(0, 1))
        covariance = sum((kind.T @ kind / kind.square().sum().clamp_min(1e-9) for kind in centred), torch.zeros(()))
        directions = torch.linalg.eigh(covariance).eigenvectors.flip(1).T[: len(self.nothing) - 1]
        for layer, kind in (self.project_text, centred[0]), (self.project_image, regions.flatten(0, 1) - self.means[2]):
            layer.weight.zero_()[: len(directions)] = directions / (kind @ directions.T).norm(dim=1).mean().clamp_min(
                1e-6
            )
            # With an offset, an average token keeps a direction, and a word that is near no region is near "nothing".
            layer.bias.copy_(OFFSET * self.nothing)

    def centred(self, features: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The rows of the text's side, and the regions. A `picture` takes the place of the regions' mean."""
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
        """Where SigLIP 2 itself finds each row of the text's side: (batch, rows, regions + 1)."""
        rows, regions = self.centred(features)
        # What a region shares with the whole picture counts less, or a word for the scene would light any of them.
        regions = regions - (1 - SCENE_SHARE) * regions.mean(dim=1, keepdim=True)
        return (SHARPNESS * F.pad(F.normalize(rows, dim=-1) @ regions.mT, (0, 1), value=NOTHING_FROM)).softmax(dim=-1)


@torch.no_grad()
def start_near_identity(bmmn: BMMN | None, sie: SIE) -> None:
    """A token then attends to those that are like it, and keeps most of itself. Random weights would lose the space."""
    for mapper in (bmmn.t2v, bmmn.v2t) if bmmn else ():
        for layer, gain in (mapper.query, MAPPING_GAIN), (mapper.key, 1), (mapper.value, 1):
            _scale(layer, gain)
    gains = {
        sie.text_self: SELF_GAIN,
        sie.image_self: SELF_GAIN,
        sie.text_cross: CROSS_GAIN,
        sie.image_cross: SELF_GAIN,
    }
    for block, gain in gains.items():
        if block:
            block.attention.in_proj_weight.copy_(torch.eye(block.attention.embed_dim).repeat(3, 1))
            _scale(block.attention.out_proj, gain)
            _scale(block.feed_forward[-1], 0)
    if block := sie.text_cross:
        block.attention.in_proj_weight[: block.attention.embed_dim] *= QUERY_GAIN


def _scale(layer: nn.Module, gain: float) -> None:
    nn.init.eye_(layer.get_parameter("weight")).mul_(gain)
    nn.init.zeros_(layer.get_parameter("bias"))


USUAL_LOGIT = -4.0  # Few patches are edited.
EDITED_WEIGHT = 3.0  # in the loss, against a patch that is not
DROPOUT = 0.3
INPUT_SCALE = 0.2  # With thousands of inputs of size 1, a step that suits the other heads would be too long.


class PatchHead(nn.Module):
    def __init__(self, patch_width: int, hidden_width: int) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.Linear(patch_width, hidden_width), nn.GELU(), nn.Dropout(DROPOUT))
        self.score = nn.Conv2d(hidden_width, 1, 3, padding=1, padding_mode="replicate")
        nn.init.constant_(self.score.get_parameter("bias"), USUAL_LOGIT)

    def forward(self, patches: Tensor) -> Tensor:
        """From (batch, patches, width) to the log-odds of an edit: (batch, rows, columns)."""
        return self.score(self.read(INPUT_SCALE * patches).mT.unflatten(2, (isqrt(patches.shape[1]), -1)))[:, 0]


def standing_out(logits: Tensor) -> Tensor:
    """From 0 up: (batch,). Every marked patch adds to it, so the attribution covers the whole object."""
    return torch.log1p(F.softplus(logits).mean(dim=(1, 2)) * 50)


def mask_losses(logits: Tensor, masks: Tensor) -> Tensor:
    """(batch,). The `masks` are squares of any size, from 0 to 1."""
    shares = F.adaptive_avg_pool2d(masks, logits.shape[1])
    return (EDITED_WEIGHT * shares * F.softplus(-logits) + (1 - shares) * F.softplus(logits)).mean(dim=(1, 2))
