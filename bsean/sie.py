"""Semantic Interaction Enhancement (Sec. 3.3.1)."""

from typing import NamedTuple

from torch import Tensor, nn

from .config import BSEANConfig
from .tokens import Tokens


class Enhanced(NamedTuple):
    text: Tokens
    image: Tokens
    attention: Tensor | None  # (batch, text tokens, image tokens), the mean of the heads


class AttentionBlock(nn.Module):
    """Attention, then a feed-forward layer, each with a residual and a norm (Eq. 7)."""

    def __init__(self, config: BSEANConfig) -> None:
        super().__init__()
        width, inner = config.width, config.feed_forward_width
        self.attention = nn.MultiheadAttention(width, config.heads, batch_first=True)
        self.feed_forward = nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width))
        self.first_norm = nn.LayerNorm(width)
        self.second_norm = nn.LayerNorm(width)

    def forward(self, query: Tokens, context: Tokens, need_weights: bool = False) -> tuple[Tokens, Tensor | None]:
        attended, weights = self.attention(
            query.values, context.values, context.values, key_padding_mask=~context.mask, need_weights=need_weights
        )
        mixed = self.first_norm(attended + query.values)
        return Tokens(self.second_norm(self.feed_forward(mixed) + mixed), query.mask), weights


class SIE(nn.Module):
    """Self-attention within each modality (Eq. 9), then cross-attention both ways (Eq. 10)."""

    def __init__(self, config: BSEANConfig) -> None:
        super().__init__()

        def block_for(*variants: str) -> AttentionBlock | None:
            return AttentionBlock(config) if config.sie in variants else None

        self.text_self = block_for("full", "self-only", "self-cross")
        self.image_self = block_for("full", "self-only", "self-cross")
        self.text_cross = block_for("full", "cross-only", "self-cross")
        self.image_cross = block_for("full", "cross-only")

    def forward(self, text: Tokens, image: Tokens) -> Enhanced:
        if self.text_self and self.image_self:
            text, _ = self.text_self(text, text)
            image, _ = self.image_self(image, image)
        text_star, attention = self.text_cross(text, image, need_weights=True) if self.text_cross else (text, None)
        image_star, _ = self.image_cross(image, text) if self.image_cross else (image, None)
        return Enhanced(text_star, image_star, attention)
