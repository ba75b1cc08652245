"""What a network must beat to have earned its layers. Each is tuned and calibrated on validation posts, as it is."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from postlens.data.dataset import Example, labels_and_weights
from postlens.detectors.config import Calibration
from postlens.detectors.model import Blueprint, Model
from postlens.encoders.aligned import AlignedImageEncoder, AlignedTextEncoder
from postlens.encoders.base import Encoder
from postlens.encoders.cache import DiskCache
from postlens.encoders.preprocessing import Preprocessing
from postlens.evaluation.calibration import calibrate
from postlens.evaluation.metrics import auc
from postlens.evaluation.scoring import batches_of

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


def backbone_probe(
    model: Model, train: Examples, validation: Examples, text: bool = True, image: bool = True
) -> Baseline:
    """A logistic regression on a post's mean word and mean region, and on their cosine if they share a space."""
    parts = {"words": model.text if text else None, "regions": model.image if image else None}
    cosine = text and image and isinstance(model.text, AlignedTextEncoder)
    return _probe({feature: encoder for feature, encoder in parts.items() if encoder}, train, validation, cosine)


def aligned_probe(aligned: Blueprint, train: Examples, validation: Examples) -> Baseline:
    """CLIP-style, as in the BSEAN paper: the two embeddings side by side, with the photo in full detail."""
    backbones, plain = aligned.backbones.pinned(), aligned.preprocessing.model_copy(update={"image_detail": None})
    parts = {"words": AlignedTextEncoder(backbones.text, plain), "regions": AlignedImageEncoder(backbones.image, plain)}
    return _probe(parts, train, validation)


def _pooled(encoder: Encoder, feature: str, examples: Examples) -> np.ndarray:
    rows = []
    for batch in batches_of(examples):
        posts = [example.post for example in batch]
        encoded = encoder.encode(posts) if encoder.private else DiskCache().features(encoder, posts)
        rows += [torch.atleast_2d(features[feature]).mean(dim=0).flatten() for features in encoded]
    return torch.stack(rows).numpy()


def _probe(parts: Mapping[str, Encoder], train: Examples, validation: Examples, cosine: bool = False) -> Baseline:
    def describe(examples: Examples) -> np.ndarray:
        sides = [_pooled(encoder, feature, examples) for feature, encoder in parts.items()]
        return np.hstack(
            [*sides, np.repeat((sides[0] * sides[1]).sum(axis=1, keepdims=True), COSINES, axis=1)] if cosine else sides
        )

    scaler = StandardScaler().fit(describe(train), sample_weight=labels_and_weights(train)[1])
    return _regression(lambda examples: scaler.transform(describe(examples)), train, validation)


def _regression(describe: Describe, train: Examples, validation: Examples) -> Baseline:
    (fake, weights), (held_fake, held_weights) = labels_and_weights(train), labels_and_weights(validation)
    features, held = describe(train), describe(validation)
    fits = (LogisticRegression(C=strength, max_iter=1000).fit(features, fake, weights) for strength in STRENGTHS)
    best = max(fits, key=lambda fit: auc(held_fake, fit.decision_function(held), held_weights))
    calibration = calibrate(held_fake, best.decision_function(held), held_weights)
    return Baseline(lambda examples: best.decision_function(describe(examples)), calibration)
