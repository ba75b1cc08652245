"""The adapter between Postlens and the BSEAN network."""

from collections.abc import Iterable

from torch import Tensor, nn

from bsean import BSEAN, BSEANConfig, BSEANOutput, group_layers
from postlens.detectors.diagrams import bsean as diagram
from postlens.detectors.diagrams.block import Block
from postlens.detectors.model import Model
from postlens.detectors.readouts import Attention

ABOUT_BMMN = "How the word is rebuilt from the regions: some are added, some subtracted."
ABOUT_SIE = "The Semantic Interaction Enhancement module lets each word attend to the photo's regions."


class BSEANModel(Model):
    title = "BSEAN"
    config_class = BSEANConfig
    network_class = BSEAN
    approach = "learns wording and pictures from the labels alone, and was never shown a photo that does not fit"
    combine_layers = staticmethod(group_layers)

    def gate_parameters(self) -> Iterable[nn.Parameter]:
        return [self.network.sdc.to_logits.weight] if self.network.sdc else []

    def signals(self, output: BSEANOutput) -> dict[str, Tensor]:
        if not (gated := output.gated):
            return {}
        return {"deviation": gated.deviation, "gate_text": gated.gate_text, "gate_image": gated.gate_image}

    def attention(self, output: BSEANOutput) -> list[Attention]:
        maps = []
        if output.mapped:
            maps.append(Attention("BMMN", ABOUT_BMMN, output.mapped.attention, signed=True))
        if output.sie_attention is not None:
            maps.append(Attention("SIE", ABOUT_SIE, output.sie_attention))
        return maps

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        if not self.network.sdc:
            return {}
        return dict(zip(("gate_text", "gate_image"), self.network.sdc.gates(deviations).unbind(dim=1), strict=True))

    def diagram(self) -> list[Block]:
        config = self.config
        is_full_model = (
            self.network.bmmn and config.sie == "full" and config.sdc and config.dal and not config.fixed_gate
        )
        return diagram.blocks(self) if is_full_model else super().diagram()
