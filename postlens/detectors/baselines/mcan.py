"""MCAN (Wu et al., 2021): the three branches that MFFFND-Co took from it, fused by four two-way co-attention layers."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from mfffnd import MFFFND, MFFFNDConfig, MFFFNDOutput, dct_histograms
from mfffnd.fusion import CoAttention, Sequence
from postlens.detectors.mfffnd import MFFFNDModel
from postlens.encoders.base import Encoder
from postlens.encoders.image import LuminanceEncoder

CLASSIFIER_WIDTH = 35


@dataclass(frozen=True)
class MCANConfig:
    """Each setting means what it does in `MFFFNDConfig`."""

    word_width: int = 768
    region_width: int = 512
    width: int = 256
    heads: int = 8
    dropout: float = 0.3
    standardise_regions: bool = False

    def __post_init__(self) -> None:
        self.branch_config()  # Building it validates the settings.

    def branch_config(self) -> MFFFNDConfig:
        return MFFFNDConfig(**asdict(self), semantic=False)


class TwoWayAttention(nn.Module):
    """Each sequence attends to the other, and a fully connected layer merges the two outputs."""

    def __init__(self, config: MCANConfig) -> None:
        super().__init__()
        self.there, self.back = (CoAttention(config.width, config.heads, config.dropout) for _ in range(2))
        self.join = nn.Linear(2 * config.width, config.width)

    def forward(self, joint: Sequence, other: Sequence) -> Sequence:
        """One output per token of `joint`. The sequences differ in length, so the reverse direction is mean-pooled."""
        there, back = self.there(joint, other), self.back(other, joint)
        both = torch.cat([there.tokens, back.pooled()[:, None].expand_as(there.tokens)], dim=-1)
        return there._replace(tokens=self.join(both))


class MCAN(MFFFND):
    """Reads the same features as `MFFFND`, except the caption."""

    def __init__(self, config: MCANConfig) -> None:
        super().__init__(config.branch_config())
        self.stages = nn.ModuleList(TwoWayAttention(config) for _ in range(4))
        self.hidden = nn.Linear(config.width, CLASSIFIER_WIDTH)
        self.classifier = nn.Linear(CLASSIFIER_WIDTH, 2)

    def forward(self, features: Mapping[str, Tensor]) -> MFFFNDOutput:
        joint, frequency, words = self.read_branches(features)
        for stage, other in zip(self.stages, (frequency, frequency, words, words), strict=True):
            joint = stage(joint, other)
        return MFFFNDOutput(self.classifier(self.dropout(self.hidden(joint.pooled()).relu())), None, joint.attention)


class MCANModel(MFFFNDModel):
    title = "MCAN"
    config_class = MCANConfig
    network_class = MCAN
    approach = "also reads traces of compression, so a re-saved copy can move it"
    signal_descriptions: ClassVar = {}

    def extra_encoders(self) -> list[Encoder]:
        return [LuminanceEncoder(dct_histograms)]
