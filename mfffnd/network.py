"""MFFFND-Co from the backbones' features to the logits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .config import MFFFNDConfig
from .consistency import consistency
from .dct import FREQUENCIES, SAMPLES, spectra
from .dct_cnn import DCTCNN, DCTLinear
from .fusion import Sequence, fusion_stage
from .standardise import Standardise


@dataclass
class MFFFNDOutput:
    """A part is `None` in a variant without it."""

    logits: Tensor  # (batch, 2): real, fake
    consistency: Tensor | None  # (batch,), the plain cosine
    word_attention: Tensor | None  # (batch, regions, words)
    frequency_attention: Tensor | None = None  # (batch, regions, frequency tokens)


class MFFFND(nn.Module):
    """Reads `words` and `caption_words` (batch, words, word_width) with `word_mask` and `caption_word_mask`,
    `regions` (batch, regions, region_width) and `dct_histograms` (batch, 64, 500).

    `spectra` and `consistency` are computed from those, unless they are given, as an ablation does.
    """

    def __init__(self, config: MFFFNDConfig) -> None:
        """`config` gives the sizes and the variant."""
        super().__init__()
        self.config = config
        width, frequency = config.width, config.frequency
        self.dropout = nn.Dropout(config.dropout)
        scaled = config.space and config.standardise_regions
        self.scale_regions = Standardise(config.region_width, least_spread=0.003) if scaled else None
        self.project_regions = nn.Linear(config.region_width, width) if config.space else None
        self.project_words = nn.Linear(config.word_width, width) if config.text else None
        self.read_spectra: nn.Module | None = None
        if frequency != "none":
            self.scale_spectra = Standardise(FREQUENCIES, SAMPLES, least_spread=0.05)
            self.read_spectra = DCTLinear(width) if frequency == "linear" else DCTCNN(width, frequency == "dct-cnns")
        self.scale_consistency = Standardise(least_spread=0.01) if config.semantic else None
        branches = config.space + config.text + (frequency != "none")
        self.stages = nn.ModuleList(fusion_stage(config) for _ in range(branches - 1))
        self.classifier = nn.Linear(width + config.semantic, 2)

    def fit_statistics(self, batches: Iterable[Mapping[str, Tensor]]) -> None:
        """Call once with the `batches` of training features, before the first step."""
        for features in batches:
            if self.scale_regions:
                self.scale_regions.observe(features["regions"].flatten(0, 1))
            if self.read_spectra:
                self.scale_spectra.observe(spectra(features["dct_histograms"]))
            if self.scale_consistency:
                self.scale_consistency.observe(consistency(features))

    def forward(self, features: Mapping[str, Tensor]) -> MFFFNDOutput:
        """`features` holds the tensors named above."""
        (joint, *contexts), maps = self.read_branches(features), []
        for stage, context in zip(self.stages, contexts, strict=True):
            joint = stage(joint, context)  # Eq. 10, 11, then Eq. 12, 13
            maps.append(joint.attention)
        representation = self.dropout(joint.pooled())

        cosine = None
        if self.scale_consistency:
            cosine = features["consistency"] if "consistency" in features else consistency(features)
            representation = torch.cat([representation, self.scale_consistency(cosine)[:, None]], dim=1)  # Eq. 17
        to_words = maps[-1] if self.config.space and self.config.text else None
        to_frequencies = maps[0] if self.config.space and self.read_spectra else None
        return MFFFNDOutput(self.classifier(representation), cosine, to_words, to_frequencies)  # Eq. 18

    def loss(self, output: MFFFNDOutput, targets: Mapping[str, Tensor]) -> Tensor:
        """Eq. 19, of an `output` of `forward`. `targets` holds `label` (1 is fake)."""
        return F.cross_entropy(output.logits, targets["label"])

    def read_branches(self, features: Mapping[str, Tensor]) -> list[Sequence]:
        """Regions (Eq. 4), frequency tokens (Eq. 5) and words (Eq. 3), in the order in which they are fused."""
        branches = []
        if self.project_regions:
            regions = self.scale_regions(features["regions"]) if self.scale_regions else features["regions"]
            branches.append(Sequence.unpadded(self.dropout(self.project_regions(regions).relu())))
        if self.read_spectra:
            given = features["spectra"] if "spectra" in features else spectra(features["dct_histograms"])
            branches.append(Sequence.unpadded(self.dropout(self.read_spectra(self.scale_spectra(given)))))
        if self.project_words:
            branches.append(Sequence(self.dropout(self.project_words(features["words"]).relu()), features["word_mask"]))
        return branches
