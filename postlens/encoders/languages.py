"""Language identification, by two-letter code, and each language's function words."""

import threading
from collections.abc import Collection
from typing import Any

import numpy as np
from cachetools import cached
from py3langid.langid import MODEL_FILE, LanguageIdentifier

MAX_LOG_ODDS = 2.75  # A language within these log-odds of the likeliest is plausible, as short texts are ambiguous.


def likeliest_language(text: str, among: Collection[str] | None = None) -> str:
    return next(name for name, _ in identifier().rank(text) if among is None or name in among)


def plausible_languages(text: str, among: Collection[str]) -> list[str]:
    """The likeliest language in `among`, and any others there within `MAX_LOG_ODDS` of it."""
    ranked = [(name, probability) for name, probability in identifier().rank(text) if name in among]
    return [name for name, probability in ranked if probability * np.exp(MAX_LOG_ODDS) >= ranked[0][1]]


def language_log_odds(text: str, languages: Collection[str]) -> float:
    """The log-odds of the likeliest language overall against the likeliest in `languages`: 0 if it is the same."""
    ranked = identifier().rank(text)
    known = max((probability for name, probability in ranked if name in languages), default=ranked[0][1])
    return float(np.log(ranked[0][1] / max(known, 1e-30)))


@cached({}, condition=threading.Condition())
def identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


# Function words carry grammar and make no claim. Negations change a claim, so they are left out.
_FUNCTION_WORD_LISTS = {
    "en": "a an the this that these those of in on at to for from by with as into onto over about beside near via "
    "after before during through out up down off and or but so than then if when while which who is are was were be "
    "been being am has have had do does did will would can could it its it's he she they we you i me him them his her "
    "their our your my there",
    "es": "el la los las un una unos unas este esta estos estas de del al a en con por para sobre y o pero que como "
    "es son fue está están ha han se su sus lo le les me mi",
    "fr": "le la les un une des du de au aux à en dans sur sous avec par pour et ou mais que qui est sont a ont été "
    "ce cet cette ces se son sa ses leur il elle ils on nous vous je",
    "de": "der die das den dem des ein eine einer einem einen eines in im an am auf aus bei mit nach von vom zu zum "
    "zur für über und oder aber dass ist sind war hat haben wird werden es er sie wir ich sich sein ihr",
    "pt": "o a os as um uma uns umas de do da dos das em no na nos nas ao à com por para sobre e ou mas que como é "
    "são foi está estão se seu sua este esta",
    "it": "il lo la i gli le un uno una di del della dei delle a al alla in nel nella su sul con da per e o ma che "
    "è sono ha hanno si suo sua questo questa",
    "zh": "的 了 是 和 与 着 吗 吧 呢 啊 呀 也 把 这 那",
}
FUNCTION_WORDS = {language: frozenset(words.split()) for language, words in _FUNCTION_WORD_LISTS.items()}
# A neutral placeholder word in each language, which replaces a word that is removed.
PLACEHOLDER_WORDS = {"en": "thing", "es": "cosa", "fr": "chose", "de": "Ding", "pt": "coisa", "it": "cosa", "zh": "某"}


def language_for(text: str) -> str:
    """The language whose function words apply (one's article is another's noun). English wins if it is plausible."""
    plausible = plausible_languages(text.lower(), FUNCTION_WORDS)
    return "en" if "en" in plausible else plausible[0]
