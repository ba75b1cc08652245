"""Split a text into words and short phrases, and align them with the model's tokens."""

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
MAX_PHRASES = 8  # Each costs two passes through SigLIP 2.
MAX_CONTENT_WORDS = 3  # per phrase, before phrases are merged to meet `MAX_PHRASES`
JOINING_MARKS = "-‐/&"


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    score: float = 0.0  # log-odds; positive points to fake
    read: bool = True


def split_words(text: str) -> list[Word]:
    return [Word(match[0], *match.span()) for match in WORD.finditer(text)]


def token_shares(words: Sequence[Word], token_spans: Sequence[Span | None]) -> Tensor:
    """A (words, tokens) matrix that splits each token equally among the words that it overlaps."""
    spans = torch.tensor([(word.start, word.end) for word in words]).view(-1, 2)
    tokens = torch.tensor([span or (0, 0) for span in token_spans]).view(-1, 2)
    overlaps = ((tokens[:, 0] < spans[:, 1:]) & (spans[:, :1] < tokens[:, 1])).float()
    return overlaps / overlaps.sum(dim=0).clamp_min(1)


def without(text: str, words: Iterable[Word], stand_in: str = "") -> str:
    """Replace each of the `words` with `stand_in`, padded with spaces so that its neighbours do not run together."""
    for word in sorted(words, key=lambda word: word.start, reverse=True):
        text = f"{text[: word.start]} {stand_in} {text[word.end :]}"
    return text


def unread_spans(text: str, read: Container[int]) -> list[Span]:
    """The spans that the model did not read. Ignored punctuation is expected, so no span starts or ends with it."""
    unread = "".join(" " if index in read else character for index, character in enumerate(text))
    words = [
        word for word in split_words(unread) if regex.search(r"[^\p{P}\p{Sm}\p{Sk}\p{C}]", html.unescape(word.text))
    ]
    spans: list[Span] = []
    for word in words:
        if spans and not any(index in read for index in range(spans[-1][1], word.start)):
            spans[-1] = spans[-1][0], word.end
        else:
            spans.append((word.start, word.end))
    return spans


@dataclass(frozen=True)
class Phrase:
    """A few content words, with the function words that lead up to them."""

    text: str
    start: int
    end: int
    indices: tuple[int, ...]  # the indices, among all the text's words, of its words that were read
    content: tuple[int, ...]  # the subset that are content words, or all of them if none is
    score: float = 0.0  # log-odds; positive points to fake

    def to_dict(self) -> dict[str, object]:
        return {"text": self.text, "start": self.start, "end": self.end, "score": self.score}


def split_phrases(text: str, words: Sequence[Word]) -> list[Phrase]:
    function_words = FUNCTION_WORDS[language_for(" ".join(word.text for word in words if word.read))]
    content = {index for index, word in enumerate(words) if word.text.lower().replace("’", "'") not in function_words}
    runs = _runs(words, {index for index in content if _has_alphanumeric(words[index])})
    while len(runs) > MAX_PHRASES:
        first = min(range(len(runs) - 1), key=lambda index: _cost_of_joining(words, *runs[index : index + 2]))
        runs[first : first + 2] = [runs[first] + runs[first + 1]]
    spans = ((words[run[0]].start, words[run[-1]].end) for run in runs)
    return [
        Phrase(text[start:end], start, end, tuple(run), tuple([index for index in run if index in content] or run))
        for run, (start, end) in zip(runs, spans, strict=True)
    ]


def adding_up_to(total: float, phrases: Sequence[Phrase], scores: Tensor) -> Tensor:
    """Make `scores` sum to `total`. The remainder, due to word interactions, is split equally among content words."""
    content, shared = [index for phrase in phrases for index in phrase.content], scores.clone()
    shared[content] += (total - scores.sum()) / max(len(content), 1)
    return shared


def scored(phrases: Sequence[Phrase], words: Sequence[Word], scores: Tensor) -> tuple[list[Phrase], list[Word]]:
    """Attach scores. A function word only reflects its context, so its score moves to its phrase's content words."""
    values = scores.tolist()
    for phrase in phrases:
        recipients = [index for index in phrase.content if _has_alphanumeric(words[index])] or phrase.content
        for index in set(phrase.indices) - set(phrase.content):
            for recipient in recipients:
                values[recipient] += values[index] / len(recipients)
            values[index] = 0.0
    return (
        [replace(phrase, score=sum(values[index] for index in phrase.indices)) for phrase in phrases],
        [replace(word, score=score) for word, score in zip(words, values, strict=True)],
    )


def _runs(words: Sequence[Word], content: set[int]) -> list[list[int]]:
    """Group the indices of the read words into phrases. A last run without `content` words joins the one before."""
    runs: list[list[int]] = [[]]
    for index in (index for index, word in enumerate(words) if word.read):
        if (count := len(content.intersection(runs[-1]))) and _has_alphanumeric(words[index]):
            spaced = words[index].start > words[index - 1].end
            if _is_break(words[index - 1]) or (spaced and (index not in content or count >= MAX_CONTENT_WORDS)):
                runs.append([])
        runs[-1].append(index)
    if len(runs) > 1 and not content.intersection(runs[-1]):
        runs[-2:] = [runs[-2] + runs[-1]]
    return [run for run in runs if run]


def _cost_of_joining(words: Sequence[Word], first: list[int], second: list[int]) -> int:
    return (len(first) + len(second)) * (2 if _is_break(words[second[0] - 1]) else 1)


def _has_alphanumeric(word: Word) -> bool:
    return bool(regex.search(r"[\p{L}\p{N}]", word.text))


def _is_break(word: Word) -> bool:
    """Whether this separates phrases: punctuation, or something unread such as a link or a mention."""
    return not (word.read and _has_alphanumeric(word)) and word.text not in JOINING_MARKS
