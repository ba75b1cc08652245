"""The Bidirectional Modality Mapping Network (Sec. 3.2)."""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from .config import BSEANConfig
from .tokens import Tokens, masked_mean


class Mapped(NamedTuple):
    text_to_image: Tokens  # one token a word
    image_to_text: Tokens  # one token a region
    attention: Tensor  # (batch, words, regions), signed, the mean of the heads
    loss: Tensor  # (batch,)


class Mapper(nn.Module):
    """Multi-head attention with tanh in the place of softmax (Eq. 4, 5)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value = (nn.Linear(width, width) for _ in range(3))
        self.norm = nn.LayerNorm(width)

    def forward(self, source: Tokens, target: Tokens) -> tuple[Tokens, Tensor]:
        """The source expressed in the target's values, and the weights: (batch, heads, source, target)."""
        query, key, value = (
            projected.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for projected in (self.query(source.values), self.key(target.values), self.value(target.values))
        )
        weights = (query @ key.mT / key.shape[-1] ** 0.5).tanh() * target.mask[:, None, None]
        return Tokens(self.norm((weights @ value).transpose(1, 2).flatten(2)), source.mask), weights


class BMMN(nn.Module):
    """Map each modality into the other, and score how well the way back recovers it (Eq. 6)."""

    def __init__(self, config: BSEANConfig) -> None:
        super().__init__()
        self.config = config
        self.t2v = Mapper(config.width, config.heads)
        self.v2t = Mapper(config.width, config.heads)

    def forward(self, text: Tokens, image: Tokens) -> Mapped:
        text_to_image, text_weights = self.t2v(text, image)
        image_to_text, image_weights = self.v2t(image, text)
        text_again, _ = self.v2t(text_to_image, text)
        image_again, _ = self.t2v(image_to_text, image)

        gap = F.mse_loss(text_to_image.mean(), image_to_text.mean(), reduction="none").mean(dim=1)
        entropy = attention_entropy(text_weights, text.mask) + attention_entropy(image_weights, image.mask)
        loss = (
            self.config.lambda_vt * cycle_error(text_again, text)
            + self.config.lambda_tv * (cycle_error(image_again, image) + gap)
            - self.config.lambda_entropy * entropy
        )
        return Mapped(text_to_image, image_to_text, text_weights.mean(dim=1), loss)


def cycle_error(rebuilt: Tokens, original: Tokens) -> Tensor:
    """The mean squared error over each post's own tokens: (batch,)."""
    return masked_mean((rebuilt.values - original.values).square(), original.mask).mean(dim=1)


def attention_entropy(weights: Tensor, query_mask: Tensor) -> Tensor:
    """The entropy of each row's normalised absolute weights, averaged over heads and queries: (batch,)."""
    shares = F.normalize(weights.float().abs(), p=1, dim=-1)
    rows = -(shares * shares.clamp_min(1e-12).log()).sum(dim=-1)
    return masked_mean(rows.mT, query_mask).mean(dim=1)
