"""A text in words and phrases, and the model's tokens that belong to each.

The words of a text as typed, and the model's tokens that belong to each.

A text in phrases: each a few words that claim something, with the small words that lead up to them.
"""

import html
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace

import regex
import torch
from torch import Tensor

from postlens.encoders.languages import FUNCTION_WORDS, language_for
from postlens.encoders.preprocessing import ENTITY, LINK, MENTION, Span

# In scripts without spaces, each character is a word.
LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Extended_Pictographic}]]"
WORD = regex.compile(
    rf"{LINK}|{MENTION}|{ENTITY}|#?{LETTER}+(?:(?:['’]|(?<=\d)[.,:](?=\d)){LETTER}+)*|(?!\s)\X", regex.V1
)


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    score: float = 0.0  # log-odds; positive points to fake
    read: bool = True


def split_words(text: str) -> list[Word]:
    return [Word(match[0], *match.span()) for match in WORD.finditer(text)]


def token_shares(words: Sequence[Word], tokens_at: Sequence[Span | None]) -> Tensor:
    """(words, tokens): the share of each token that falls to each word."""
    spans = torch.tensor([(word.start, word.end) for word in words]).view(-1, 2)
    tokens = torch.tensor([span or (0, 0) for span in tokens_at]).view(-1, 2)
    overlaps = ((tokens[:, 0] < spans[:, 1:]) & (spans[:, :1] < tokens[:, 1])).float()
    return overlaps / overlaps.sum(dim=0).clamp_min(1)


def without(text: str, words: Iterable[Word], stand_in: str = "") -> str:
    """Spaces go in each word's place, so that its neighbours do not run together."""
    for word in sorted(words, key=lambda word: word.start, reverse=True):
        text = f"{text[: word.start]} {stand_in} {text[word.end :]}"
    return text


def unread_spans(text: str, read: Container[int]) -> list[Span]:
    """What the model lost of the text. That it ignores a comma is no news, so no span starts or ends with one."""
    lost = "".join(" " if place in read else character for place, character in enumerate(text))
    words = [word for word in split_words(lost) if regex.search(r"[^\p{P}\p{Sm}\p{Sk}\p{C}]", html.unescape(word.text))]
    spans: list[Span] = []
    for word in words:
        if spans and not any(place in read for place in range(spans[-1][1], word.start)):
            spans[-1] = spans[-1][0], word.end
        else:
            spans.append((word.start, word.end))
    return spans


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
