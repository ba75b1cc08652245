"""One stage of feature fusion (Sec. 3.3), and the stages that Sec. 4.6 compares it with."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .config import MFFFNDConfig


class Sequence(NamedTuple):
    tokens: Tensor  # (batch, length, width)
    mask: Tensor  # (batch, length), false at padding
    attention: Tensor | None = None  # (batch, length, context), if co-attention made these tokens

    @classmethod
    def unpadded(cls, tokens: Tensor) -> "Sequence":
        return cls(tokens, torch.ones_like(tokens[..., 0], dtype=torch.bool))

    def pooled(self) -> Tensor:
        shares = self.mask / self.mask.sum(dim=1, keepdim=True)
        return torch.einsum("bl,blw->bw", shares.to(self.tokens.dtype), self.tokens)


class CoAttention(nn.Module):
    """One modality queries another (Eq. 6-10, 12), then a residual fully connected layer (Eq. 11, 13)."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.norm = nn.LayerNorm(width)
        self.fully_connected = nn.Sequential(nn.Linear(width, width), nn.ReLU())
        self.dropout = nn.Dropout(dropout)

    def forward(self, query: Sequence, context: Sequence) -> Sequence:
        attended, weights = self.attention(query.tokens, context.tokens, context.tokens, key_padding_mask=~context.mask)
        joint = self.norm(query.tokens + self.dropout(attended))
        return Sequence(joint + self.fully_connected(joint), query.mask, weights)


class SelfAttention(CoAttention):
    """The "-a" and "-ma" variants: both modalities attend as one sequence."""

    def forward(self, query: Sequence, context: Sequence) -> Sequence:
        both = Sequence(torch.cat([query.tokens, context.tokens], dim=1), torch.cat([query.mask, context.mask], dim=1))
        return super().forward(both, both)._replace(attention=None)


class Concatenation(nn.Module):
    """The "-c" and "w/o CA" variants: the two means, spliced, through a fully connected layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.fully_connected = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU())

    def forward(self, query: Sequence, context: Sequence) -> Sequence:
        spliced = torch.cat([query.pooled(), context.pooled()], dim=1)
        return Sequence.unpadded(self.fully_connected(spliced)[:, None])


def fusion_stage(config: MFFFNDConfig) -> nn.Module:
    match config.fusion:
        case "co-attention":
            return CoAttention(config.width, config.heads, config.dropout)
        case "multi-head":
            return SelfAttention(config.width, config.heads, config.dropout)
        case "attention":
            return SelfAttention(config.width, 1, config.dropout)
        case "concatenation":
            return Concatenation(config.width)
