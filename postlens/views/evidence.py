"""An explanation: coloured words, the heatmap, the fit map, the shares, and what goes on inside the model."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from torch import Tensor

from postlens.detectors.checkpoint import Checkpoint
from postlens.explain.deletion import PARTS, SHARES_DELETED, Deletion
from postlens.explain.explanation import Explanation
from postlens.explain.fit_map import FOUND_FROM
from postlens.explain.internals import DEVIATIONS
from postlens.explain.method import Completeness
from postlens.explain.methods import method_named
from postlens.plots.heatmaps import fit_strengths, spotlight
from postlens.plots.internals import gate_curves, histograms
from postlens.plots.style import inline_svg
from postlens.views.attention import Piece, attention
from postlens.views.marked_text import by_phrase
from postlens.views.rendering import OVERLAY_SIZE, data_uri, render

MOST_OF_THE_PHOTO = 0.65
LONGEST_QUOTE = 60


class Light(NamedTuple):
    layer: str
    line: str


def evidence(explanation: Explanation) -> Markup:
    fit = explanation.fit if explanation.fit and explanation.fit.legible else None
    lights: dict[int | None, Light] = {}
    if fit:
        quotes = (
            each.text if len(each.text) <= LONGEST_QUOTE else f"{each.text[:LONGEST_QUOTE]}…"
            for each in explanation.phrases
        )
        lights = {number: _light(f"“{quote}”", fit.phrases[number]) for number, quote in enumerate(quotes)}
        lights[None] = _light("the text", fit.regions, broad=True)
    return render(
        "evidence",
        explanation=explanation,
        phrases=list(by_phrase(explanation)),
        lights=lights,
        found=fit.found if fit else [],
        completeness=explanation.completeness and completeness_line(explanation.completeness),
    )


def shares(explanation: Explanation) -> Markup:
    total = max(sum(map(abs, explanation.shares.values())), 1)
    return render("shares", explanation=explanation, total_share=total, method=method_named(explanation.method))


def inside(checkpoint: Checkpoint, explanation: Explanation) -> Markup:
    text, words = explanation.post.text, explanation.words
    ends = [0, *(word.end for word in words)]
    pieces = [Piece(text[end : word.start], word.text, word.read) for end, word in zip(ends, words, strict=False)]
    return render(
        "inside",
        attention=attention(explanation.post.photo, pieces, explanation.internals.attention),
        gates=_gates(checkpoint, explanation),
        panels=[(panel, Markup(inline_svg(histograms(panel)))) for panel in explanation.internals.histograms],
    )


def check(deletions: Mapping[str, Deletion]) -> Markup:
    return render("message", text=check_line(deletions), kind="check")


def check_line(deletions: Mapping[str, Deletion]) -> str:
    findings = [
        f"{PARTS[part]}, it did {'better' if each.advantage > 0 else 'no better'} than chance "
        f"({np.mean(each.ranked):+.2f} against {np.mean(each.random):+.2f})"
        for part, each in deletions.items()
    ]
    return (
        f"We took away the top-ranked {SHARES_DELETED[0]:.0%} to {SHARES_DELETED[-1]:.0%}, then as much at random, "
        f"to see how far the answer weakens, in log-odds: {'; '.join(findings)}."
    )


def completeness_line(completeness: Completeness) -> str:
    return (
        f"{'This map is unreliable. ' if completeness.unreliable else ''}"
        f"Completeness error: {completeness.error:.3f}. The scores should add up to {completeness.change:+.3f}, "
        "the change in log-odds from a blank post, and miss it by that much."
    )


def _light(subject: str, scores: Tensor, broad: bool = False) -> Light:
    strengths = fit_strengths(scores.numpy(), broad) * bool(scores.max() >= FOUND_FROM)
    line = f"Lit: resembles {subject}"
    if not strengths.any():
        line = f"Nothing resembles {subject}"
    elif strengths.mean() > MOST_OF_THE_PHOTO:
        line = f"All resembles {subject}"
    return Light(data_uri(spotlight(strengths, OVERLAY_SIZE)), line)


def _gates(checkpoint: Checkpoint, explanation: Explanation) -> dict[str, object] | None:
    if not (curves := explanation.internals.gate_curves):
        return None
    held_out = checkpoint.predictions
    figure = gate_curves(
        DEVIATIONS,
        {checkpoint.signals[name].title: curve for name, curve in curves.items()},
        this_post=float(explanation.prediction.signals["deviation"]),
        usual=(held_out.deviation.min(), held_out.deviation.max()),
    )
    return {"plot": Markup(inline_svg(figure)), "movement": max(np.ptp(held_out[name]) for name in curves)}
