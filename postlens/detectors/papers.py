"""The adapters of the two published models."""

from collections.abc import Iterable

from torch import Tensor

from bsean import BSEAN, BSEANConfig, BSEANOutput, group_layers
from mfffnd import MFFFND, MFFFNDConfig, MFFFNDOutput, dct_histograms
from mfffnd.consistency import consistency
from mfffnd.dct import spectra
from postlens.detectors.model import Attention, FixedInput, Model
from postlens.encoders.base import Encoder, Features
from postlens.encoders.image import LuminanceEncoder
from postlens.encoders.text import CaptionEncoder


class BSEANModel(Model):
    title = "BSEAN"
    config_class = BSEANConfig
    network_class = BSEAN
    approach = "leans on the wording, and was never taught what a photo that does not fit looks like"
    combine_layers = staticmethod(group_layers)

    def signals(self, output: BSEANOutput) -> dict[str, Tensor]:
        if not (gated := output.gated):
            return {}
        return {"deviation": gated.deviation, "gate_text": gated.gate_text, "gate_image": gated.gate_image}

    def attention(self, output: BSEANOutput) -> list[Attention]:
        maps = []
        if output.mapped:
            meaning = "How the word is rebuilt from the regions: some are added, some subtracted."
            maps.append(Attention("BMMN", meaning, output.mapped.attention, signed=True))
        if output.sie_attention is not None:
            maps.append(Attention("SIE", "Where the word looks in the image.", output.sie_attention))
        return maps

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        if not self.network.sdc:
            return {}
        return dict(zip(("gate_text", "gate_image"), self.network.sdc.gates(deviations).unbind(dim=1), strict=True))


class MFFFNDModel(Model):
    title = "MFFFND-Co"
    config_class = MFFFNDConfig
    network_class = MFFFND
    approach = "also reads traces of compression and a caption of the photo, so a re-saved copy can move it"

    def extra_encoders(self) -> list[Encoder]:
        frequency: list[Encoder] = [LuminanceEncoder(dct_histograms)] if self.config.frequency != "none" else []
        return [*frequency, CaptionEncoder(self.text)] if self.config.semantic else frequency

    def fit_statistics(self, batches: Iterable[Features]) -> None:
        self.network.fit_statistics(batches)

    def signals(self, output: MFFFNDOutput) -> dict[str, Tensor]:
        return {} if output.consistency is None else {"consistency": output.consistency}

    def attention(self, output: MFFFNDOutput) -> list[Attention]:
        if output.word_attention is None:
            return []
        return [Attention("Co-attention", "The regions that attend to the word.", output.word_attention.mT)]

    def fixed_inputs(self, features: Features) -> list[FixedInput]:
        """Each is neutral at its mean over the training data."""
        inputs = []
        if self.network.read_spectra:
            value, mean = spectra(features["dct_histograms"]), self.network.scale_spectra.mean
            inputs.append(FixedInput("frequency", "spectra", value, mean[None]))
        if self.network.scale_consistency:
            value, mean = consistency(features), self.network.scale_consistency.mean
            inputs.append(FixedInput("consistency", "consistency", value, mean[None]))
        return inputs
