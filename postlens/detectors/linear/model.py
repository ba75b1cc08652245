"""The adapter of the linear baseline."""

from collections.abc import Iterable
from typing import ClassVar

import torch
from torch import Tensor, nn

from postlens.detectors.diagrams import linear as diagram
from postlens.detectors.diagrams.block import Block
from postlens.detectors.linear.network import GatedProbes, LinearConfig, LinearOutput, mismatch_at, region_cosines
from postlens.detectors.model import Model
from postlens.detectors.readouts import GATE_SIGNALS, FixedInput, Signal
from postlens.encoders.aligned import AlignedImageEncoder, AlignedTextEncoder
from postlens.encoders.base import Features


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
        """All that is not a head: a few numbers, each of which has far to go."""
        return self.network.parameters(recurse=False)

    def signals(self, output: LinearOutput) -> dict[str, Tensor]:
        return {"deviation": output.deviation} | self._named(output.gates)

    def fixed_inputs(self, features: Features) -> list[FixedInput]:
        """Without this, a neutral text would count as one that the photo does not fit."""
        cosines, usual = region_cosines(features), self.network.cosine_statistics[0]
        return [FixedInput("fit", "cosines", cosines, usual.expand_as(cosines), by_region=True)]

    def diagram(self) -> list[Block]:
        config = self.config
        whole = config.gates and config.direct_deviation and config.mismatch_from is not None
        return diagram.blocks(self) if whole else super().diagram()

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        return self._named(self.network.gates(mismatch_at(deviations)))

    def _named(self, gates: Tensor) -> dict[str, Tensor]:
        return {"gate_text": gates[:, 0], "gate_image": gates[:, 1]} if self.config.gates else {}
