"""The adapter of our own network."""

from collections.abc import Iterable
from typing import ClassVar

import torch
from torch import Tensor, nn

from postlens.detectors.model import Model
from postlens.detectors.plus.network import BSEANPlus, PlusConfig, PlusOutput
from postlens.detectors.readouts import GATE_SIGNALS, Attention, Signal
from postlens.encoders.aligned import AlignedImageEncoder, AlignedTextEncoder
from postlens.encoders.base import Features


class PlusModel(Model):
    title = "BSEAN+"
    config_class = PlusConfig
    network_class = BSEANPlus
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

    def signals(self, output: PlusOutput) -> dict[str, Tensor]:
        return {"deviation": output.deviation} | self._named(output.gates)

    def attention(self, output: PlusOutput) -> list[Attention]:
        meaning = "The regions that fit the text better with this word than without it, and those that fit it worse."
        cosines = output.region_match * output.region_match.shape[1]  # A share is too small to print.
        match = cosines - cosines.mean(dim=1, keepdim=True)
        return [Attention("Match", meaning, match[:, None], signed=True)]

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        return self._named(self.network.gates((deviations / 2).logit(eps=1e-4)))

    def _named(self, gates: Tensor) -> dict[str, Tensor]:
        return {"gate_text": gates[:, 0], "gate_image": gates[:, 1]} if self.config.gates else {}
