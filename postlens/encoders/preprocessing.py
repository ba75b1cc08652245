"""Preprocessing shared by training and serving. Cleaning tracks each character's position in the original text."""

import html
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import regex
from pydantic import Field

from postlens.settings import Settings

Span = tuple[int, int]

ENTITY = r"&(?:amp;)*(?:[a-zA-Z]{2,10}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});"
# Links end at the first character that is not ASCII, since Chinese puts no space after one.
LINK = r"(?i:https?://|(?<![a-z0-9])www\.|pic\.twitter\.com/)[!-~]*…?"
RETWEET = r"\b(?:RT|MT)(?=:?\s*@)(?::)?"
# A mention in Chinese needs a colon or a space to show where it ends.
MENTION = r"(?<![A-Za-z0-9])@(?:[\w-]{1,30}[:：]|[A-Za-z0-9_]+|[\w-]{1,30}(?=[\s@]|$))"
EMOJI = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X"


class Cleaned(NamedTuple):
    text: str
    origins: list[Span]  # for each character, the span of the original text that it came from

    def replace(self, pattern: str, replacement: str | Callable[[str], str]) -> "Cleaned":
        pieces, origins, done = [], [], 0
        for match in regex.finditer(pattern, self.text):
            start, end = match.span()
            new = replacement if isinstance(replacement, str) else replacement(match[0])
            pieces += [self.text[done:start], new]
            origins += self.origins[done:start] + [self.typed_span(start, end)] * len(new)
            done = end
        return Cleaned("".join(pieces) + self.text[done:], origins + self.origins[done:])

    def typed_span(self, start: int, end: int) -> Span:
        return self.origins[start][0], self.origins[end - 1][1]

    def token_span(self, start: int, end: int) -> Span | None:
        """A token's span in the original text, without any leading space, which may stand for a whole removed link."""
        start = end - len(self.text[start:end].lstrip())
        return self.typed_span(start, end) if start < end else None


class Preprocessing(Settings):
    max_tokens: int = Field(default=256, ge=3, le=512)
    image_size: int = Field(default=224, ge=32)
    image_detail: int | None = Field(default=None, ge=16)  # shrink to this side length first, as a repost would
    lowercase: bool = False
    letters_only: bool = False
    plain_words: bool = False  # letters and digits, with hashtags spelt out
    drop_stop_words: bool = False

    def clean(self, text: str) -> Cleaned:
        cleaned = Cleaned(text, [(index, index + 1) for index in range(len(text))])
        cleaned = cleaned.replace(ENTITY, lambda entity: html.unescape(regex.sub("^&(amp;)+(?=.)", "&", entity)))
        for pattern in LINK, RETWEET, MENTION, r"\p{Surrogate}":
            cleaned = cleaned.replace(pattern, " ")
        cleaned = cleaned.replace(r"\P{M}\p{M}+", lambda letter: unicodedata.normalize("NFC", letter))
        # BERT would read a word with an emoji stuck to it as one unknown token.
        cleaned = cleaned.replace(EMOJI, lambda emoji: f" {emoji} ")
        if self.plain_words:
            cleaned = cleaned.replace(r"#\w+", lambda tag: regex.sub(r"(?<=\p{Ll})(?=\p{Lu})|_", " ", tag))
            cleaned = cleaned.replace(r"[^\p{L}\p{M}\p{N}\s'’]|\p{Variation_Selector}", " ")
        if self.lowercase:
            cleaned = cleaned.replace(r"[\p{Lu}\p{Lt}]", str.lower)
        if self.drop_stop_words:
            cleaned = cleaned.replace(stop_word_pattern(), "")
        if self.letters_only:
            cleaned = cleaned.replace(r"[^\p{L}\p{M}\s]+|\p{Variation_Selector}", "")
        return cleaned.replace(r"\s+", " ").replace(r"^ | $", "")


@cache
def stop_word_pattern() -> str:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return rf"(?i)\b(?:{'|'.join(sorted(ENGLISH_STOP_WORDS))})\b"
