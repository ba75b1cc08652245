"""A text in phrases: each a few words that claim something, with the small words that lead up to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import regex
from torch import Tensor

from postlens.encoders.function_words import FUNCTION_WORDS, language_for
from postlens.explain.words import Word

MAX_PHRASES = 8  # Each costs two passes through SigLIP 2.
MAX_CONTENT_WORDS = 3
JOINING_MARKS = "-‐/&"


@dataclass(frozen=True)
class Phrase:
    text: str
    start: int
    end: int
    places: tuple[int, ...]  # of its words that were read, among all the text's words
    content: tuple[int, ...]  # those of them that are no function words
    score: float = 0.0  # log-odds; positive points to fake

    def to_dict(self) -> dict[str, object]:
        return {"text": self.text, "start": self.start, "end": self.end, "score": self.score}


def split_phrases(text: str, words: Sequence[Word]) -> list[Phrase]:
    small = FUNCTION_WORDS[language_for(" ".join(word.text for word in words if word.read))]
    content = {place for place, word in enumerate(words) if word.text.lower().replace("’", "'") not in small}
    runs = _runs(words, {place for place in content if _is_wordy(words[place])})
    while len(runs) > MAX_PHRASES:
        first = min(range(len(runs) - 1), key=lambda each: _cost_of_joining(words, *runs[each : each + 2]))
        runs[first : first + 2] = [runs[first] + runs[first + 1]]
    spans = ((words[run[0]].start, words[run[-1]].end) for run in runs)
    return [
        Phrase(text[start:end], start, end, tuple(run), tuple([place for place in run if place in content] or run))
        for run, (start, end) in zip(runs, spans, strict=True)
    ]


def adding_up_to(total: float, phrases: Sequence[Phrase], scores: Tensor) -> Tensor:
    """Words also act together. The part of the `total` that none has by itself goes to the content words equally."""
    content, shared = [place for phrase in phrases for place in phrase.content], scores.clone()
    shared[content] += (total - scores.sum()) / max(len(content), 1)
    return shared


def scored(phrases: Sequence[Phrase], words: Sequence[Word], scores: Tensor) -> tuple[list[Phrase], list[Word]]:
    """A function word has only soaked up its neighbours' meaning, so its score goes to them. No sum changes."""
    each = scores.tolist()
    for phrase in phrases:
        heirs = [place for place in phrase.content if _is_wordy(words[place])] or phrase.content
        for place in set(phrase.places) - set(phrase.content):
            for heir in heirs:
                each[heir] += each[place] / len(heirs)
            each[place] = 0.0
    return (
        [replace(phrase, score=sum(each[place] for place in phrase.places)) for phrase in phrases],
        [replace(word, score=score) for word, score in zip(words, each, strict=True)],
    )


def _runs(words: Sequence[Word], claiming: set[int]) -> list[list[int]]:
    """The places of the words that were read. What claims nothing at the end joins the last run."""
    runs: list[list[int]] = [[]]
    for place in (place for place, word in enumerate(words) if word.read):
        if (claims := len(claiming.intersection(runs[-1]))) and _is_wordy(words[place]):
            spaced = words[place].start > words[place - 1].end
            if _is_pause(words[place - 1]) or (spaced and (place not in claiming or claims >= MAX_CONTENT_WORDS)):
                runs.append([])
        runs[-1].append(place)
    if len(runs) > 1 and not claiming.intersection(runs[-1]):
        runs[-2:] = [runs[-2] + runs[-1]]
    return [run for run in runs if run]


def _cost_of_joining(words: Sequence[Word], first: list[int], second: list[int]) -> int:
    return (len(first) + len(second)) * (2 if _is_pause(words[second[0] - 1]) else 1)


def _is_wordy(word: Word) -> bool:
    return bool(regex.search(r"[\p{L}\p{N}]", word.text))


def _is_pause(word: Word) -> bool:
    """A link or a mention also parts what stands around it."""
    return not (word.read and _is_wordy(word)) and word.text not in JOINING_MARKS
