"""Simple baselines for the networks to beat. Like the networks, they are tuned and calibrated on validation posts."""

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

C_VALUES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)  # inverse regularisation strengths to try
COSINE_REPEATS = 100  # Otherwise the L2 penalty would drown one cosine among about 1,500 other features.

Examples = Sequence[Example]
Featurise = Callable[[Examples], Any]
"""Maps examples to a feature matrix with one row each."""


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
    """Logistic regression on mean-pooled features and, with `cosines`, on similarities of aligned encoder pairs."""
    encoders: list[TextEncoder | ImageEncoder] = [*texts, *images]
    pairs = [(text, image) for text, image in product(texts, images) if cosines and text.shares_space_with(image)]

    def featurise(examples: Examples) -> np.ndarray:
        posts = [example.post for example in examples]
        pooled = {encoder: cache.pooled(encoder, posts).numpy() for encoder in encoders}
        similarities = [(pooled[text] * pooled[image]).sum(axis=1, keepdims=True) for text, image in pairs]
        return np.hstack([*pooled.values(), *(np.repeat(cosine, COSINE_REPEATS, axis=1) for cosine in similarities)])

    scaler = StandardScaler().fit(featurise(train), sample_weight=labels_and_weights(train)[1])
    return _regression(lambda examples: scaler.transform(featurise(examples)), train, validation)


def _regression(featurise: Featurise, train: Examples, validation: Examples) -> Baseline:
    (fake, weights), (val_fake, val_weights) = labels_and_weights(train), labels_and_weights(validation)
    features, val_features = featurise(train), featurise(validation)
    models = (LogisticRegression(C=c, max_iter=1000).fit(features, fake, weights) for c in C_VALUES)
    best = max(models, key=lambda model: auc(val_fake, model.decision_function(val_features), val_weights))
    calibration = calibrate(val_fake, best.decision_function(val_features), calibration_weights(validation))
    return Baseline(lambda examples: best.decision_function(featurise(examples)), calibration)
