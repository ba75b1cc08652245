"""The adapter of our own network."""

from collections.abc import Iterable
from typing import ClassVar

import torch
from torch import Tensor, nn

from postlens.detectors.abstention import MISMATCH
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

FOUND_FROM = 0.5  # the share of a word's attention that goes to the photo, and not to "nothing here"
GOOD_FIT = -3.0  # the log-odds of a mismatch in a usual true post
MAX_POSTS = 5000  # from which the shared space is fitted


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
        "region": Signal("Region", "How much the regions that look pasted in add.", sign="A region stands out."),
        "likeness": Signal(
            "Likeness",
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
        """A few numbers, each of which has far to go."""
        network = self.network
        own = (each for each in network.parameters(recurse=False) if each is not network.classifier)
        return [*own, *(network.sdc.parameters() if network.sdc else ())]

    def head_parameters(self) -> Iterable[nn.Parameter]:
        """Those that start from nothing. The rest start from SigLIP 2's space, which they must not lose."""
        network = self.network
        adversaries = network.dal.parameters() if network.dal else ()
        return [network.classifier, network.space.nothing, *network.patch_head.parameters(), *adversaries]

    def signals(self, output: PlusOutput) -> dict[str, Tensor]:
        terms = {"region": output.terms.region, "likeness": output.terms.likeness}
        if not (gated := output.pairs.gated):
            return terms
        return {"deviation": gated.deviation, "gate_text": gated.gate_text, "gate_image": gated.gate_image} | terms

    def attention(self, output: PlusOutput) -> list[Attention]:
        """Without the rows of the whole text, and the column of "nothing here"."""
        pairs, maps = output.pairs, []
        if pairs.mapped:
            meaning = "How the word is rebuilt from the regions: some are added, some subtracted."
            maps.append(Attention("BMMN", meaning, pairs.mapped.attention[:, 1:, :-1], signed=True))
        if pairs.attention is not None:
            weights = pairs.attention[:, 1:, :-1]
            maps.append(
                Attention("SIE", "Where the word looks in the image.", weights, found=weights.sum(dim=2) >= FOUND_FROM)
            )
        return maps

    def attended_words(self, text: str) -> list[tuple[str, Span | None]]:
        return list(self.content_words.words_of(text))

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        if not self.network.sdc:
            return {}
        return dict(zip(("gate_text", "gate_image"), self.network.sdc.gates(deviations).unbind(dim=1), strict=True))

    @torch.no_grad()
    def fixed_inputs(self, features: Features) -> list[FixedInput]:
        """Neither has a place in the photo or a word in the text, so neither is painted."""
        picture, average = features["regions"].mean(dim=1), self.network.space.means[2:]
        note = "The scene is what the photo shows as a whole; it has no place, so the heatmap leaves it out."
        inputs = [FixedInput("scene", "picture", picture, average, note=note)]
        if gated := self.network(features).pairs.gated:
            inputs.append(FixedInput("fit", "deviation", gated.deviation, self.network.deviation_at(GOOD_FIT)[None]))
        return inputs

    def diagram(self) -> list[Block]:
        config = self.config
        return diagram.blocks(self) if config.bmmn and config.sie and config.sdc and config.dal else super().diagram()
