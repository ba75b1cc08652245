"""The diagram of BSEAN+: BSEAN's blocks, described as BSEAN+ trains them, plus the patch head."""

from dataclasses import replace
from typing import Any

from torch import Tensor

from postlens.detectors.diagrams import bsean, common
from postlens.detectors.diagrams.block import Bars, Block, Picture, Regions, Tokens, Trace
from postlens.detectors.plus.layers import PatchHead

TEXT, PHOTO, PATCHES = range(1), range(1, 3), range(2, 3)  # the diagram's swim lanes


def blocks(model: Any) -> list[Block]:
    paper = {block.title: block for block in bsean.blocks(model)}

    def adapted(title: str, **changes: Any) -> Block:
        return replace(paper[title], ablation=f"bsean-plus-without-{title.lower()}", **changes)

    return [
        common.text_block(TEXT),
        common.photo_block(PHOTO),
        common.words_block(
            model,
            TEXT,
            about="SigLIP 2 turns the whole text into a list of numbers, and then each content word by itself. "
            "It learned from billions of captioned pictures to give a picture and its caption nearly the same list.",
            show=content_words,
            equations=[r"T = W_t\,[\mathrm{SigLIP}(\mathrm{text});\ \mathrm{SigLIP}(w_1);\ \ldots]"],
        ),
        common.regions_block(
            model,
            PHOTO,
            about="SigLIP 2 turns each region of the photo into a list of numbers of the same kind as a word's. "
            "One more list stands for “nothing here”, so that a word need not point at any region.",
            equations=[r"V = [W_v\,\mathrm{SigLIP}(r_1);\ \ldots;\ W_v\,\mathrm{SigLIP}(r_{49});\ \mathrm{nothing}]"],
        ),
        adapted(
            "BMMN",
            about="Each word is rebuilt from the regions that resemble it, and each region from the words. "
            "In training it must also find the way back, like a translation that is checked by translating it back.",
        ),
        Block(
            "Patches",
            "The patch head",
            2,
            PATCHES,
            "A small network scores each patch by how much it looks pasted in, having learned from photos with masks "
            "of their edits. It also likes any object that stands out, so a high score is not proof of an edit.",
            patch_scores,
            [
                r"m_i = \mathrm{Conv}(\mathrm{GELU}(W p))_i",
                r"r = w_r \log\left(1 + 50\ \mathrm{mean}_i\,\mathrm{softplus}(m_i)\right)",
            ],
            code=PatchHead,
            ablation="bsean-plus-without-masks",
        ),
        adapted(
            "SIE",
            about="Each word looks at the regions, and takes in what it finds there. "
            "A label for the whole post cannot teach where to look, so it learned that from SigLIP 2.",
            equations=[
                *paper["SIE"].equations[:2],
                r"T' = B(T + a\,T_v), \quad V' = B(V + b\,V_t)",
                paper["SIE"].equations[3],
            ],
        ),
        adapted(
            "SDC",
            about="The deviation is how far apart text and photo have ended up, and it is high under another post's "
            "photo. As it rises, it adds to the score, and the gates let less of the text and the photo through.",
            show=lambda trace: bsean.gate_bars(trace.output.pairs.gated),
            knob=gated_logit,
        ),
        replace(
            common.verdict_block(
                5, range(1, 3), r"\mathrm{logit} = W F + w_d\,\mathrm{softplus}(a\,\delta + d) + r + c"
            ),
            show=terms,
        ),
        adapted("DAL", lanes=TEXT),
    ]


def content_words(trace: Trace) -> list[Picture]:
    words = [word for word, _ in trace.model.attended_words(trace.post.text)]
    return [Tokens(words, "The content words. Small words such as “the” count only as a part of the whole text.")]


def patch_scores(trace: Trace) -> list[Picture]:
    scores = trace.output.patch_logits[0].sigmoid().cpu()
    return [Regions("The brighter a patch, the more it looks pasted in.", scores[..., None].expand(-1, -1, 3) ** 0.5)]


def terms(trace: Trace) -> list[Picture]:
    parts = {name.title(): float(value) for name, value in trace.output.terms._asdict().items()}
    reading = "The three terms of the logit: likeness to the training fakes, a mismatch, and a region that stands out."
    return [Bars(parts, (-2, 6), reading, "{:.2f}"), *common.logits(trace)]


def gated_logit(trace: Trace, deviations: Tensor, gates: Tensor) -> Tensor:
    network, output = trace.model.network, trace.output
    return (
        network.likeness(output.pairs, gates)
        + network.mismatch_term(deviations, gates)
        + output.terms.region
        + network.bias
    )
