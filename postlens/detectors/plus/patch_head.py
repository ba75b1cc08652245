"""Which patches of a photo look pasted in. It also likes any object that stands out, so it proves no edit."""

from math import isqrt

import torch
import torch.nn.functional as F
from torch import Tensor, nn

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
