"""Where the photo shows what the text describes. It comes from the fit check's model, whichever detector is asked."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from postlens.checks import fit_score
from postlens.checks.fit_score import FitScorer, language_of, plain_words, threshold_for
from postlens.detectors.detector import Detector
from postlens.explain.phrases import Phrase
from postlens.explain.regions import smoothed
from postlens.explain.vague_texts import VAGUE_TEXTS
from postlens.post import Post

FOUND_FROM = 0.03


class FitMap(NamedTuple):
    """A score is how much closer a region is to the words than to texts that describe nothing, as a cosine."""

    regions: Tensor  # (rows, columns), for the passage of the text that fits each best
    phrases: Tensor  # (phrases, rows, columns)
    legible: bool  # whether the model reads the text's language well enough to go by

    @property
    def found(self) -> list[bool]:
        """For each phrase, whether the photo shows it anywhere."""
        return (self.phrases.flatten(1).amax(dim=1) >= FOUND_FROM).tolist()


@torch.no_grad()
def fit_map(detector: Detector, post: Post, phrases: Sequence[Phrase]) -> FitMap:
    scorer = FitScorer(fit_score.fit_settings(), detector.cache, detector.model.precision)
    text = post.text[: phrases[-1].end] if phrases else post.text  # not a tail that the page strikes out
    passages = scorer.passages(text)
    texts = scorer.text_vectors([*passages, *(plain_words(phrase.text) for phrase in phrases)])
    language = language_of(text, list(VAGUE_TEXTS)) or "en"
    vague = scorer.text_vectors(VAGUE_TEXTS[language]).mean(dim=0)
    [features] = detector.cache.features(scorer.image, [post])
    maps = smoothed((texts - vague) @ features["regions"].T)
    return FitMap(maps[: len(passages)].amax(dim=0), maps[len(passages) :], threshold_for(text) is not None)
