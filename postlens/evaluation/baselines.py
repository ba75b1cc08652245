"""What a network must beat to have earned its layers. Each is tuned and calibrated on validation posts, as it is."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from postlens.data.dataset import Example, calibration_weights, labels_and_weights
from postlens.detectors.config import Calibration
from postlens.encoders.cache import FeatureCache
from postlens.encoders.image import ImageEncoder
from postlens.encoders.preprocessing import Preprocessing
from postlens.encoders.text import TextEncoder
from postlens.evaluation.calibration import calibrate
from postlens.evaluation.metrics import auc

STRENGTHS = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)
COSINES = 100  # Repeated, so that the penalty does not drown one number among fifteen hundred.

Examples = Sequence[Example]
Describe = Callable[[Examples], Any]
"""From posts to a matrix with a row for each."""


class Baseline(NamedTuple):
    logits: Callable[[Examples], np.ndarray]
    calibration: Calibration = Calibration()

    def p_fake(self, examples: Examples) -> np.ndarray:
        return self.calibration.probability(self.logits(examples))


def larger_class(train: Examples) -> Baseline:
    share = np.mean(labels_and_weights(train)[0])
    return Baseline(lambda examples: np.full(len(examples), np.log(share / (1 - share))))


def tf_idf(train: Examples, validation: Examples, preprocessing: Preprocessing) -> Baseline:
    def texts(examples: Examples) -> list[str]:
        return [preprocessing.clean(example.post.text).text for example in examples]

    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), min_df=2, sublinear_tf=True).fit(texts(train))
    return _regression(lambda examples: vectoriser.transform(texts(examples)), train, validation)


def linear_probe(
    texts: Sequence[TextEncoder],
    images: Sequence[ImageEncoder],
    train: Examples,
    validation: Examples,
    cache: FeatureCache,
    cosines: bool = True,
) -> Baseline:
    """A logistic regression on each encoder's mean row, and on the `cosines` of those that share a space."""
    encoders: list[TextEncoder | ImageEncoder] = [*texts, *images]
    pairs = [(text, image) for text, image in product(texts, images) if cosines and text.shares_space_with(image)]

    def describe(examples: Examples) -> np.ndarray:
        posts = [example.post for example in examples]
        pooled = {encoder: cache.pooled(encoder, posts).numpy() for encoder in encoders}
        fits = [(pooled[text] * pooled[image]).sum(axis=1, keepdims=True) for text, image in pairs]
        return np.hstack([*pooled.values(), *(np.repeat(fit, COSINES, axis=1) for fit in fits)])

    scaler = StandardScaler().fit(describe(train), sample_weight=labels_and_weights(train)[1])
    return _regression(lambda examples: scaler.transform(describe(examples)), train, validation)


def _regression(describe: Describe, train: Examples, validation: Examples) -> Baseline:
    (fake, weights), (held_fake, held_weights) = labels_and_weights(train), labels_and_weights(validation)
    features, held = describe(train), describe(validation)
    fits = (LogisticRegression(C=strength, max_iter=1000).fit(features, fake, weights) for strength in STRENGTHS)
    best = max(fits, key=lambda fit: auc(held_fake, fit.decision_function(held), held_weights))
    calibration = calibrate(held_fake, best.decision_function(held), calibration_weights(validation))
    return Baseline(lambda examples: best.decision_function(describe(examples)), calibration)
