"""An explanation: coloured words, the heatmap, the fit map, the shares, and what goes on inside the model."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from postlens.detectors.checkpoint import Checkpoint
from postlens.explain.deletion import PARTS, SHARES_DELETED, Deletion
from postlens.explain.explanation import Explanation
from postlens.explain.internals import DEVIATIONS
from postlens.explain.method import Completeness
from postlens.explain.methods import method_named
from postlens.plots.internals import gate_curves, histograms
from postlens.plots.style import inline_svg
from postlens.views.attention import Piece, attention
from postlens.views.lights import attention_lights, fit_lights
from postlens.views.marked_text import marked_parts
from postlens.views.rendering import render

SHOWN_SIGNALS = ("deviation", "gate_text", "gate_image")


def evidence(explanation: Explanation) -> Markup:
    """A model whose words can find nothing in a photo has an attention worth showing first. Others get the fit map."""
    attends, prediction = explanation.internals.can_find_nothing, explanation.prediction
    lights = attention_lights(explanation) if attends else fit_lights(explanation)
    described = explanation.detector.model.signal_descriptions
    return render(
        "evidence",
        explanation=explanation,
        parts=list(marked_parts(explanation, lights.spans if lights else [])),
        lights=lights,
        attends=attends,
        of_signs=prediction.signs is not None,
        mismatched=explanation.detector.checkpoint.config.unsure.mismatched(prediction.signals),
        readings=[(described[name], prediction.signals[name]) for name in SHOWN_SIGNALS if name in prediction.signals],
        completeness=explanation.completeness and completeness_line(explanation.completeness),
    )


def shares(explanation: Explanation) -> Markup:
    total = max(sum(map(abs, explanation.shares.values())), 1)
    return render("shares", explanation=explanation, total_share=total, method=method_named(explanation.method))


def inside(checkpoint: Checkpoint, explanation: Explanation) -> Markup:
    text, words = explanation.post.text, explanation.words
    ends = [0, *(word.end for word in words)]
    pieces = [
        Piece(text[end : word.start], word.text, has_map)
        for end, word, has_map in zip(ends, words, explanation.internals.has_map, strict=False)
    ]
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
