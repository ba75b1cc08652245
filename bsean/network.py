"""BSEAN from the backbones' features to the logits."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .bmmn import BMMN, Mapped
from .config import BSEANConfig
from .dal import DAL, Guesses
from .sdc import SDC, Gated
from .sie import SIE
from .text_cnn import TextCNN
from .tokens import Tokens


@dataclass
class BSEANOutput:
    """A part is `None` in a variant without its module."""

    logits: Tensor  # (batch, 2): real, fake
    mapped: Mapped | None = None
    sie_attention: Tensor | None = None  # (batch, words, regions)
    gated: Gated | None = None
    guesses: Guesses | None = None


class BSEAN(nn.Module):
    """Reads `words` (batch, words, 3, word_width), `word_mask` and `regions` (batch, regions, region_width)."""

    def __init__(self, config: BSEANConfig) -> None:
        """`config` gives the sizes and the variant."""
        super().__init__()
        self.config = config
        both, width = config.modalities == "both", config.width
        if config.modalities != "image":
            self.text_cnn = TextCNN(config.word_width, config.kernel_sizes, config.filters, width)
        if config.modalities != "text":
            self.project_regions = nn.Linear(config.region_width, width)
        self.dropout = nn.Dropout(config.dropout)
        self.bmmn = BMMN(config) if both and config.bmmn else None
        self.sie = SIE(config) if both else None
        self.sdc = SDC(config.fixed_gate) if both and config.sdc else None
        self.dal = DAL(config) if both and config.dal else None
        self.classifier = nn.Linear(2 * width if both else width, 2)

    def forward(self, features: Mapping[str, Tensor]) -> BSEANOutput:
        """`features` holds the three tensors named above."""
        if self.sie is None:
            only = self.read_text(features) if self.config.modalities == "text" else self.read_image(features)
            return BSEANOutput(self.classifier(only.mean()))

        text, image = self.read_text(features), self.read_image(features)
        words, regions = text.mask.shape[1], image.mask.shape[1]
        mapped = self.bmmn(text, image) if self.bmmn else None
        if mapped:
            text, image = text.join(mapped.text_to_image), image.join(mapped.image_to_text)  # Eq. 8
        text, image, attention = self.sie(text, image)
        if attention is not None:
            # After Eq. 8 each word and each region stands twice in its sequence.
            attention = attention.unflatten(2, (-1, regions)).sum(dim=2).unflatten(1, (-1, words)).mean(dim=1)

        pooled = text.mean(), image.mean()
        gated = self.sdc(*pooled) if self.sdc else None
        fused = gated.fused if gated else torch.cat(pooled, dim=1)
        guesses = self.dal(fused, *pooled) if self.dal else None
        return BSEANOutput(self.classifier(self.dropout(fused)), mapped, attention, gated, guesses)  # Eq. 14

    def loss(self, output: BSEANOutput, targets: Mapping[str, Tensor]) -> Tensor:
        """Eq. 15 and 16, and Eq. 6, of an `output` of `forward`. `targets` holds `label` (1 is fake) and `event`."""
        loss = F.cross_entropy(output.logits, targets["label"])
        if output.mapped:
            loss = loss + output.mapped.loss.mean()
        if self.dal and output.guesses:
            loss = loss + self.dal.loss(output.guesses, targets["event"])
        return loss

    def read_text(self, features: Mapping[str, Tensor]) -> Tokens:
        mask = features["word_mask"]
        return Tokens(unit_scale(self.text_cnn(self.drop_channels(unit_scale(features["words"])), mask)), mask)

    def read_image(self, features: Mapping[str, Tensor]) -> Tokens:
        regions = unit_scale(self.project_regions(self.drop_channels(features["regions"])))
        return Tokens(regions, regions.new_ones(regions.shape[:2], dtype=torch.bool))

    def drop_channels(self, tokens: Tensor) -> Tensor:
        """The same channels in all of a post's tokens. Dropped token by token, they would return in the mean."""
        return tokens * self.dropout(torch.ones_like(tokens[:, :1])) if self.training else tokens


def unit_scale(values: Tensor) -> Tensor:
    """A norm with nothing to learn, so that Eq. 6 cannot be lowered by shrinking the features."""
    return F.layer_norm(values, values.shape[-1:])
