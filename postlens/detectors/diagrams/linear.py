"""The diagram of the linear baseline."""

from functools import partial
from typing import Any

from torch import Tensor

from postlens.detectors.diagrams import common
from postlens.detectors.diagrams.block import Bars, Block, Picture, Trace
from postlens.detectors.linear.network import GatedProbes, Head, mismatch_at, region_cosines

TEXT, PHOTO, BOTH = range(3), range(3, 6), range(6)


def blocks(model: Any) -> list[Block]:
    return [
        common.text_block(TEXT),
        common.photo_block(PHOTO),
        common.words_block(
            model,
            TEXT,
            about="SigLIP 2 turns the whole text into one list of numbers. It learned beforehand, from billions of "
            "captioned pictures, to give a picture and its caption nearly the same list.",
            equations=[r"t = \mathrm{SigLIP}_\mathrm{text}(\mathrm{text}), \quad \Vert t \Vert = 1"],
        ),
        common.regions_block(
            model,
            PHOTO,
            about="SigLIP 2 turns the photo into a list of numbers of the same kind as the text's. "
            "The verdict uses only that of the whole photo; those of its regions serve to draw the heatmaps.",
            equations=[r"v = \mathrm{SigLIP}_\mathrm{image}(\mathrm{photo}), \quad \Vert v \Vert = 1"],
        ),
        _evidence_block("Wording", "text", range(2), r"e_t = w_t \cdot (t - \bar{t}) / s_t"),
        Block(
            "Fit",
            "The fit of text and photo, and the deviation",
            2,
            range(2, 4),
            "The closer the two lists are, the better the photo fits the text. By swapping photos between true posts, "
            "the model learned how poor a fit means that the photo is another post's.",
            fit,
            [r"m = a\,(\bar{c} - t \cdot v) + b", r"\delta = 2\,\sigma(m)"],
            code=GatedProbes.mismatch,
        ),
        _evidence_block("Picture", "image", range(4, 6), r"e_v = w_v \cdot (v - \bar{v}) / s_v"),
        Block(
            "Gates",
            "The gates, after BSEAN's Semantic Deviation Calibration (SDC)",
            3,
            BOTH,
            "As the deviation rises, the gates hold back the evidence for real, since a true-looking photo says "
            "nothing for another post's text. A gate does nothing to evidence for fake, which always passes.",
            gates,
            [r"g = \sigma(w\,m + b)", r"\tilde{e} = g\,e\ \mathrm{\ if\ }\ e < 0, \mathrm{\ else\ }\ e"],
            code=GatedProbes.classify,
            knob=gated_logit,
        ),
        common.verdict_block(
            4, BOTH, r"\mathrm{logit} = \tilde{e}_t + \tilde{e}_v + u\,\mathrm{softplus}(m - m_0) + c"
        ),
    ]


def _evidence_block(title: str, side: str, lanes: range, equation: str) -> Block:
    thing = "text" if side == "text" else "photo"
    about = (
        f"This weighs whether the {thing} alone is more like those of the fake training posts or the real ones. "
        "It knows topics and styles, and no facts."
    )
    return Block(
        title, f"Evidence from the {thing} alone", 2, lanes, about, partial(evidence, side), [equation], code=Head
    )


def evidence(side: str, trace: Trace) -> list[Picture]:
    value = float(getattr(trace.output, side).evidence)
    reading = "Zero is the average training post, and above it is toward fake."
    return [Bars({"To fake" if value > 0 else "To real": value}, (-4, 4), reading, "{:+.2f}")]


def gates(trace: Trace) -> list[Picture]:
    return [Bars(dict(zip(("Text gate", "Photo gate"), trace.output.gates[0].tolist(), strict=True)), (0, 1), "")]


def fit(trace: Trace) -> list[Picture]:
    cosines = {
        "Cosine": float(region_cosines(trace.features).mean()),
        "Usual": float(trace.model.network.cosine_statistics[0]),
    }
    return [
        Bars(
            {"Deviation": float(trace.output.deviation)}, (0, 2), "Twice the chance that the photo is another post's."
        ),
        Bars(cosines, (-0.1, 0.25), "How close text and photo are, here and in the training posts.", "{:.3f}"),
    ]


def gated_logit(trace: Trace, deviations: Tensor, gates: Tensor) -> Tensor:
    text, image = (side.evidence.expand(len(deviations)) for side in (trace.output.text, trace.output.image))
    return trace.model.network.classify(text, image, mismatch_at(deviations), gates)
