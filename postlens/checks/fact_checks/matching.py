"""Which fact checks are about a post.

Comparing the names and numbers of a claim and a post, to which sentence vectors are nearly blind.

Which fact checks are about a post. Ranking them is easy; the work is to stay silent when none is.
"""

from collections.abc import Iterator, Sequence
from math import log, log1p
from typing import NamedTuple

import numpy as np
import regex
import torch

from postlens.checks.fact_checks import models
from postlens.checks.fact_checks.archive import Archive, FactCheck, searched_text
from postlens.checks.fact_checks.words import WORD, folded, passages, plain, plural_variants, terms
from postlens.errors import PostlensError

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


MAX_MATCHES = 3
SEARCHED_PASSAGES, RETRIEVED, RERANKED = 3, 12, 4
MAX_SEARCHED_POSTINGS = 20_000  # The rarest terms are searched first, so a lookup's time has a bound.
SMALLEST_SAMPLE = 3000  # In a smaller archive, ten checks of one claim would make its words seem common.
COMMONEST, RAREST = 3.5, 8.8
# A logistic regression and its threshold, as printed by `python -m benchmarks.fact_checks DATA --tuning`.
WEIGHTS, OFFSET = (5.39, 2.72, 0.31, 0.58), -9.11  # for `Candidate.features`
# A smaller archive than the one that it was fitted on gives an ordinary post fewer chances to match, so less is asked.
FITTED_SIZE, SMALLEST_SIZE, PER_LOG_SIZE = 13_348, 1500, 0.5
# A text in another language shares few words, so a very close meaning is enough.
MIN_MEANING_ALONE, MEANING_ALONE_FROM = 0.67, 0.78
HOPEFUL_RERANKING = 7.0
CLOSE_FROM, MAX_BEHIND = 0.9, 1.5
# The entailment model is strict about a detail that the post leaves out, so a close paraphrase also passes.
MIN_ENTAILMENT, PARAPHRASE_FROM, MAX_CONTRADICTION = 0.1, 0.85, 0.1
SPECIFIC_TERMS, SPECIFIC_SHARE = 8, 0.75  # in the post, or else of the claim's own


class Candidate(NamedTuple):
    check: FactCheck
    passage: str
    meaning: float  # the cosine of their vectors
    words: float  # grows with the number and rarity of the words that they share
    is_specific: bool  # as a name or a headline is not, since a few words fit many claims
    archive: Archive
    place: int
    leniency: float  # added to the score in a small archive
    reranking: float = HOPEFUL_RERANKING

    @property
    def features(self) -> tuple[float, ...]:
        """The last is the passage's length, since all that a post says beside the claim lowers the others."""
        return self.meaning, self.words, self.reranking, log1p(len(self.passage.split()))

    @property
    def score(self) -> float:
        """From 0, it is a match."""
        together = float(np.dot(WEIGHTS, self.features)) + OFFSET + self.leniency
        alone = 10 * (self.meaning - MEANING_ALONE_FROM) + self.reranking / 2
        return max(together, alone) if self.meaning >= MIN_MEANING_ALONE else together

    @property
    def is_close(self) -> bool:
        return self.score >= CLOSE_FROM and self.is_specific

    @property
    def is_from_feed(self) -> bool:
        return self.archive.is_from_feed(self.place)

    @property
    def is_trusted(self) -> bool:
        """Whether the user has chosen its source, or its publisher is established in the public feed."""
        return not self.is_from_feed or self.archive.is_established(self.check)


def matches(texts: Sequence[str], archives: Sequence[Archive]) -> list[Candidate]:
    """The best first. `texts` are one post's."""
    return shown(reranked(shortlist(texts, archives)))


def leading(found: Sequence[Candidate]) -> Candidate | None:
    """The first that may lead the summary. An honest post on a claim's topic is often a close match too."""
    return next((each for each in found if each.is_close and each.is_trusted and _makes_the_claim(each)), None)


def _makes_the_claim(candidate: Candidate) -> bool:
    claim, post = candidate.check.claim, candidate.passage
    if conflicts(claim, post):
        return False
    try:
        entails, contradicts = models.entailment(without_byline(post), statement(claim))
    except PostlensError:  # Its model cannot be fetched, and the match is still worth showing.
        return False
    return entails >= MIN_ENTAILMENT or (candidate.meaning >= PARAPHRASE_FROM and contradicts < MAX_CONTRADICTION)


def shortlist(texts: Sequence[str], archives: Sequence[Archive]) -> list[Candidate]:
    """Those worth reranking, each with the passage that suits it best."""
    parts = [passage for text in texts for passage in passages(text)]
    vectors, found, best = models.embed(parts), list[Candidate](), dict[tuple[str, ...], Candidate]()
    size = max(sum(len(archive.vectors()) for archive in archives), SMALLEST_SIZE)
    leniency = PER_LOG_SIZE * max(log(FITTED_SIZE / size), 0)
    for archive in archives:
        # In torch, since numpy's threads would go on spinning beside its own.
        meanings = (torch.from_numpy(vectors) @ torch.from_numpy(archive.vectors()).T).numpy()
        for place in np.argsort(-meanings.max(axis=1))[:SEARCHED_PASSAGES]:
            found += _found(archive, parts[place], meanings[place], leniency)
    for candidate in sorted(found, key=lambda each: -each.score):
        # A publisher may list one claim under several addresses, and then its newest rating counts.
        check = candidate.check
        key = (check.claim, check.publisher or check.verdict, check.host)
        if key not in best or best[key].check.is_older_than(check):
            best[key] = candidate
    return [each for each in best.values() if each.score >= 0][:RERANKED]


def reranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    logits = models.rerank([(statement(each.check.claim), each.passage) for each in candidates])
    return [each._replace(reranking=logit) for each, logit in zip(candidates, logits, strict=True)]


def shown(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Beside a clear match, a weak one is about something else."""
    ranked = sorted(candidates, key=lambda each: -each.score)[:MAX_MATCHES]
    return [each for each in ranked if each.score >= np.clip(ranked[0].score - MAX_BEHIND, 0, CLOSE_FROM)]


def warm_up(archives: Sequence[Archive]) -> None:
    if any(archives):
        shortlist(["blank"], [archive for archive in archives if archive])
        models.rerank([("blank", "blank")])
        models.entailment("blank", "blank")


def _found(archive: Archive, passage: str, meanings: np.ndarray, leniency: float) -> Iterator[Candidate]:
    """The closest by meaning, and the best by words."""
    words = terms(passage)
    searched = plural_variants(words) | words
    frequencies = archive.frequencies(searched)
    rarest = sorted(frequencies, key=frequencies.__getitem__)
    affordable = int((np.cumsum([frequencies[term] for term in rarest]) <= MAX_SEARCHED_POSTINGS).sum())
    by_words = archive.with_terms(rarest[:affordable], RETRIEVED)
    by_meaning = np.argpartition(-meanings, min(RETRIEVED, len(meanings)) - 1)[:RETRIEVED].tolist()
    weights = {term: _weight(searched[term], count, len(meanings)) for term, count in frequencies.items()}
    for place in dict.fromkeys(by_words + by_meaning):
        if (check := archive.get(place)) is None:
            continue
        shared = sum(weights.get(term, 0) for term in terms(searched_text(check)))
        claimed = terms(plain(check.claim)).keys()
        is_specific = len(words) >= SPECIFIC_TERMS or len(claimed & words.keys()) >= SPECIFIC_SHARE * len(claimed)
        yield Candidate(
            check, passage, float(meanings[place]), log1p(shared / 5), is_specific, archive, place, leniency
        )


def _weight(word: str, frequency: int, checks: int) -> float:
    """A word must be rare among the other fact checks and in the language, so that an archive's size matters little."""
    in_archive = log(max(checks, SMALLEST_SAMPLE) / (frequency - 1)) if frequency > 1 else RAREST
    return max(min(in_archive, models.rarity(word) - COMMONEST, RAREST), 0)
