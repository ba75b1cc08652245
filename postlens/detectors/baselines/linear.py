"""The linear baseline: its network, diagram and adapter.

It has one linear probe per modality, plus BSEAN's deviation and gates, on encoders that share an embedding space.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from postlens.detectors.diagrams import common
from postlens.detectors.diagrams.block import Bars, Block, Picture, Trace
from postlens.detectors.model import Model
from postlens.detectors.readouts import GATE_SIGNALS, FixedInput, Signal
from postlens.encoders.aligned import AlignedImageEncoder, AlignedTextEncoder
from postlens.encoders.base import Features

SAME_PHOTO_COSINE = 0.85  # Above this cosine similarity, two photos may be copies, so swapping them is no mismatch.
TEXT, PHOTO, BOTH = range(3), range(3, 6), range(6)  # the diagram's swim lanes


@dataclass(frozen=True)
class LinearConfig:
    word_width: int = 768
    gates: bool = True
    direct_deviation: bool = True
    # The mismatch log-odds above which a mismatch raises the score. With `None`, a good fit also lowers the score.
    mismatch_from: float | None = -4.0
    lambda_pairs: float = 1.0  # weight of the loss that trains the deviation to detect swapped photos
    lambda_heads: float = 3e-4  # L2 penalty on the probes' weights
    lambda_gates: float = 3e-3  # L2 penalty on the gate biases, or the gates would open fully to keep the probes small


class Side(NamedTuple):
    vector: Tensor  # (batch, width), unit norm
    evidence: Tensor  # (batch,): log-odds of fake, before the gate


@dataclass
class LinearOutput:
    logits: Tensor  # (batch, 2): real, fake
    deviation: Tensor  # (batch,), from 0 to 2: twice the probability that the photo is another post's
    gates: Tensor  # (batch, 2): text, image
    text: Side
    image: Side


class Head(nn.Module):
    """A linear probe on one modality's standardised vector. Its output is that modality's evidence for fake."""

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

    The text-to-region `cosines` are computed from these, unless they are passed in, as attribution does.
    """

    cosine_statistics: Tensor

    def __init__(self, config: LinearConfig) -> None:
        super().__init__()
        self.config = config
        self.text, self.image = Head(config.word_width), Head(config.word_width)
        self.register_buffer("cosine_statistics", torch.tensor([0.0, 1.0]))
        self.mismatch_slope, self.mismatch_bias = nn.Parameter(torch.ones(())), nn.Parameter(torch.zeros(()))
        # Initialised to zero, so any dependence of the gates on the mismatch is learned.
        self.gate_slopes = nn.Parameter(torch.zeros(2), requires_grad=config.gates)
        self.gate_biases = nn.Parameter(torch.zeros(2), requires_grad=config.gates)
        self.direct = nn.Parameter(torch.zeros(()), requires_grad=config.direct_deviation)
        self.bias = nn.Parameter(torch.zeros(()))

    def fit_statistics(self, texts: Tensor, images: Tensor) -> None:
        """Fit the standardisation of both probes and of the cosine to the training posts' vectors."""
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
        mean, std = self.cosine_statistics
        return self.mismatch_slope * (mean - cosine) / std + self.mismatch_bias

    def gates(self, mismatch: Tensor) -> Tensor:
        return (mismatch[:, None] * self.gate_slopes + self.gate_biases).sigmoid()

    def classify(self, text: Tensor, image: Tensor, mismatch: Tensor, fixed_gates: Tensor | None = None) -> Tensor:
        """The fake logit. A hoax's photo fits its text, so a good fit earns nothing and fake evidence is not gated."""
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
        """Train the mismatch score: a real post's text matches its own photo, and not the previous post's."""
        other = image.roll(1, dims=0)
        matched, swapped = (self.mismatch((text * photo).sum(dim=1)) for photo in (image, other))
        is_mismatch = real & ((image * other).sum(dim=1) < SAME_PHOTO_COSINE)
        return masked_bce(-matched, real) + masked_bce(swapped, is_mismatch)


def deviation_to_log_odds(deviations: Tensor) -> Tensor:
    return (deviations / 2).logit(eps=1e-6)


def region_cosines(features: Mapping[str, Tensor]) -> Tensor:
    """Each region's dot product with the text: (batch, regions). Their mean is the text-image cosine similarity."""
    return (features["regions"] * features["words"][:, :1]).sum(dim=2)


def masked_bce(log_odds: Tensor, mask: Tensor) -> Tensor:
    """Binary cross-entropy against a target of 1, averaged over the entries where `mask` is true."""
    return (F.softplus(-log_odds) * mask).sum() / mask.sum().clamp_min(1)


def blocks(model: Any) -> list[Block]:
    return [
        common.text_block(TEXT),
        common.photo_block(PHOTO),
        common.words_block(
            model,
            TEXT,
            about="SigLIP 2 turns the whole text into one list of numbers. It learned beforehand, from billions of "
            "captioned pictures, to give a picture and its caption nearly the same list.",
            equations=[r"t = \mathrm{SigLIP}_\mathrm{text}(\mathrm{text}), \quad \Vert t \Vert = 1"],
        ),
        common.regions_block(
            model,
            PHOTO,
            about="SigLIP 2 turns the photo into a list of numbers of the same kind as the text's. "
            "The verdict uses only that of the whole photo; those of its regions serve to draw the heatmaps.",
            equations=[r"v = \mathrm{SigLIP}_\mathrm{image}(\mathrm{photo}), \quad \Vert v \Vert = 1"],
        ),
        _evidence_block("Wording", "text", range(2), r"e_t = w_t \cdot (t - \bar{t}) / s_t"),
        Block(
            "Fit",
            "The fit of text and photo, and the deviation",
            2,
            range(2, 4),
            "The closer the two lists are, the better the photo fits the text. By swapping photos between true posts, "
            "the model learned how poor a fit means that the photo is another post's.",
            fit,
            [r"m = a\,(\bar{c} - t \cdot v) + b", r"\delta = 2\,\sigma(m)"],
            code=GatedProbes.mismatch,
        ),
        _evidence_block("Picture", "image", range(4, 6), r"e_v = w_v \cdot (v - \bar{v}) / s_v"),
        Block(
            "Gates",
            "The gates, after BSEAN's Semantic Deviation Calibration (SDC)",
            3,
            BOTH,
            "As the deviation rises, the gates hold back the evidence for real, since a true-looking photo says "
            "nothing for another post's text. A gate does nothing to evidence for fake, which always passes.",
            gates,
            [r"g = \sigma(w\,m + b)", r"\tilde{e} = g\,e\ \mathrm{\ if\ }\ e < 0, \mathrm{\ else\ }\ e"],
            code=GatedProbes.classify,
            knob=gated_logit,
        ),
        common.verdict_block(
            4, BOTH, r"\mathrm{logit} = \tilde{e}_t + \tilde{e}_v + u\,\mathrm{softplus}(m - m_0) + c"
        ),
    ]


def _evidence_block(title: str, side: str, lanes: range, equation: str) -> Block:
    thing = "text" if side == "text" else "photo"
    about = (
        f"This weighs whether the {thing} alone is more like those of the fake training posts or the real ones. "
        "It knows topics and styles, and no facts."
    )
    return Block(
        title, f"Evidence from the {thing} alone", 2, lanes, about, partial(evidence, side), [equation], code=Head
    )


def evidence(side: str, trace: Trace) -> list[Picture]:
    value = float(getattr(trace.output, side).evidence)
    reading = "Zero is the average training post, and above it is toward fake."
    return [Bars({"To fake" if value > 0 else "To real": value}, (-4, 4), reading, "{:+.2f}")]


def gates(trace: Trace) -> list[Picture]:
    return [Bars(dict(zip(("Text gate", "Image gate"), trace.output.gates[0].tolist(), strict=True)), (0, 1), "")]


def fit(trace: Trace) -> list[Picture]:
    cosines = {
        "Cosine": float(region_cosines(trace.features).mean()),
        "Usual": float(trace.model.network.cosine_statistics[0]),
    }
    return [
        Bars(
            {"Deviation": float(trace.output.deviation)}, (0, 2), "Twice the chance that the photo is another post's."
        ),
        Bars(cosines, (-0.1, 0.25), "How close text and photo are, here and in the training posts.", "{:.3f}"),
    ]


def gated_logit(trace: Trace, deviations: Tensor, gates: Tensor) -> Tensor:
    text, image = (side.evidence.expand(len(deviations)) for side in (trace.output.text, trace.output.image))
    return trace.model.network.classify(text, image, deviation_to_log_odds(deviations), gates)


class LinearModel(Model):
    title = "Linear baseline"
    config_class = LinearConfig
    network_class = GatedProbes
    builds_on = "bsean"
    fixed_by_weights = ("mismatch_from",)
    text_class, image_class = AlignedTextEncoder, AlignedImageEncoder
    approach = "asks whether text and photo belong together, and whether each resembles a hoax's or a report's"
    signal_descriptions: ClassVar = GATE_SIGNALS | {
        f"gate_{side}": Signal(f"{side.title()} gate", f"How far the {side} may count toward real.", (0, 1))
        for side in ("text", "image")
    }

    def fit_statistics(self, batches: Iterable[Features]) -> None:
        vectors = [(batch["words"][:, 0], batch["regions"].mean(dim=1)) for batch in batches]
        self.network.fit_statistics(*map(torch.cat, zip(*vectors, strict=True)))

    def gate_parameters(self) -> Iterable[nn.Parameter]:
        """All parameters outside the probes: a few scalars that must move far from their initial values."""
        return self.network.parameters(recurse=False)

    def signals(self, output: LinearOutput) -> dict[str, Tensor]:
        return {"deviation": output.deviation} | self._gate_signals(output.gates)

    def fixed_inputs(self, features: Features) -> list[FixedInput]:
        """Treat the cosines as an input, or attribution would see the baseline text as a mismatch with the photo."""
        cosines, mean = region_cosines(features), self.network.cosine_statistics[0]
        return [FixedInput("fit", "cosines", cosines, mean.expand_as(cosines), by_region=True)]

    def diagram(self) -> list[Block]:
        config = self.config
        is_full_model = config.gates and config.direct_deviation and config.mismatch_from is not None
        return blocks(self) if is_full_model else super().diagram()

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        return self._gate_signals(self.network.gates(deviation_to_log_odds(deviations)))

    def _gate_signals(self, gates: Tensor) -> dict[str, Tensor]:
        return {"gate_text": gates[:, 0], "gate_image": gates[:, 1]} if self.config.gates else {}
