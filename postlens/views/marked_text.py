"""A post's text, cut into the stretches that a page marks alike."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from postlens.encoders.preprocessing import Span
from postlens.explain.explanation import Explanation
from postlens.explain.phrases import Phrase
from postlens.explain.words import Word
from postlens.plots.heatmaps import word_strength

LEAST_SIGN = 0.05  # log-odds


class Stretch(NamedTuple):
    text: str
    score: float | None = None  # if it is coloured
    strength: float = 0  # of that colour
    unread: bool = False


def marked_parts(explanation: Explanation, spans: Sequence[Span]) -> Iterator[tuple[int | None, list[Stretch]]]:
    """Each of the `spans` by its number, and what lies between them. Together they are the text as typed."""
    text = explanation.post.text
    numbers: list[int | None] = [None] * len(text)
    marks: list[tuple[float | None, float, bool]] = [(None, 0, False)] * len(text)
    for number, (start, end) in enumerate(spans):
        numbers[start:end] = [number] * (end - start)
    for each in _coloured(explanation):
        mark = each.score * explanation.shown_scale, word_strength(each.score * explanation.colour_scale), False
        marks[each.start : each.end] = [mark] * len(each.text)
    for start, end in explanation.unread:
        marks[start:end] = [(None, 0, True)] * (end - start)
    for span_number, places in groupby(range(len(text)), numbers.__getitem__):
        runs = groupby(places, marks.__getitem__)
        yield span_number, [Stretch("".join(text[place] for place in run), *mark) for mark, run in runs]


def _coloured(explanation: Explanation) -> Sequence[Word | Phrase]:
    words = [explanation.words[place] for phrase in explanation.phrases for place in phrase.content]
    if explanation.prediction.signs is not None:  # No word may point to fake in a text that does not.
        return [word for word in words if word.score >= LEAST_SIGN and explanation.shares["text"] > 0]
    # A phrase that was left out whole is coloured whole: how its words share the score is far less sure.
    return explanation.phrases if explanation.by_omission else words
