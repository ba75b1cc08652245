"""What a block holds for a post, drawn `small` for the diagram or whole for the block's panel."""

from math import isqrt
from typing import Any

import numpy as np
from markupsafe import Markup
from PIL import Image

from postlens.detectors.diagrams.block import Matrix, Picture, Regions, Sentence, Trace
from postlens.detectors.readouts import Attention, Histograms
from postlens.plots.heatmaps import FAINT, attention_strengths, weights_layer
from postlens.plots.internals import histograms
from postlens.plots.style import inline_svg
from postlens.views.attention import Piece, attention
from postlens.views.rendering import data_uri, render

PIXELS_A_CELL = 8  # so that the file's compression does not blur the cells
SHOWN_HISTOGRAMS = 2
NOTHING_FOUND = Sentence("No word finds anything in this photo.", "Their attention goes to “nothing here”.")


def picture_html(picture: Picture, trace: Trace, small: bool = False) -> Markup:
    if isinstance(picture, Attention):
        weights, words = picture.weights[0].cpu(), [word for word, _ in trace.model.attended_words(trace.post.text)]
        found = [True] * len(words) if picture.found is None else picture.found[0].tolist()
        if not words:
            return picture_html(Sentence("No content word", "So there is no map to show."), trace, small)
        picture = picture._replace(weights=weights.unflatten(1, (isqrt(weights.shape[1]), -1)), found=None)
        if not small:
            pieces = [Piece(" ", word, bool(word) and each) for word, each in zip(words, found, strict=True)]
            return attention(trace.post.photo, pieces, [picture]) or picture_html(NOTHING_FOUND, trace)
    kind, drawn = type(picture).__name__, _drawn(picture, small)
    return render("picture", kind=kind, picture=picture, drawn=drawn, small=small, photo=trace.post.photo)


def few_histograms(panel: Histograms, columns: int) -> Markup:
    few = dict(list(panel.heights.items())[:SHOWN_HISTOGRAMS])
    return Markup(inline_svg(histograms(panel._replace(heights=few), columns)))


def _drawn(picture: Picture, small: bool) -> Any:
    """What a template cannot make of it by itself."""
    match picture:
        case Attention(weights=weights, signed=signed):
            return _weights(attention_strengths(weights.numpy(), signed).reshape(len(weights), -1))
        case Matrix(strengths=strengths):
            return _weights(strengths.cpu().numpy())
        case Regions(colours=colours) if colours is not None:
            return _cells(Image.fromarray((255 * colours.numpy()).astype(np.uint8)))
        case Histograms() if small:
            heights = next(iter(picture.heights.values()))
            return (heights / (heights.max() or 1)) ** 0.5
        case Histograms():
            return few_histograms(picture, columns=2)
    return None


def _weights(strengths: np.ndarray) -> dict[str, Any]:
    return {"cells": _cells(weights_layer(strengths)), "even": np.abs(strengths).max() < FAINT}


def _cells(image: Image.Image) -> str:
    return data_uri(image.resize([PIXELS_A_CELL * side for side in image.size], Image.Resampling.NEAREST))
