"""From BERT's layers to one vector a word (Eq. 2, 3)."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

GROUPS = 3


def group_layers(layers: Sequence[Tensor]) -> Tensor:
    """Sum the thirds of BERT's `layers`, each (batch, words, width), to (batch, words, 3, width) (Eq. 2)."""
    return torch.stack([third.sum(dim=0) for third in torch.stack(tuple(layers)).tensor_split(GROUPS)], dim=2)


class TextCNN(nn.Module):
    """Convolve each group of layers at several window sizes, pool locally, join and project (Eq. 3)."""

    def __init__(self, word_width: int, kernel_sizes: Sequence[int], filters: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(GROUPS * word_width, GROUPS * filters, size, padding=size // 2, groups=GROUPS)
            for size in kernel_sizes
        )
        self.project = nn.Linear(GROUPS * filters * len(kernel_sizes), width)

    def forward(self, groups: Tensor, mask: Tensor) -> Tensor:
        """(batch, words, 3, word_width) to (batch, words, width)."""
        keep, length = mask[:, None], mask.shape[1]
        channels = (groups.flatten(2).mT * keep).contiguous()  # or each convolution would transpose it anew
        local = torch.cat([convolve(channels)[..., :length] for convolve in self.convolutions], dim=1)
        # After the ReLU nothing is below zero, so zeroed padding never wins the pooling.
        pooled = F.max_pool1d(local.relu() * keep, kernel_size=3, stride=1, padding=1)
        return self.project(pooled.mT)
