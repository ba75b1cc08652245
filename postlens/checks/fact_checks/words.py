"""A text as it is matched against claims: cleaned, cut into passages, and as terms for the full-text index."""

import html
import unicodedata

import regex

from postlens.encoders.preprocessing import EMOJI, LINK, RETWEET

STEM = 5  # letters, which serves as a stemmer for any language
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
WORD = regex.compile(rf"[{UNSPACED}]+|(?![\p{{M}}])(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}\p{{N}}])+")
PASSAGE_BYTES = 450  # in UTF-8, which evens out the scripts; a tweet with its byline fits


def plain(text: str) -> str:
    """Without links and emoji. Hashtags and handles are spelt out, since they often name what a claim is about."""
    text = regex.sub(rf"{LINK}|{RETWEET}|\(@\w+\)|{EMOJI}|\p{{Surrogate}}", " ", html.unescape(text))
    text = regex.sub(r"[#@](\w+)", lambda tag: " " + regex.sub(r"(?<=\p{Ll})(?=[\p{Lu}\d])|_", " ", tag[1]), text)
    return " ".join(unicodedata.normalize("NFKC", text).split())


def passages(text: str) -> list[str]:
    """A short text whole. In a long one a claim would drown, so it comes in overlapping pairs of sentences."""
    if len((text := plain(text)).encode()) <= PASSAGE_BYTES:
        return [text] if regex.search(r"\p{L}", text) else []
    sentences = regex.findall(r"\S.{20,220}?(?:[.!?](?=\s)|。|$)|\S.{0,220}(?=\s|$)|\S.{0,100}", text)
    return list(dict.fromkeys(" ".join(sentences[start : start + 2]) for start in range(max(len(sentences) - 1, 1))))


def terms(text: str) -> dict[str, str]:
    """Each with a word that gave it. A script without spaces gives each pair of letters."""
    found = dict[str, str]()
    for word in WORD.findall(text):
        if regex.match(f"[{UNSPACED}]", word):
            found |= {pair: pair for pair in regex.findall("..", word, overlapped=True)}
        else:
            found[folded(word)[:STEM]] = word
    return found


def plural_variants(found: dict[str, str]) -> dict[str, str]:
    """For each of the `terms` that is too short to lose its ending, its plural or singular: "cars" for "car"."""
    short = (term for term, word in found.items() if 3 <= len(word) <= STEM and term.isascii() and term.isalpha())
    others = (term.removesuffix("s") if term.endswith("s") else f"{term}s" for term in short)
    return {other: other.removesuffix("s") for other in others if 3 <= len(other) <= STEM}


def folded(word: str) -> str:
    """In lower case, and without accents."""
    return regex.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold()))
