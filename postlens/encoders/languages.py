"""Which language a text is in, by its two-letter code."""

import threading
from collections.abc import Collection
from typing import Any

import numpy as np
from cachetools import cached
from py3langid.langid import MODEL_FILE, LanguageIdentifier

MAX_LOG_ODDS = 2.75  # Up to here a language is still plausible: a few words are often too few to tell.


def likeliest_language(text: str, among: Collection[str] | None = None) -> str:
    return next(name for name, _ in identifier().rank(text) if among is None or name in among)


def plausible_languages(text: str, among: Collection[str]) -> list[str]:
    """The likeliest of those given, and those that come close to it."""
    ranked = [(name, chance) for name, chance in identifier().rank(text) if name in among]
    return [name for name, chance in ranked if chance * np.exp(MAX_LOG_ODDS) >= ranked[0][1]]


def language_log_odds(text: str, languages: Collection[str]) -> float:
    """Of the likeliest language against the likeliest of those given: zero if it is one of them."""
    ranked = identifier().rank(text)
    known = max((chance for name, chance in ranked if name in languages), default=ranked[0][1])
    return float(np.log(ranked[0][1] / max(known, 1e-30)))


@cached({}, condition=threading.Condition())
def identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
