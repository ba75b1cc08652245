"""The adapter between Postlens and the MFFFND-Co network."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from torch import Tensor

from mfffnd import MFFFND, MFFFNDConfig, MFFFNDOutput, dct_histograms
from mfffnd.consistency import consistency
from mfffnd.dct import spectra
from postlens.detectors.diagrams import mfffnd as diagram
from postlens.detectors.diagrams.block import Block
from postlens.detectors.model import Model
from postlens.detectors.readouts import Attention, FixedInput, Histograms, Signal
from postlens.encoders.base import Encoder, Features
from postlens.encoders.image import LuminanceEncoder
from postlens.encoders.text import CaptionEncoder

# The lowest frequencies, where a JPEG keeps enough detail for quantisation to show as a comb pattern.
SHOWN_FREQUENCIES = ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (2, 2))
SHOWN_RANGE = 50


class MFFFNDModel(Model):
    title = "MFFFND-Co"
    config_class: ClassVar[type] = MFFFNDConfig
    network_class: ClassVar[type[MFFFND]] = MFFFND
    fixed_by_weights = ("standardise_regions",)
    approach = "also reads traces of compression and a caption of the photo, so a re-saved copy can move it"
    signal_descriptions: ClassVar = {"consistency": Signal("Consistency", "How alike text and caption are.", (0, 1))}

    def extra_encoders(self) -> list[Encoder]:
        encoders: list[Encoder] = []
        if self.config.frequency != "none":
            encoders.append(LuminanceEncoder(dct_histograms))
        if self.config.semantic:
            encoders.append(CaptionEncoder(self.text))
        return encoders

    def fit_statistics(self, batches: Iterable[Features]) -> None:
        self.network.fit_statistics(batches)

    def signals(self, output: MFFFNDOutput) -> dict[str, Tensor]:
        return {} if output.consistency is None else {"consistency": output.consistency}

    def attention(self, output: MFFFNDOutput) -> list[Attention]:
        if output.word_attention is None:
            return []
        return [
            Attention("Co-attention", "The map shows the regions that attend to the word.", output.word_attention.mT)
        ]

    def fixed_inputs(self, features: Features) -> list[FixedInput]:
        """The DCT spectra and the consistency score. The baseline of each is its mean over the training data."""
        inputs = []
        if self.network.read_spectra:
            value, mean = spectra(features["dct_histograms"]), self.network.scale_spectra.mean
            inputs.append(FixedInput("frequency", "spectra", value, mean[None]))
        if self.network.scale_consistency:
            value, mean = consistency(features), self.network.scale_consistency.mean
            inputs.append(FixedInput("consistency", "consistency", value, mean[None]))
        return inputs

    def histograms(self, features: Features) -> list[Histograms]:
        if not self.network.read_spectra:
            return []
        shares = features["dct_histograms"][0].cpu().numpy()
        zero = shares.shape[1] // 2
        percents = 100 * shares[:, zero - SHOWN_RANGE : zero + SHOWN_RANGE + 1]
        panel = Histograms(
            title="DCT: traces of compression",
            reading="A histogram of the photo's DCT values, in which a JPEG save leaves gaps. Saving again can make "
            "them uneven or wider, as in most honest reposts too. The frequency branch reads 64 such histograms.",
            x_label="Value of the DCT coefficient",
            y_label="Blocks (%)",
            edges=np.arange(-SHOWN_RANGE, SHOWN_RANGE + 2) - 0.5,
            heights={f"Frequency ({row}, {column})": percents[8 * row + column] for row, column in SHOWN_FREQUENCIES},
        )
        return [panel]

    def diagram(self) -> list[Block]:
        config = self.network.config
        has_all_branches = config.text and config.space and config.semantic
        published = (config.frequency, config.fusion) == ("dct-cnns", "co-attention")
        return diagram.blocks(self) if has_all_branches and published else super().diagram()
