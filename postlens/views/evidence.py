"""An explanation: coloured words, the heatmap, the shares, and what goes on inside the model."""

from collections.abc import Mapping

import numpy as np
import torch
from markupsafe import Markup

from postlens.detectors.detector import Detector
from postlens.explain.attribution import Completeness, Method
from postlens.explain.deletion import SHARES_DELETED, Deletion
from postlens.explain.explanation import Explanation
from postlens.explain.words import Word
from postlens.plots.internals import dct_histograms, gate_curves
from postlens.plots.signals import SIGNALS, Signal
from postlens.plots.style import inline_svg
from postlens.views.rendering import heatmap_uri, render

METHODS = {
    Method.FAST: "integrated gradients on the backbones' features",
    Method.INTEGRATED_GRADIENTS: "integrated gradients through the whole backbones",
    Method.GRAD_CAM: "Grad-CAM on the backbones' last layers",
}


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
        method=METHODS[explanation.method] + "; for words, leaving each out" * explanation.by_omission,
        completeness=explanation.completeness and completeness_line(explanation.completeness),
    )


def inside(detector: Detector, explanation: Explanation) -> Markup:
    read = [place for place, word in enumerate(explanation.words) if word.read]
    maps = {
        place: [each.weights[place].double().round(decimals=4).tolist() for each in explanation.attention]
        for place in read
    }
    histograms = detector.features([explanation.post]).get("dct_histograms")
    return render(
        "inside",
        explanation=explanation,
        pieces=_pieces(explanation),
        maps=maps,
        gates=_gates(detector, explanation),
        histograms=None if histograms is None else Markup(inline_svg(dct_histograms(histograms[0].cpu().numpy()))),
    )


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


def _gates(detector: Detector, explanation: Explanation) -> dict[str, object] | None:
    deviations = torch.linspace(0, 2, 41, device=next(detector.model.parameters()).device)
    if not (curves := detector.model.gate_curves(deviations)):
        return None
    held_out = detector.checkpoint.predictions
    figure = gate_curves(
        deviations.cpu().numpy(),
        {SIGNALS.get(name, Signal(name)).title: curve.cpu().numpy() for name, curve in curves.items()},
        this_post=float(explanation.prediction.signals["deviation"]),
        usual=(held_out.deviation.min(), held_out.deviation.max()),
    )
    return {"plot": Markup(inline_svg(figure)), "movement": max(np.ptp(held_out[name]) for name in curves)}
