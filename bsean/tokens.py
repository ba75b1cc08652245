from typing import NamedTuple

import torch
from torch import Tensor


class Tokens(NamedTuple):
    """A padded sequence of words or regions."""

    values: Tensor  # (batch, length, width)
    mask: Tensor  # (batch, length), false at padding

    def mean(self) -> Tensor:
        return masked_mean(self.values, self.mask)

    def join(self, other: "Tokens") -> "Tokens":
        return Tokens(torch.cat([self.values, other.values], dim=1), torch.cat([self.mask, other.mask], dim=1))


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """(batch, length, width) to (batch, width), leaving padding out."""
    return (values * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
