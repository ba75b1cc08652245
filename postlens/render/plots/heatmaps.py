"""Heatmaps and plots of a model's internal values, for one post.

A strength is a score rescaled for colouring. Attributions are not min-max normalised, so a weak map stays faint.
"""

from collections.abc import Iterable, Mapping
from math import ceil

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageColor
from scipy import ndimage

from postlens.detectors.readouts import Histograms
from postlens.render.plots.chart import ACCENTS, FAKE, INK, NEUTRAL, REAL, WEIGHT_COLOURS, tidy

MAX_OPACITY = 0.75
REGION_SATURATION = 1.5  # full colour for a region if a whole photo of such regions would add this, in log-odds
SHARED_QUANTILE = 0.25  # A score that all but this fraction of the regions reach is the whole photo's.
SIGN_SATURATION = 1.4  # the summed region scores, in log-odds, at which `finds_signs` maps get full colour
WORD_SATURATION = 1.5  # a word's score, in log-odds, at which it gets full colour
FAINT = 0.3  # Below this strength, a map counts as empty.
WEAK_STRENGTH = 0.55  # Below this strength, a map's strongest region had little effect.
FULL_COLOUR_STRENGTH = 0.7  # From this strength up, a region is drawn in full colour.
MIN_ATTENTION_PEAK = 3  # Attention is drawn at full brightness only from this multiple of its mean.
HOTTEST = {FAKE: "#ffd23f", REAL: "#7fe3ff"}  # the colour that each side fades into at its full strength
SHADE = (15, 15, 20), 0.72  # the colour and the maximum opacity of the spotlight's dark layer


def region_strengths(scores: np.ndarray, finds_signs: bool = False) -> np.ndarray:
    """Rescales region scores to [-1, 1], keeping their signs, after subtracting the part that most regions share.

    `finds_signs` is for a detector that looks only for signs of a fake: only positive scores show, scaled by the sum.
    """
    if finds_signs:
        return (scores / max(scores.max(), 1e-9)).clip(0) * (scores.sum() / SIGN_SATURATION).clip(0, 1) ** 0.5
    shared = np.clip(0, *np.quantile(scores, [SHARED_QUANTILE, 1 - SHARED_QUANTILE]))
    residual = (scores - shared) * scores.size
    residual = np.where(np.sign(residual) == np.sign(scores), residual, 0)
    return residual / max(np.abs(residual).max(), REGION_SATURATION)


def is_faint(scores: np.ndarray, finds_signs: bool = False) -> bool:
    return bool(np.abs(region_strengths(scores, finds_signs)).max() < FAINT)


def word_strength(score: float) -> float:
    """Rescales a word's score to [0, 1]. The square root keeps the thinly spread scores of a long text visible."""
    return min(abs(score) / WORD_SATURATION, 1) ** 0.5


def word_attention_strengths(weights: np.ndarray) -> np.ndarray:
    """Rescales one word's attention to [0, 1] by its peak. The square root widens the spot, as regions overlap."""
    peak = max(weights.max(), MIN_ATTENTION_PEAK * weights.mean(), 1e-12)
    return (1.7 * (weights / peak) ** 0.5 - 0.4).clip(0, 1)


def attention_strengths(weights: np.ndarray, signed: bool) -> np.ndarray:
    """Compares (..., rows, columns) attention weights with the mean of their map.

    `signed` (tanh) weights give their difference from it, in [-1, 1]. Others go from 0 at the mean to 1 at twice that.
    """
    mean = weights.mean(axis=(-2, -1), keepdims=True)
    return (weights - mean).clip(-1, 1) if signed else (weights / mean.clip(1e-12) - 1).clip(0, 1)


def overlay(scores: np.ndarray, size: tuple[int, int], finds_signs: bool = False) -> Image.Image:
    """The heatmap as a transparent layer. A white outline tells its colours from those of the photo beneath."""
    strengths = _smooth(region_strengths(scores, finds_signs), size).clip(0 if finds_signs else -1, 1)
    level = np.abs(strengths)
    hottest = ((level - FULL_COLOUR_STRENGTH) / (1 - FULL_COLOUR_STRENGTH)).clip(0, 1)[..., None]
    colours = (1 - hottest) * _by_sign(strengths, HOTTEST) + hottest * _by_sign(strengths, HOTTEST.values())
    opacity = MAX_OPACITY * np.interp(level, [FAINT / 2, FULL_COLOUR_STRENGTH], [0, 1])
    outline = _outline(level)[..., None] * (not is_faint(scores, finds_signs))
    return Image.fromarray((np.dstack([colours, 255 * opacity]) * (1 - outline) + 255 * outline).astype(np.uint8))


def _outline(level: np.ndarray) -> np.ndarray:
    """A line at the level `FAINT`, around the areas that reach half of the peak. A weaker island is mostly noise."""
    distance = np.abs(level - FAINT) / np.hypot(*np.gradient(level)).clip(1e-6)  # in pixels, for a line of even width
    line = (max(level.shape) / 300 + 0.5 - distance).clip(0, 1)
    areas, _ = ndimage.label((level > FAINT) | (line > 0))
    return line * np.isin(areas, areas[level >= level.max() / 2])


def weights_layer(strengths: np.ndarray) -> Image.Image:
    """An image with one pixel per value, in colours that do not mean fake or real."""
    opacity = 255 * MAX_OPACITY * np.abs(strengths).clip(0, 1)
    return Image.fromarray(np.dstack([_by_sign(strengths, WEIGHT_COLOURS), opacity]).astype(np.uint8))


def spotlight(strengths: np.ndarray, size: tuple[int, int]) -> Image.Image:
    """A dark layer that is transparent where the strength is high, so those regions keep their own colours."""
    (colour, darkest), lit = SHADE, _smooth(strengths, size).clip(0, 1)
    return Image.fromarray(np.dstack([np.full((*lit.shape, 3), colour), 255 * darkest * (1 - lit)]).astype(np.uint8))


def _smooth(strengths: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.asarray(Image.fromarray(strengths.astype(np.float32)).resize(size, Image.Resampling.BICUBIC)).clip(-1, 1)


def _by_sign(strengths: np.ndarray, colours: Iterable[str]) -> np.ndarray:
    """The first colour's RGB where a strength is positive, and the second's elsewhere."""
    return np.where(strengths[..., None] > 0, *map(ImageColor.getrgb, colours))


def gate_curves(
    deviations: np.ndarray, curves: Mapping[str, np.ndarray], this_post: float, usual: tuple[float, float]
) -> Figure:
    """Plots each gate against deviation. Both axes span their full range, so a gate that barely moves looks flat."""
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


def histogram_preview(panel: Histograms) -> np.ndarray:
    """The first histogram's heights in [0, 1]. The square root keeps low bars visible in a small drawing."""
    heights = next(iter(panel.heights.values()))
    return (heights / (heights.max() or 1)) ** 0.5


def histograms(panel: Histograms, columns: int = 2) -> Figure:
    rows = ceil(len(panel.heights) / columns)
    figure = Figure(figsize=(1.6 + 1.8 * columns, 0.6 + 1.2 * rows), layout="constrained")
    for index, (title, heights) in enumerate(panel.heights.items(), 1):
        axes = figure.add_subplot(rows, columns, index)
        axes.stairs(heights, panel.edges, fill=True, color=ACCENTS[0])
        axes.set_title(title, size="medium")
        tidy(axes)
    figure.supxlabel(panel.x_label, color=INK, size="medium")
    figure.supylabel(panel.y_label, color=INK, size="medium")
    return figure
