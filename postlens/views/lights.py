"""The second picture of an explanation: the photo, lit where a word looks or where a phrase fits."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from postlens.encoders.preprocessing import Span
from postlens.explain.explanation import Explanation
from postlens.explain.fit_map import FOUND_FROM
from postlens.plots.heatmaps import fit_strengths, looking_strengths, spotlight
from postlens.views.rendering import OVERLAY_SIZE, data_uri

MOST_OF_THE_PHOTO = 0.65
LONGEST_QUOTE = 60


class Light(NamedTuple):
    layer: str
    line: str
    found: bool = True


class Lights(NamedTuple):
    spans: list[Span]  # what can be clicked in the text
    each: list[Light]
    first: Light  # before any click
    chosen: int | None = None  # the place of that among the others


def attention_lights(explanation: Explanation) -> Lights | None:
    """It starts with the word that is surest to find something."""
    internals = explanation.internals
    if not (places := [place for place, attends in enumerate(internals.attending) if attends]):
        return None
    words, maps = [explanation.words[place] for place in places], internals.attention[-1].weights[places]
    found = [internals.has_map[place] for place in places]
    each = [
        _light(looking_strengths(weights.numpy()), f"Attention: where {_quoted(word.text)} looks")
        if has_map
        else _light(np.zeros(weights.shape), f"Attention: {_quoted(word.text)} finds nothing")
        for word, weights, has_map in zip(words, maps, found, strict=True)
    ]
    spans, chosen = [(word.start, word.end) for word in words], int(maps.flatten(1).sum(dim=1).argmax())
    if not any(found):
        return Lights(spans, each, each[0]._replace(line="Attention: no word finds anything"))
    return Lights(spans, each, each[chosen], chosen)


def fit_lights(explanation: Explanation) -> Lights | None:
    if not ((fit := explanation.fit) and fit.legible):
        return None
    each = [
        _fit_light(_quoted(phrase.text), scores)
        for phrase, scores in zip(explanation.phrases, fit.phrases, strict=True)
    ]
    spans = [(phrase.start, phrase.end) for phrase in explanation.phrases]
    return Lights(spans, each, _fit_light("the text", fit.regions, broad=True))


def _fit_light(subject: str, scores: Tensor, broad: bool = False) -> Light:
    strengths = fit_strengths(scores.numpy(), broad) * bool(scores.max() >= FOUND_FROM)
    line = f"Lit: resembles {subject}"
    if not strengths.any():
        line = f"Nothing resembles {subject}"
    elif strengths.mean() > MOST_OF_THE_PHOTO:
        line = f"All resembles {subject}"
    return _light(strengths, line)


def _light(strengths: np.ndarray, line: str) -> Light:
    return Light(data_uri(spotlight(strengths, OVERLAY_SIZE)), line, bool(strengths.any()))


def _quoted(text: str) -> str:
    return f"“{text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + '…'}”"
