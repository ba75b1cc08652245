"""BSEAN's adapter."""

from torch import Tensor

from bsean import BSEAN, BSEANConfig, BSEANOutput, group_layers
from postlens.detectors.model import Model
from postlens.detectors.readouts import Attention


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
