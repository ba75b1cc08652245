"""Pictures of one post: heatmaps, and a model's internal values.

Scores as colour. No scale stretches a map, so that a faint one stays faint.

What goes on inside a model, for one post.
"""

from collections.abc import Mapping
from math import ceil

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageColor

from postlens.detectors.readouts import Histograms
from postlens.render.plots.chart import ACCENTS, FAKE, INK, NEUTRAL, REAL, WEIGHT_COLOURS, tidy

MAX_OPACITY = 0.75
FULL_REGION = 1.5  # the log-odds that a whole photo of regions like it would add
SHARED_BY = 0.25  # A push is the whole photo's if all but this share of its regions have it.
FULL_SIGN = 1.4  # log-odds
FULL_WORD = 1.5  # log-odds
FULL_FIT = 0.03  # a cosine
FAINT = 0.3  # Below this strength, a map points at nothing.
PALE = 0.55  # Below this one, it points at something that counted for little.
DEEPEST = 0.7  # From this one, it has its full colour.
VEIL = (15, 15, 20), 0.72


def region_strengths(scores: np.ndarray, of_signs: bool = False) -> np.ndarray:
    """From -1 to 1, with the sign of each score. What most regions share belongs to the whole photo, and is left out.

    A detector `of_signs` shows only what raises its score, as deeply as all its regions together raise it.
    """
    if of_signs:
        return (scores / max(scores.max(), 1e-9)).clip(0) * (scores.sum() / FULL_SIGN).clip(0, 1) ** 0.5
    shared = np.clip(0, *np.quantile(scores, [SHARED_BY, 1 - SHARED_BY]))
    own = (scores - shared) * scores.size
    own = np.where(np.sign(own) == np.sign(scores), own, 0)
    return own / max(np.abs(own).max(), FULL_REGION)


def is_faint(scores: np.ndarray, of_signs: bool = False) -> bool:
    return bool(np.abs(region_strengths(scores, of_signs)).max() < FAINT)


def word_strength(score: float) -> float:
    """From 0 to 1. The root keeps a long text visible, whose push is spread over many words."""
    return min(abs(score) / FULL_WORD, 1) ** 0.5


def fit_strengths(scores: np.ndarray, broad: bool) -> np.ndarray:
    """From 0 to 1, by how near each region comes to the best.

    A whole text is lit `broad`ly: it mostly describes the scene, which SigLIP 2 may keep in any empty corner.
    """
    depth = max(FULL_FIT, 0.8 * scores.max()) if broad else FULL_FIT
    return (1.15 + (scores - scores.max()) / depth).clip(0, 1)


def looking_strengths(weights: np.ndarray) -> np.ndarray:
    """From 0 to 1, against the region at which a word looks most. The root widens it, as regions overlap."""
    return (1.7 * (weights / weights.max()) ** 0.5 - 0.4).clip(0, 1)


def attention_strengths(weights: np.ndarray, signed: bool) -> np.ndarray:
    """(..., rows, columns), from -1 to 1, against each map's mean: tanh's whole range, or twice the mean weight."""
    mean = weights.mean(axis=(-2, -1), keepdims=True)
    return (weights - mean).clip(-1, 1) if signed else (weights / mean.clip(1e-12) - 1).clip(0, 1)


def overlay(scores: np.ndarray, size: tuple[int, int], of_signs: bool = False) -> Image.Image:
    """A transparent layer for a picture of this size."""
    strengths = _smooth(region_strengths(scores, of_signs), size)
    deepened = (strengths / DEEPEST).clip(0 if of_signs else -1, 1)
    return _signed(deepened * np.abs(deepened), (FAKE, REAL))  # Squared, since even a faint tint shows on grey.


def weights_layer(strengths: np.ndarray) -> Image.Image:
    """A pixel for each, in colours that do not mean fake or real."""
    return _signed(strengths.clip(-1, 1), WEIGHT_COLOURS)


def spotlight(strengths: np.ndarray, size: tuple[int, int]) -> Image.Image:
    """A dark layer with holes in it, so that what is found shows in its own colours."""
    (colour, darkest), lit = VEIL, _smooth(strengths, size).clip(0, 1)
    return Image.fromarray(np.dstack([np.full((*lit.shape, 3), colour), 255 * darkest * (1 - lit)]).astype(np.uint8))


def _smooth(strengths: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(Image.fromarray(strengths.astype(np.float32)).resize(size, Image.Resampling.BICUBIC)).clip(-1, 1)


def _signed(strengths: np.ndarray, colours: tuple[str, str]) -> Image.Image:
    painted = np.where(strengths[..., None] > 0, *map(ImageColor.getrgb, colours))
    return Image.fromarray(np.dstack([painted, 255 * MAX_OPACITY * np.abs(strengths)]).astype(np.uint8))


def gate_curves(
    deviations: np.ndarray, curves: Mapping[str, np.ndarray], this_post: float, usual: tuple[float, float]
) -> Figure:
    """Both axes span all that is possible, so that gates which barely move look flat."""
    figure = Figure(figsize=(5.2, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(*usual, color=NEUTRAL, alpha=0.25, linewidth=0, label="Posts it was tested on")
    for (name, curve), colour, dashes in zip(curves.items(), ACCENTS, ("-", "--"), strict=False):
        axes.plot(deviations, curve, dashes, color=colour, linewidth=2.5, label=name)
        axes.plot(this_post, np.interp(this_post, deviations, curve), "o", color=colour, markeredgecolor=INK, zorder=3)
    axes.axvline(this_post, color=INK, linewidth=1, linestyle=":", label="This post")
    axes.set(xlim=(0, 2), ylim=(0, 1), xlabel="Deviation (0: text and image agree)", ylabel="Gate (share let through)")
    tidy(axes)
    for text in figure.legend(loc="outside upper center", ncols=2, frameon=False, labelcolor=INK).get_texts():
        text.set_parse_math(False)
    return figure


def histograms(panel: Histograms, columns: int = 2) -> Figure:
    rows = ceil(len(panel.heights) / columns)
    figure = Figure(figsize=(1.6 + 1.8 * columns, 0.6 + 1.2 * rows), layout="constrained")
    for place, (title, heights) in enumerate(panel.heights.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.stairs(heights, panel.edges, fill=True, color=ACCENTS[0])
        axes.set_title(title, size="medium")
        tidy(axes)
    figure.supxlabel(panel.x_label, color=INK, size="medium")
    figure.supylabel(panel.y_label, color=INK, size="medium")
    return figure
