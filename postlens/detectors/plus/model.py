"""The adapter between Postlens and the BSEAN+ network."""

from collections.abc import Iterable
from typing import ClassVar

import torch
from torch import Tensor, nn

from postlens.detectors.abstention import MISMATCH
from postlens.detectors.bsean import ABOUT_BMMN, ABOUT_SIE
from postlens.detectors.diagrams import plus as diagram
from postlens.detectors.diagrams.block import Block
from postlens.detectors.model import Model
from postlens.detectors.plus.config import PlusConfig, PlusOutput
from postlens.detectors.plus.network import BSEANPlus
from postlens.detectors.readouts import GATE_SIGNALS, Attention, FixedInput, Signal
from postlens.encoders.aligned import AlignedTextEncoder, PatchEncoder
from postlens.encoders.base import Encoder, Features
from postlens.encoders.content_words import ContentWordEncoder
from postlens.encoders.preprocessing import Span

FOUND_FROM = 0.5  # A word counts as found in the photo if this share of its attention avoids the null region.
GOOD_FIT = -3.0  # the mismatch log-odds of a typical real post
MAX_POSTS = 5000  # Fitting the shared space stops collecting training posts at this number.


class PlusModel(Model):
    title = "BSEAN+"
    config_class = PlusConfig
    network_class = BSEANPlus
    builds_on = "bsean"
    version = 2
    learns_from_masks = True
    text_class, image_class = AlignedTextEncoder, PatchEncoder
    approach = "asks whether text and photo belong together, whether a region looks pasted in, and what they resemble"
    signal_descriptions: ClassVar = GATE_SIGNALS | {
        "deviation": GATE_SIGNALS["deviation"]._replace(sign=MISMATCH),
        "region": Signal(
            "Region score", "What the regions that look pasted in add to the score.", sign="A region stands out."
        ),
        "likeness": Signal(
            "Likeness to fakes",
            "How much the wording and the picture resemble its training fakes.",
            sign="The wording or the picture is like its training fakes.",
        ),
    }

    def extra_encoders(self) -> list[Encoder]:
        self.content_words = ContentWordEncoder(self.text)
        return [self.content_words]

    def features(self, inputs: Features) -> Features:
        features = super().features(inputs)
        return features | {"patches": features["patches"].float()}  # They are stored in half precision.

    def fit_statistics(self, batches: Iterable[Features]) -> None:
        kept, posts = [], 0
        for batch in batches:
            kept.append((batch["words"][:, 0], batch["content_words"][batch["content_word_mask"]], batch["regions"]))
            if (posts := posts + len(batch["words"])) >= MAX_POSTS:
                break
        self.network.space.fit(*map(torch.cat, zip(*kept, strict=True)))

    def gate_parameters(self) -> Iterable[nn.Parameter]:
        """The gates and other scalars: a few parameters that must move far from their initial values."""
        network = self.network
        scalars = (parameter for parameter in network.parameters(recurse=False) if parameter is not network.classifier)
        return [*scalars, *(network.sdc.parameters() if network.sdc else ())]

    def head_parameters(self) -> Iterable[nn.Parameter]:
        """The parameters trained from scratch. The others start from SigLIP 2's space, which they must preserve."""
        network = self.network
        adversaries = network.dal.parameters() if network.dal else ()
        return [network.classifier, network.space.nothing, *network.patch_head.parameters(), *adversaries]

    def signals(self, output: PlusOutput) -> dict[str, Tensor]:
        terms = {"region": output.terms.region, "likeness": output.terms.likeness}
        if not (gated := output.pairs.gated):
            return terms
        return {"deviation": gated.deviation, "gate_text": gated.gate_text, "gate_image": gated.gate_image} | terms

    def attention(self, output: PlusOutput) -> list[Attention]:
        """BMMN's and SIE's maps, without the row of the whole text and the column of the null region."""
        pairs, maps = output.pairs, []
        if pairs.mapped:
            maps.append(Attention("BMMN", ABOUT_BMMN, pairs.mapped.attention[:, 1:, :-1], signed=True))
        if pairs.attention is not None:
            weights = pairs.attention[:, 1:, :-1]
            maps.append(Attention("SIE", ABOUT_SIE, weights, found=weights.sum(dim=2) >= FOUND_FROM))
        return maps

    def attended_words(self, text: str) -> list[tuple[str, Span | None]]:
        return list(self.content_words.words_of(text))

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        if not self.network.sdc:
            return {}
        return dict(zip(("gate_text", "gate_image"), self.network.sdc.gates(deviations).unbind(dim=1), strict=True))

    @torch.no_grad()
    def fixed_inputs(self, features: Features) -> list[FixedInput]:
        """The scene and the text-photo fit. Neither belongs to a region or a word, so neither is on the heatmap."""
        picture, average = features["regions"].mean(dim=1), self.network.space.means[2:]
        note = "“Scene” is the photo as a whole, so no region of the heatmap shows it."
        inputs = [FixedInput("scene", "picture", picture, average, note=note)]
        if gated := self.network(features).pairs.gated:
            inputs.append(FixedInput("fit", "deviation", gated.deviation, self.network.deviation_at(GOOD_FIT)[None]))
        return inputs

    def diagram(self) -> list[Block]:
        config = self.config
        return diagram.blocks(self) if config.bmmn and config.sie and config.sdc and config.dal else super().diagram()
