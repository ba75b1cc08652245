"""The words of a text as typed, and the model's tokens that belong to each."""

import html
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

import regex
import torch
from torch import Tensor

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
