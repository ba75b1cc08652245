"""The forms in which a model shows what goes on inside it. Pages draw these, and know no model by name."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from torch import Tensor


class Signal(NamedTuple):
    """How pages and plots speak of a number that a model reports.

    Attributes:
        title: Its name on the page.
        meaning: One sentence on what it measures.
        scale: Its least and its largest possible value.
        sign: What a page says when it is higher than in nine true posts of ten. A model with any such signal is said
            to find signs of a fake, and its pages show only what raises its score.
    """

    title: str
    meaning: str = ""
    scale: tuple[float, float] | None = None
    sign: str = ""


GATE_SIGNALS = {
    "deviation": Signal("Deviation", "How far apart the model puts the text and the image.", (0, 2)),
    "gate_text": Signal("Text gate", "How much of the text the model lets through.", (0, 1)),
    "gate_image": Signal("Image gate", "How much of the image the model lets through.", (0, 1)),
}


class Attention(NamedTuple):
    """A map from words to regions.

    Attributes:
        name: Its name on the page.
        meaning: One sentence on how to read it.
        weights: (batch, words, regions), where the words are those of the model's `attended_words`.
        signed: Whether a weight can be below zero.
        found: (batch, words): whether each finds anything in the photo, if the model can tell.
    """

    name: str
    meaning: str
    weights: Tensor
    signed: bool = False
    found: Tensor | None = None


class FixedInput(NamedTuple):
    """An input beside the words and the regions, which gets a share of its own.

    Attributes:
        name: Its key among the shares.
        feature: The key under which the network reads it.
        value: The post's own, with a batch axis.
        neutral: What stands in for it when it is left out.
        by_region: Whether it is (batch, regions), so that its part in the answer also shows on the heatmap.
        note: A sentence on it, to stand under the shares.
    """

    name: str
    feature: str
    value: Tensor
    neutral: Tensor
    by_region: bool = False
    note: str = ""


class Histograms(NamedTuple):
    """A panel of small histograms.

    Attributes:
        title: The panel's heading.
        reading: A sentence or two on how to read it.
        x_label: What the bins hold.
        y_label: What their heights are.
        edges: Of the bins, which all the histograms share.
        heights: Each histogram's, by its title.
    """

    title: str
    reading: str
    x_label: str
    y_label: str
    edges: np.ndarray
    heights: Mapping[str, np.ndarray]
