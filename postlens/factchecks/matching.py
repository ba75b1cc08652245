"""Which fact checks are about a post. Ranking them is easy; the work is to stay silent when none is."""

from collections.abc import Iterator, Sequence
from math import log, log1p
from typing import NamedTuple

import numpy as np
import torch

from postlens.factchecks import models
from postlens.factchecks.archive import Archive, searched_text
from postlens.factchecks.fact_check import FactCheck
from postlens.factchecks.words import passages, plain, terms

MAX_MATCHES = 3
SEARCHED_PASSAGES, RETRIEVED, RERANKED = 3, 12, 4
MAX_SEARCHED_POSTINGS = 20_000  # The rarest terms are searched first, so a lookup's time has a bound.
SMALLEST_SAMPLE = 3000  # In a smaller archive, ten checks of one claim would make its words seem common.
COMMONEST, RAREST = 3.5, 8.8
# A logistic regression and its threshold, as printed by `python -m benchmarks.fact_checks DATA --tuning`.
PER_MEANING, PER_WORDS, PER_RERANKING, OFFSET = 7.04, 3.31, 0.33, -9.24
# A text in another language shares few words, so a very close meaning is enough.
MIN_MEANING_ALONE, MEANING_ALONE_FROM = 0.67, 0.78
HOPEFUL_RERANKING = 7.0
CLOSE_FROM, MAX_BEHIND = 1.3, 2.0
SPECIFIC_TERMS, SPECIFIC_SHARE = 8, 0.75  # in the post, or else of the claim's own


class Candidate(NamedTuple):
    check: FactCheck
    passage: str
    meaning: float  # the cosine of their vectors
    words: float  # grows with the number and rarity of the words that they share
    is_specific: bool  # as a name or a headline is not, since a few words fit many claims
    archive: Archive
    place: int
    reranking: float = HOPEFUL_RERANKING

    @property
    def score(self) -> float:
        """From 0, it is a match."""
        together = PER_MEANING * self.meaning + PER_WORDS * self.words + PER_RERANKING * self.reranking + OFFSET
        alone = 10 * (self.meaning - MEANING_ALONE_FROM) + self.reranking / 2
        return max(together, alone) if self.meaning >= MIN_MEANING_ALONE else together

    @property
    def is_close(self) -> bool:
        return self.score >= CLOSE_FROM and self.is_specific


def matches(texts: Sequence[str], archives: Sequence[Archive]) -> list[Candidate]:
    """The best first. `texts` are one post's."""
    return shown(reranked([each for each in shortlist(texts, archives) if each.score >= 0]))


def shortlist(texts: Sequence[str], archives: Sequence[Archive]) -> list[Candidate]:
    """Those worth reranking, each with the passage that suits it best."""
    parts = [passage for text in texts for passage in passages(text)]
    vectors, found, best = models.embed(parts), list[Candidate](), dict[tuple[str, ...], Candidate]()
    for archive in archives:
        # In torch, since numpy's threads would go on spinning beside its own.
        meanings = (torch.from_numpy(vectors) @ torch.from_numpy(archive.vectors()).T).numpy()
        for place in np.argsort(-meanings.max(axis=1))[:SEARCHED_PASSAGES]:
            found += _found(archive, parts[place], meanings[place])
    for candidate in sorted(found, key=lambda each: -each.score):
        # One fact check may be listed under several addresses.
        best.setdefault((candidate.check.claim, candidate.check.publisher, candidate.check.verdict), candidate)
    return list(best.values())[:RERANKED]


def reranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    logits = models.rerank([(plain(each.check.claim), each.passage) for each in candidates])
    return [each._replace(reranking=logit) for each, logit in zip(candidates, logits, strict=True)]


def shown(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Beside a clear match, a weak one is about something else."""
    ranked = sorted(candidates, key=lambda each: -each.score)[:MAX_MATCHES]
    return [each for each in ranked if each.score >= np.clip(ranked[0].score - MAX_BEHIND, 0, CLOSE_FROM)]


def warm_up(archives: Sequence[Archive]) -> None:
    if any(archives):
        reranked(shortlist(["blank"], [archive for archive in archives if archive])[:1])


def _found(archive: Archive, passage: str, meanings: np.ndarray) -> Iterator[Candidate]:
    """The closest by meaning, and the best by words."""
    words = terms(passage)
    frequencies = archive.frequencies(words)
    rarest = sorted(frequencies, key=frequencies.__getitem__)
    affordable = int((np.cumsum([frequencies[term] for term in rarest]) <= MAX_SEARCHED_POSTINGS).sum())
    by_words = archive.with_terms(rarest[:affordable], RETRIEVED)
    by_meaning = np.argpartition(-meanings, min(RETRIEVED, len(meanings)) - 1)[:RETRIEVED].tolist()
    weights = {term: _weight(words[term], count, len(meanings)) for term, count in frequencies.items()}
    for place in dict.fromkeys(by_words + by_meaning):
        if (check := archive.get(place)) is None:
            continue
        shared = sum(weights.get(term, 0) for term in terms(searched_text(check)))
        claimed = terms(plain(check.claim)).keys()
        is_specific = len(words) >= SPECIFIC_TERMS or len(claimed & words.keys()) >= SPECIFIC_SHARE * len(claimed)
        yield Candidate(check, passage, float(meanings[place]), log1p(shared / 5), is_specific, archive, place)


def _weight(word: str, frequency: int, checks: int) -> float:
    """A word must be rare among the other fact checks and in the language, so that an archive's size matters little."""
    in_archive = log(max(checks, SMALLEST_SAMPLE) / (frequency - 1)) if frequency > 1 else RAREST
    return max(min(in_archive, models.rarity(word) - COMMONEST, RAREST), 0)
