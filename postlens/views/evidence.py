"""An explanation: coloured words, the heatmap, the shares, and what goes on inside the model."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup
from torch import Tensor

from postlens.detectors.checkpoint import Checkpoint
from postlens.explain.deletion import SHARES_DELETED, Deletion
from postlens.explain.explanation import Explanation
from postlens.explain.internals import DEVIATIONS, variety_of
from postlens.explain.method import Completeness
from postlens.explain.methods import method_named
from postlens.explain.words import Word
from postlens.plots.internals import gate_curves, histograms
from postlens.plots.style import inline_svg
from postlens.views.rendering import heatmap_uri, render

EVEN, UNEVEN, ALIKE = 0.1, 0.3, 0.8


def evidence(explanation: Explanation) -> Markup:
    regions = explanation.regions.numpy()
    return render(
        "evidence",
        explanation=explanation,
        pieces=_pieces(explanation),
        strongest_word=max(abs(word.score) for word in explanation.words),
        strongest_region=np.abs(regions).max(),
        overlay=heatmap_uri(regions),
        total_share=sum(map(abs, explanation.shares.values())),
        method=method_named(explanation.method),
        completeness=explanation.completeness and completeness_line(explanation.completeness),
    )


def inside(checkpoint: Checkpoint, explanation: Explanation) -> Markup:
    read = [place for place, word in enumerate(explanation.words) if word.read]
    maps = {
        place: [each.weights[place].double().round(decimals=4).tolist() for each in explanation.internals.attention]
        for place in read
    }
    return render(
        "inside",
        explanation=explanation,
        pieces=_pieces(explanation),
        maps=maps,
        attention=explanation.internals.attention,
        remarks=[attention_remark(each.weights[read]) for each in explanation.internals.attention] if read else [],
        gates=_gates(checkpoint, explanation),
        panels=[(panel, Markup(inline_svg(histograms(panel)))) for panel in explanation.internals.histograms],
    )


def attention_remark(weights: Tensor) -> str:
    """Any map looks as if it pointed at something, so one that does not says so."""
    variety = variety_of(weights)
    if variety.between_regions < EVEN:
        favours = " It does favour some words: their weights differ." if variety.between_words > UNEVEN else ""
        return f"Here it is almost even over the photo, so it points at nothing in it.{favours}"
    if variety.likeness > ALIKE:
        return "Here every word gets almost the same map, so it ties no word to a region."
    return ""


def check(deletions: Mapping[str, Deletion]) -> Markup:
    return render("message", text=check_line(deletions), kind="check")


def check_line(deletions: Mapping[str, Deletion]) -> str:
    findings = [
        f"for {part} it did {'better' if each.advantage > 0 else 'no better'} than chance "
        f"({np.mean(each.ranked):+.2f} against {np.mean(each.random):+.2f})"
        for part, each in deletions.items()
    ]
    return (
        f"We deleted the top-ranked {SHARES_DELETED[0]:.0%} to {SHARES_DELETED[-1]:.0%}, then as much at random, "
        f"to see how far the answer weakens, in log-odds: {', and '.join(findings)}."
    )


def completeness_line(completeness: Completeness) -> str:
    return (
        f"Completeness error: {completeness.error:.3f}. The scores should add up to {completeness.change:+.3f}, "
        "the change in log-odds from a blank post, and miss it by that much."
    )


def _pieces(explanation: Explanation) -> list[tuple[str, Word]]:
    """Each word with the white space typed before it."""
    ends = [0, *(word.end for word in explanation.words)]
    return [(explanation.post.text[end : word.start], word) for end, word in zip(ends, explanation.words, strict=False)]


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
