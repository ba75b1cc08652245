"""Comparing the names and numbers of a claim and a post, to which sentence vectors are nearly blind."""

import regex

from postlens.factchecks import models
from postlens.factchecks.words import WORD, folded, plain

# How a fact-checker opens a claim on a picture. No post repeats it.
OPENING = regex.compile(
    r"(?i)^(?:(?:an?|the|this|these|recent|viral|shared) )*(?:photo(?:graph)?|image|picture|video)s?"
    r"(?: (?:purportedly|allegedly))? (?:shows?|showing|depicts?|(?:is |are )?(?:of|from))\b"
)
BYLINE = regex.compile(r"— [^—]{1,80} \p{Lu}\p{Ll}+ \d\d?, \d{4}$")  # under an embedded tweet
NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
STEM = 4  # letters


def statement(claim: str) -> str:
    """What a post would say of it: "an electric car cemetery" for "The image shows an electric car cemetery"."""
    return OPENING.sub("", plain(claim)).strip() or plain(claim)


def without_byline(post: str) -> str:
    return BYLINE.sub("", post)


def conflicts(claim: str, post: str) -> bool:
    """Whether each has a name, or each has a number, that the other lacks. One more or less is no conflict."""
    claim, post = statement(claim), without_byline(post)
    numbers = [{regex.sub("[.,]", "", each) for each in NUMBER.findall(text)} for text in (claim, post)]
    has_other_names = _has_own_name(claim, post) and _has_own_name(post, claim)
    return has_other_names or bool(numbers[0] - numbers[1] and numbers[1] - numbers[0])


def _has_own_name(text: str, other: str) -> bool:
    theirs = WORD.findall(other)
    return any(not any(_is_same(name, word) for word in theirs) for name in _names(text))


def _names(text: str) -> list[str]:
    """Capitals show them. At the start of a sentence, or where all words or none have one, the vocabulary does."""
    words = list(regex.finditer(r"\p{L}{2,}", text))
    capitals_tell = sum(word[0][0].isupper() for word in words) < 0.7 * len(words)

    def is_name(word: regex.Match[str]) -> bool:
        usually_capital = models.is_usually_capitalised(word[0])
        if not word[0][0].isupper():
            return bool(usually_capital)
        opens_sentence = regex.search(r"(?:^|[.!?:])\W*$", text[: word.start()])
        return usually_capital is not False or (capitals_tell and not opens_sentence and not word[0].isupper())

    return [word[0] for word in words if is_name(word)]


def _is_same(first: str, second: str) -> bool:
    """But for an ending: "Kenya" and "Kenyan" are, "Austria" and "Australia" are not."""
    shorter, longer = sorted(map(folded, (first, second)), key=len)
    shared = next((index for index, letter in enumerate(shorter) if letter != longer[index]), len(shorter))
    is_inflected = shared >= max(STEM, len(shorter) - 1) and len(longer) - shared <= 3
    return is_inflected or longer in (shorter, f"{shorter}s")
