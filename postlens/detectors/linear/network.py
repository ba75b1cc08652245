"""A linear probe for each side, with BSEAN's deviation and gates, on encoders that already share a space."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SAME_PHOTO = 0.85  # Above this cosine, another post's photo may be a copy, and so makes no mismatch.


@dataclass(frozen=True)
class LinearConfig:
    word_width: int = 768
    gates: bool = True
    direct_deviation: bool = True
    # The log-odds of a mismatch from which it starts to raise the score. With `None`, a good fit also lowers it.
    mismatch_from: float | None = -4.0
    lambda_pairs: float = 1.0  # ties the deviation to mismatch
    lambda_heads: float = 3e-4
    lambda_gates: float = 3e-3  # on their biases, which would otherwise hold them wide open to spare the heads


class Side(NamedTuple):
    vector: Tensor  # (batch, width), of length 1
    evidence: Tensor  # (batch,): log-odds of fake, before the gate


@dataclass
class LinearOutput:
    logits: Tensor  # (batch, 2): real, fake
    deviation: Tensor  # (batch,), from 0 to 2: twice the probability that the photo is another post's
    gates: Tensor  # (batch, 2): text, image
    text: Side
    image: Side


class Head(nn.Module):
    """One side's evidence: a linear probe on its standardised vector."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def fit(self, vectors: Tensor) -> None:
        self.mean = vectors.mean(dim=0)
        self.scale = (vectors.std(dim=0) * vectors.shape[1] ** 0.5).clamp_min(1e-3)

    def forward(self, vector: Tensor) -> Side:
        return Side(vector, ((vector - self.mean) * (self.weight / self.scale)).sum(dim=1))


class GatedProbes(nn.Module):
    """Reads the text's vector, `words` (batch, 1, width), and `regions`, whose mean is the image's vector.

    Their `cosines` are computed, unless they are given, as an explanation does.
    """

    cosine_statistics: Tensor

    def __init__(self, config: LinearConfig) -> None:
        super().__init__()
        self.config = config
        self.text, self.image = Head(config.word_width), Head(config.word_width)
        self.register_buffer("cosine_statistics", torch.tensor([0.0, 1.0]))
        self.mismatch_slope, self.mismatch_bias = nn.Parameter(torch.ones(())), nn.Parameter(torch.zeros(()))
        # Flat at the start, so that any slope in the gates was learned.
        self.gate_slopes = nn.Parameter(torch.zeros(2), requires_grad=config.gates)
        self.gate_biases = nn.Parameter(torch.zeros(2), requires_grad=config.gates)
        self.direct = nn.Parameter(torch.zeros(()), requires_grad=config.direct_deviation)
        self.bias = nn.Parameter(torch.zeros(()))

    def fit_statistics(self, texts: Tensor, images: Tensor) -> None:
        """From the training posts' vectors."""
        self.text.fit(texts)
        self.image.fit(images)
        cosines = (texts * images).sum(dim=1)
        self.cosine_statistics = torch.stack([cosines.mean(), cosines.std().clamp_min(1e-3)])

    def forward(self, features: Mapping[str, Tensor]) -> LinearOutput:
        regions = features["regions"]
        text, image = self.text(features["words"][:, 0]), self.image(regions.mean(dim=1))
        cosines = features["cosines"] if "cosines" in features else region_cosines(features)
        mismatch = self.mismatch((cosines / regions.shape[1]).sum(dim=1))
        fake = self.classify(text.evidence, image.evidence, mismatch)
        logits = torch.stack([torch.zeros_like(fake), fake], dim=1)
        return LinearOutput(logits, 2 * mismatch.sigmoid(), self.gates(mismatch), text, image)

    def mismatch(self, cosine: Tensor) -> Tensor:
        """The log-odds that the photo is another post's."""
        mean, spread = self.cosine_statistics
        return self.mismatch_slope * (mean - cosine) / spread + self.mismatch_bias

    def gates(self, mismatch: Tensor) -> Tensor:
        return (mismatch[:, None] * self.gate_slopes + self.gate_biases).sigmoid()

    def classify(self, text: Tensor, image: Tensor, mismatch: Tensor, fixed_gates: Tensor | None = None) -> Tensor:
        """A hoax's photo fits its text. So the gates pass all evidence for fake, and a good fit earns nothing."""
        evidence = torch.stack([text, image], dim=1)
        gates = self.gates(mismatch) if fixed_gates is None else fixed_gates
        if self.config.mismatch_from is not None:
            gates, mismatch = gates.where(evidence < 0, 1), F.softplus(mismatch - self.config.mismatch_from)
        return (gates * evidence).sum(dim=1) + self.direct * mismatch + self.bias

    def loss(self, output: LinearOutput, targets: Mapping[str, Tensor]) -> Tensor:
        config, label = self.config, targets["label"]
        return (
            F.binary_cross_entropy_with_logits(output.logits[:, 1], label.float())
            + config.lambda_pairs * self.pairs_loss(output.text.vector, output.image.vector, label == 0)
            + config.lambda_heads * (self.text.weight.square().sum() + self.image.weight.square().sum())
            + config.lambda_gates * self.gate_biases.square().sum()
        )

    def pairs_loss(self, text: Tensor, image: Tensor, real: Tensor) -> Tensor:
        """Each real text meets its own photo, and that of the post before it in the batch."""
        other = image.roll(1, dims=0)
        fitting, swapped = (self.mismatch((text * each).sum(dim=1)) for each in (image, other))
        counted = real & ((image * other).sum(dim=1) < SAME_PHOTO)
        return loss_unless_high(-fitting, real) + loss_unless_high(swapped, counted)


def mismatch_at(deviations: Tensor) -> Tensor:
    return (deviations / 2).logit(eps=1e-6)


def region_cosines(features: Mapping[str, Tensor]) -> Tensor:
    """(batch, regions), whose mean is the cosine of text and image."""
    return (features["regions"] * features["words"][:, :1]).sum(dim=2)


def loss_unless_high(log_odds: Tensor, counted: Tensor) -> Tensor:
    """The mean cross-entropy against "yes", over those that count."""
    return (F.softplus(-log_odds) * counted).sum() / counted.sum().clamp_min(1)
