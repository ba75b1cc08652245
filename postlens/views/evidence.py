"""An explanation: coloured words, the heatmap, the fit map, the shares, and what goes on inside the model."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup
from scipy.special import expit, logit

from postlens.detectors.checkpoint import Checkpoint
from postlens.explain.deletion import PARTS, SHARES_DELETED, Deletion
from postlens.explain.explanation import Explanation
from postlens.explain.internals import DEVIATIONS
from postlens.explain.method import Completeness
from postlens.explain.methods import method_named
from postlens.plots.internals import gate_curves, histograms
from postlens.plots.style import inline_svg
from postlens.views.attention import Piece, attention, attention_remark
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
        completeness=explanation.completeness and completeness_line(explanation.completeness, explanation.shown_scale),
    )


def shares(explanation: Explanation) -> Markup:
    prediction = explanation.prediction
    shown = {name: share * explanation.shown_scale for name, share in explanation.shares.items()}
    end = prediction.logit if prediction.output and prediction.logit is not None else logit(prediction.p_fake)
    return render(
        "shares",
        explanation=explanation,
        shares=shown,
        ends=expit([end - sum(shown.values()), end]),
        total_share=max(sum(map(abs, shown.values())), 1),
        method=method_named(explanation.method),
    )


def inside(checkpoint: Checkpoint, explanation: Explanation, offer: str = "") -> Markup:
    """`offer` names a detector whose attention was supervised, to suggest where this one's is flat."""
    text, words, internals = explanation.post.text, explanation.words, explanation.internals
    read = [place for place, has_map in enumerate(internals.has_map) if has_map]
    maps = internals.attention if read else []
    ends = [0, *(word.end for word in words)]
    pieces = [
        Piece(text[end : word.start], word.text, has_map)
        for end, word, has_map in zip(ends, words, internals.has_map, strict=False)
    ]
    return render(
        "inside",
        attention=attention(explanation.post.photo, pieces, maps),
        flat=any(attention_remark(each.weights[read]) for each in maps) and not internals.can_find_nothing,
        offer=offer,
        gates=_gates(checkpoint, explanation),
        panels=[(panel, Markup(inline_svg(histograms(panel)))) for panel in internals.histograms],
    )


def check(deletions: Mapping[str, Deletion], scale: float) -> Markup:
    return render("message", text=check_line(deletions, scale), kind="check")


def check_line(deletions: Mapping[str, Deletion], scale: float) -> str:
    """`scale` is the explanation's `shown_scale`, here and below."""
    findings = [
        f"{PARTS[part]}, it did {'better' if each.advantage > 0 else 'no better'} than chance "
        f"({scale * np.mean(each.ranked):+.2f} against {scale * np.mean(each.random):+.2f})"
        for part, each in deletions.items()
    ]
    return (
        f"We took away the top-ranked {SHARES_DELETED[0]:.0%} to {SHARES_DELETED[-1]:.0%}, then as much at random, "
        f"to see how far the answer weakens, in log-odds: {'; '.join(findings)}."
    )


def completeness_line(completeness: Completeness, scale: float) -> str:
    return (
        f"{'This map is unreliable. ' if completeness.unreliable else ''}"
        f"Completeness error: {scale * completeness.error:.3f}. "
        f"The scores should add up to {scale * completeness.change:+.3f}, "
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
