"""Preparing a text for claim matching: cleaning it, splitting it into passages, and extracting full-text terms."""

import html
import unicodedata

import regex

from postlens.encoders.preprocessing import EMOJI, LINK, RETWEET

STEM_LENGTH = 5  # Truncating words to this length serves as a stemmer for any language.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
WORD = regex.compile(rf"[{UNSPACED}]+|(?![\p{{M}}])(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}\p{{N}}])+")
PASSAGE_BYTES = 450  # UTF-8 bytes compare more fairly across scripts than letters; a tweet with its byline fits


def plain(text: str) -> str:
    """Remove links and emoji. Hashtags and handles are spelt out, since they often name what a claim is about."""
    text = regex.sub(rf"{LINK}|{RETWEET}|\(@\w+\)|{EMOJI}|\p{{Surrogate}}", " ", html.unescape(text))
    text = regex.sub(r"[#@](\w+)", lambda tag: " " + regex.sub(r"(?<=\p{Ll})(?=[\p{Lu}\d])|_", " ", tag[1]), text)
    return " ".join(unicodedata.normalize("NFKC", text).split())


def passages(text: str) -> list[str]:
    """Return a short text whole, and a long one as overlapping sentence pairs, so that a claim is not diluted."""
    if len((text := plain(text)).encode()) <= PASSAGE_BYTES:
        return [text] if regex.search(r"\p{L}", text) else []
    sentences = regex.findall(r"\S.{20,220}?(?:[.!?](?=\s)|。|$)|\S.{0,220}(?=\s|$)|\S.{0,100}", text)
    return list(dict.fromkeys(" ".join(sentences[start : start + 2]) for start in range(max(len(sentences) - 1, 1))))


def terms(text: str) -> dict[str, str]:
    """Map each search term to a word that it came from. Scripts without spaces give character bigrams."""
    found = dict[str, str]()
    for word in WORD.findall(text):
        if regex.match(f"[{UNSPACED}]", word):
            found |= {pair: pair for pair in regex.findall("..", word, overlapped=True)}
        else:
            found[folded(word)[:STEM_LENGTH]] = word
    return found


def plural_variants(found: dict[str, str]) -> dict[str, str]:
    """Return the plural or singular ("cars" for "car") of each term that is too short for stemming to drop its "s"."""
    short = (
        term for term, word in found.items() if 3 <= len(word) <= STEM_LENGTH and term.isascii() and term.isalpha()
    )
    others = (term.removesuffix("s") if term.endswith("s") else f"{term}s" for term in short)
    return {other: other.removesuffix("s") for other in others if 3 <= len(other) <= STEM_LENGTH}


def folded(word: str) -> str:
    """Lower-case a word and strip its accents."""
    return regex.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold()))
