"""The types through which a model exposes its internals. The page draws these, and needs no model-specific code."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from torch import Tensor


class Signal(NamedTuple):
    """How pages and plots describe a number that a model reports.

    Attributes:
        title: Its name on the page.
        meaning: One sentence on what it measures.
        scale: Its minimum and maximum possible values. With one, it is shown as a meter under the heatmap.
        sign: The sentence shown when it exceeds the 90th percentile of real posts. A model with any such signal is
            said to find signs of a fake, and the page shows only what raises its score.
        module: The part of the network that computes it, which the meter names.
    """

    title: str
    meaning: str = ""
    scale: tuple[float, float] | None = None
    sign: str = ""
    module: str = ""


GATE_SIGNALS = {
    "deviation": Signal("Deviation", "How far text and photo disagree.", (0, 2), module="SDC"),
    "gate_text": Signal("Text gate", "How much of the text is let through.", (0, 1), module="SDC"),
    "gate_image": Signal("Image gate", "How much of the photo is let through.", (0, 1), module="SDC"),
}


class Attention(NamedTuple):
    """An attention map from words to image regions.

    Attributes:
        name: Its name on the page.
        meaning: One sentence on how to read it.
        weights: (batch, words, regions), where the words are those of the model's `attended_words`.
        signed: Whether a weight can be below zero.
        found: (batch, words): whether each word matches anything in the photo, if the model can tell.
    """

    name: str
    meaning: str
    weights: Tensor
    signed: bool = False
    found: Tensor | None = None


class FixedInput(NamedTuple):
    """A network input other than words and regions, which gets its own share of the attribution.

    Attributes:
        name: Its key among the attribution shares.
        feature: The key under which the network reads it.
        value: Its value for this post, with a batch axis.
        neutral: Its baseline: the value that replaces it when it is left out.
        by_region: Whether it is (batch, regions), so that its attribution also shows on the heatmap.
        note: A sentence about it, shown under the attribution shares.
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
        edges: The bin edges, which all the histograms share.
        heights: The bar heights of each histogram, keyed by its title.
    """

    title: str
    reading: str
    x_label: str
    y_label: str
    edges: np.ndarray
    heights: Mapping[str, np.ndarray]
