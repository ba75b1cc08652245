"""Finding the fact checks that are about a post: retrieval, reranking, and a threshold.

Ranking is the easy part. Most of this module serves to return nothing when no fact check applies.
"""

from collections.abc import Iterator, Sequence
from math import log, log1p
from typing import NamedTuple

import numpy as np
import regex

from postlens.checks.fact_checks import models
from postlens.checks.fact_checks.archive import Archive, FactCheck, searched_text
from postlens.checks.fact_checks.words import WORD, folded, passages, plain, plural_variants, terms
from postlens.errors import PostlensError

MAX_MATCHES = 3
SEARCHED_PASSAGES, RETRIEVED, RERANKED = 3, 12, 4
MAX_SEARCHED_POSTINGS = 20_000  # The rarest terms are searched first, so a lookup's time has a bound.
MIN_IDF_DOCUMENTS = 3000  # In a smaller archive, ten checks of one claim would make its words seem common.
RARITY_OFFSET, MAX_TERM_WEIGHT = 3.5, 8.8
# A logistic regression and its threshold, as printed by `python -m benchmarks.fact_checks DATA --tuning`.
WEIGHTS, OFFSET = (5.39, 2.72, 0.31, 0.58), -9.11  # for `Candidate.features`
# The threshold is lowered for archives smaller than the one it was fitted on, since chance matches are rarer there.
FITTED_SIZE, SMALLEST_SIZE, LENIENCY_PER_LOG_SIZE = 13_348, 1500, 0.5
# A text in another language shares few words, so a very high cosine similarity is enough on its own.
MIN_COSINE_ALONE, COSINE_ALONE_THRESHOLD = 0.67, 0.78
MAX_RERANKER_SCORE = 7.0  # assumed until a candidate is reranked, so that the shortlist is optimistic
MIN_CLOSE_SCORE, MAX_SCORE_GAP = 0.9, 1.5
# The entailment model is strict about a detail that the post leaves out, so a close paraphrase also passes.
MIN_ENTAILMENT, MIN_PARAPHRASE_COSINE, MAX_CONTRADICTION = 0.1, 0.85, 0.1
SPECIFIC_TERMS, SPECIFIC_SHARE = 8, 0.75  # A specific passage has this many terms, or this share of the claim's.

# How fact-checkers begin a claim about a picture, such as "The image shows". Posts do not repeat it.
CLAIM_PREFIX = regex.compile(
    r"(?i)^(?:(?:an?|the|this|these|recent|viral|shared) )*(?:photo(?:graph)?|image|picture|video)s?"
    r"(?: (?:purportedly|allegedly))? (?:shows?|showing|depicts?|(?:is |are )?(?:of|from))\b"
)
BYLINE = regex.compile(r"— [^—]{1,80} \p{Lu}\p{Ll}+ \d\d?, \d{4}$")  # under an embedded tweet
NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
MIN_STEM_LETTERS = 4


def statement(claim: str) -> str:
    """Drop a claim's prefix: "The image shows an electric car cemetery" becomes "an electric car cemetery"."""
    return CLAIM_PREFIX.sub("", plain(claim)).strip() or plain(claim)


def without_byline(post: str) -> str:
    return BYLINE.sub("", post)


def conflicts(claim: str, post: str) -> bool:
    """Whether claim and post each have a name, or each have a number, that the other lacks.

    Sentence embeddings are nearly blind to names and numbers. An extra one on just one side is not a conflict.
    """
    claim, post = statement(claim), without_byline(post)
    numbers = [{regex.sub("[.,]", "", number) for number in NUMBER.findall(text)} for text in (claim, post)]
    has_other_names = _has_own_name(claim, post) and _has_own_name(post, claim)
    return has_other_names or bool(numbers[0] - numbers[1] and numbers[1] - numbers[0])


def _has_own_name(text: str, other: str) -> bool:
    other_words = WORD.findall(other)
    return any(not any(_is_same(name, word) for word in other_words) for name in _names(text))


def _names(text: str) -> list[str]:
    """Find names by their capitals. At a sentence's start, or if all words or none have one, ask the vocabulary."""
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
    """Whether two words differ at most in their ending: true of "Kenya" and "Kenyan", not "Austria" and "Australia"."""
    shorter, longer = sorted(map(folded, (first, second)), key=len)
    shared = next((index for index, letter in enumerate(shorter) if letter != longer[index]), len(shorter))
    is_inflected = shared >= max(MIN_STEM_LETTERS, len(shorter) - 1) and len(longer) - shared <= 3
    return is_inflected or longer in (shorter, f"{shorter}s")


class Candidate(NamedTuple):
    check: FactCheck
    passage: str
    cosine: float  # between the embeddings of the fact check and the passage
    word_overlap: float  # grows with the number and rarity of the words that they share
    is_specific: bool  # false for a bare name or headline, since a few words fit many claims
    archive: Archive
    row_id: int
    leniency: float  # added to the score in a small archive
    reranker_score: float = MAX_RERANKER_SCORE

    @property
    def features(self) -> tuple[float, ...]:
        """The regression's inputs. Passage length is one, since words unrelated to the claim lower the other three."""
        return self.cosine, self.word_overlap, self.reranker_score, log1p(len(self.passage.split()))

    @property
    def score(self) -> float:
        """The match score. A candidate that scores 0 or more is a match."""
        regression = float(np.dot(WEIGHTS, self.features)) + OFFSET + self.leniency
        cosine_alone = 10 * (self.cosine - COSINE_ALONE_THRESHOLD) + self.reranker_score / 2
        return max(regression, cosine_alone) if self.cosine >= MIN_COSINE_ALONE else regression

    @property
    def is_close(self) -> bool:
        return self.score >= MIN_CLOSE_SCORE and self.is_specific

    @property
    def is_from_feed(self) -> bool:
        return self.archive.is_from_feed(self.row_id)

    @property
    def is_trusted(self) -> bool:
        """Whether the user has chosen its source, or its publisher is established in the public feed."""
        return not self.is_from_feed or self.archive.is_established(self.check)


def matches(texts: Sequence[str], archives: Sequence[Archive]) -> list[Candidate]:
    """Return the fact checks that match one post's `texts`, best first."""
    return shown(reranked(shortlist(texts, archives)))


def leading(found: Sequence[Candidate]) -> Candidate | None:
    """Return the first match that may lead the summary. A close match may be just an honest post on the topic."""
    return next((match for match in found if match.is_close and match.is_trusted and _makes_the_claim(match)), None)


def _makes_the_claim(candidate: Candidate) -> bool:
    claim, post = candidate.check.claim, candidate.passage
    if conflicts(claim, post):
        return False
    try:
        entails, contradicts = models.entailment(without_byline(post), statement(claim))
    except PostlensError:  # The entailment model cannot be downloaded, but the match is still worth showing.
        return False
    return entails >= MIN_ENTAILMENT or (candidate.cosine >= MIN_PARAPHRASE_COSINE and contradicts < MAX_CONTRADICTION)


def shortlist(texts: Sequence[str], archives: Sequence[Archive]) -> list[Candidate]:
    """Return the candidates worth reranking, each with the passage that matches it best."""
    parts = [passage for text in texts for passage in passages(text)]
    vectors, found, best = models.embed(parts), list[Candidate](), dict[tuple[str, ...], Candidate]()
    size = max(sum(len(archive.vectors()) for archive in archives), SMALLEST_SIZE)
    leniency = LENIENCY_PER_LOG_SIZE * max(log(FITTED_SIZE / size), 0)
    for archive in archives:
        cosines = archive.cosines(vectors)
        for index in np.argsort(-cosines.max(axis=1))[:SEARCHED_PASSAGES]:
            found += _retrieve(archive, parts[index], cosines[index], leniency)
    for candidate in sorted(found, key=lambda candidate: -candidate.score):
        # A publisher may list one claim under several URLs, and then its newest rating counts.
        check = candidate.check
        key = (check.claim, check.publisher or check.verdict, check.host)
        if key not in best or best[key].check.is_older_than(check):
            best[key] = candidate
    return [match for match in best.values() if match.score >= 0][:RERANKED]


def reranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    logits = models.rerank([(statement(candidate.check.claim), candidate.passage) for candidate in candidates])
    return [candidate._replace(reranker_score=logit) for candidate, logit in zip(candidates, logits, strict=True)]


def shown(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Keep the top matches. One far below the best is dropped, since it is probably about another claim."""
    ranked = sorted(candidates, key=lambda match: -match.score)[:MAX_MATCHES]
    return [match for match in ranked if match.score >= np.clip(ranked[0].score - MAX_SCORE_GAP, 0, MIN_CLOSE_SCORE)]


def warm_up(archives: Sequence[Archive]) -> None:
    if any(archives):
        shortlist(["blank"], [archive for archive in archives if archive])
        models.rerank([("blank", "blank")])
        models.entailment("blank", "blank")


def _retrieve(archive: Archive, passage: str, cosines: np.ndarray, leniency: float) -> Iterator[Candidate]:
    """Yield a passage's candidates: the best by BM25, and the nearest by embedding."""
    words = terms(passage)
    searched = plural_variants(words) | words
    frequencies = archive.frequencies(searched)
    rarest = sorted(frequencies, key=frequencies.__getitem__)
    affordable = int((np.cumsum([frequencies[term] for term in rarest]) <= MAX_SEARCHED_POSTINGS).sum())
    by_words = archive.with_terms(rarest[:affordable], RETRIEVED)
    by_embedding = np.argpartition(-cosines, min(RETRIEVED, len(cosines)) - 1)[:RETRIEVED].tolist()
    weights = {term: _term_weight(searched[term], count, len(cosines)) for term, count in frequencies.items()}
    for row_id in dict.fromkeys(by_words + by_embedding):
        if (check := archive.get(row_id)) is None:
            continue
        shared = sum(weights.get(term, 0) for term in terms(searched_text(check)))
        claimed = terms(plain(check.claim)).keys()
        is_specific = len(words) >= SPECIFIC_TERMS or len(claimed & words.keys()) >= SPECIFIC_SHARE * len(claimed)
        yield Candidate(
            check, passage, float(cosines[row_id]), log1p(shared / 5), is_specific, archive, row_id, leniency
        )


def _term_weight(word: str, frequency: int, archive_size: int) -> float:
    """Return an IDF weight, capped by the word's rarity in the language so that the archive's size matters little."""
    idf = log(max(archive_size, MIN_IDF_DOCUMENTS) / (frequency - 1)) if frequency > 1 else MAX_TERM_WEIGHT
    return max(min(idf, models.rarity(word) - RARITY_OFFSET, MAX_TERM_WEIGHT), 0)
