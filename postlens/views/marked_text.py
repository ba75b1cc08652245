"""A post's text, cut into the stretches that a page marks alike."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from postlens.explain.explanation import Explanation
from postlens.plots.heatmaps import word_strength


class Stretch(NamedTuple):
    text: str
    score: float | None = None  # if it is coloured
    unread: bool = False

    @property
    def strength(self) -> float:
        return word_strength(self.score or 0)


def by_phrase(explanation: Explanation) -> Iterator[tuple[int | None, list[Stretch]]]:
    """Each phrase by its number, and what lies between them. Together they are the text as typed."""
    text = explanation.post.text
    phrases: list[int | None] = [None] * len(text)
    marks: list[tuple[float | None, bool]] = [(None, False)] * len(text)
    for number, phrase in enumerate(explanation.phrases):
        phrases[phrase.start : phrase.end] = [number] * len(phrase.text)
    # A phrase that was left out whole is coloured whole: how its words share the score is far less sure.
    words = (explanation.words[place] for phrase in explanation.phrases for place in phrase.content)
    for each in explanation.phrases if explanation.by_omission else words:
        marks[each.start : each.end] = [(each.score, False)] * len(each.text)
    for start, end in explanation.unread:
        marks[start:end] = [(None, True)] * (end - start)
    for phrase_number, places in groupby(range(len(text)), phrases.__getitem__):
        runs = groupby(places, marks.__getitem__)
        yield phrase_number, [Stretch("".join(text[place] for place in run), *mark) for mark, run in runs]
