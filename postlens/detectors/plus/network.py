"""BSEAN+, our own network: BSEAN's deviation and gates, on encoders whose text and image already share a space."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SAME_PHOTO = 0.85  # Above this cosine, another post's photo may be a copy, and so makes no mismatch.


@dataclass(frozen=True)
class PlusConfig:
    word_width: int = 768
    events: int = 1
    gates: bool = True
    direct_deviation: bool = True
    hard_negatives: bool = True
    event_offsets: bool = True
    # Descriptions whose direction in the shared space is known before any training, and its fixed weight on each side.
    fake_cues: tuple[str, ...] = ()
    real_cues: tuple[str, ...] = ()
    text_cue: float = 0.6
    image_cue: float = 0.8
    lambda_pairs: float = 1.0  # ties the deviation to mismatch
    lambda_swapped: float = 0.1  # teaches the classifier that a real text under another photo is fake
    lambda_heads: float = 2e-4
    lambda_offsets: float = 1e-4


class Side(NamedTuple):
    vector: Tensor  # (batch, width), of length 1
    evidence: Tensor  # (batch,): log-odds of fake, before the gate


@dataclass
class PlusOutput:
    logits: Tensor  # (batch, 2): real, fake
    deviation: Tensor  # (batch,), from 0 to 2: twice the probability that the photo is another post's
    gates: Tensor  # (batch, 2): text, image
    region_match: Tensor  # (batch, regions): what each region adds to the cosine of text and image
    text: Side
    image: Side


class Head(nn.Module):
    """One side's evidence: a linear probe on its standardised vector, added to its likeness to the cues."""

    mean: Tensor
    scale: Tensor
    cue: Tensor

    def __init__(self, width: int, cue_weight: float) -> None:
        super().__init__()
        self.cue_weight = cue_weight
        self.weight = nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.register_buffer("cue", torch.zeros(width))

    def fit(self, vectors: Tensor, cue: Tensor) -> None:
        self.mean = vectors.mean(dim=0)
        self.scale = (vectors.std(dim=0) * vectors.shape[1] ** 0.5).clamp_min(1e-3)
        self.cue = cue / (vectors @ cue).std().clamp_min(1e-3)

    def forward(self, vector: Tensor) -> Side:
        return Side(vector, (vector - self.mean) @ (self.weight / self.scale + self.cue_weight * self.cue))


class BSEANPlus(nn.Module):
    """Reads the text's vector, `words` (batch, 1, width), and `regions`, whose mean is the image's vector."""

    cosine_statistics: Tensor

    def __init__(self, config: PlusConfig) -> None:
        super().__init__()
        self.config = config
        self.text, self.image = Head(config.word_width, config.text_cue), Head(config.word_width, config.image_cue)
        self.register_buffer("cosine_statistics", torch.tensor([0.0, 1.0]))
        self.mismatch_slope, self.mismatch_bias = nn.Parameter(torch.ones(())), nn.Parameter(torch.zeros(()))
        # Flat at the start, so that any slope in the gates was learned.
        self.gate_slopes = nn.Parameter(torch.zeros(2), requires_grad=config.gates)
        self.gate_biases = nn.Parameter(torch.zeros(2), requires_grad=config.gates)
        self.direct = nn.Parameter(torch.zeros(()), requires_grad=config.direct_deviation)
        self.bias = nn.Parameter(torch.zeros(()))
        self.offsets = nn.Parameter(torch.zeros(config.events), requires_grad=config.event_offsets)

    def fit_statistics(self, texts: Tensor, images: Tensor, cue: Tensor) -> None:
        """The training posts' vectors, and the direction from the real cues to the fake ones."""
        self.text.fit(texts, cue)
        self.image.fit(images, cue)
        cosines = (texts * images).sum(dim=1)
        self.cosine_statistics = torch.stack([cosines.mean(), cosines.std().clamp_min(1e-3)])

    def forward(self, features: Mapping[str, Tensor]) -> PlusOutput:
        regions = features["regions"]
        text, image = self.text(features["words"][:, 0]), self.image(regions.mean(dim=1))
        region_match = (regions * text.vector[:, None]).sum(dim=2) / regions.shape[1]
        mismatch = self.mismatch(region_match.sum(dim=1))
        fake = self.classify(text.evidence, image.evidence, mismatch)
        logits = torch.stack([torch.zeros_like(fake), fake], dim=1)
        return PlusOutput(logits, 2 * mismatch.sigmoid(), self.gates(mismatch), region_match, text, image)

    def mismatch(self, cosine: Tensor) -> Tensor:
        """The log-odds that the photo is another post's."""
        mean, spread = self.cosine_statistics
        return self.mismatch_slope * (mean - cosine) / spread + self.mismatch_bias

    def gates(self, mismatch: Tensor) -> Tensor:
        return (mismatch[:, None] * self.gate_slopes + self.gate_biases).sigmoid()

    def classify(self, text: Tensor, image: Tensor, mismatch: Tensor) -> Tensor:
        gate_text, gate_image = self.gates(mismatch).unbind(dim=1)
        return gate_text * text + gate_image * image + self.direct * mismatch + self.bias

    def loss(self, output: PlusOutput, targets: Mapping[str, Tensor]) -> Tensor:
        """An offset takes up how many of an event's posts are fake, so the heads need not learn its topic."""
        config, label, offsets = self.config, targets["label"], self.offsets[targets["event"]]
        return (
            F.binary_cross_entropy_with_logits(output.logits[:, 1] + offsets, label.to(offsets.dtype))
            + self.swapping_loss(output.text, output.image, label == 0, offsets)
            + config.lambda_heads * (self.text.weight.square().sum() + self.image.weight.square().sum())
            + config.lambda_offsets * self.offsets.square().sum()
        )

    def swapping_loss(self, text: Side, image: Side, real: Tensor, offsets: Tensor) -> Tensor:
        """Each real text meets the batch's next photo and, as a hard negative, the other photo that fits it best."""
        cosines = text.vector @ image.vector.T
        other = image.vector @ image.vector.T < SAME_PHOTO
        posts = torch.arange(len(real), device=real.device)
        shuffled, hardest = posts.roll(1), cosines.masked_fill(~other, -1).argmax(dim=1)
        mismatch, counted = self.mismatch(cosines), real[:, None] & other

        donors = [shuffled, hardest] if self.config.hard_negatives else [shuffled]
        apart = torch.stack([loss_unless_high(mismatch[posts, each], counted[posts, each]) for each in donors])
        pairs = loss_unless_high(-mismatch.diagonal(), real) + apart.mean()
        # The heads get no gradient from this, or they would learn that real posts are fake.
        fake = self.classify(text.evidence.detach(), image.evidence.detach()[shuffled], mismatch[posts, shuffled])
        swapped = loss_unless_high(fake + offsets, counted[posts, shuffled])
        return self.config.lambda_pairs * pairs + self.config.lambda_swapped * swapped


def loss_unless_high(log_odds: Tensor, counted: Tensor) -> Tensor:
    """The mean cross-entropy against "yes", over those that count."""
    return (F.softplus(-log_odds) * counted).sum() / counted.sum().clamp_min(1)
