"""The rows that fit a baseline to a recipe's posts and features, and train no network."""

from collections.abc import Callable
from typing import NamedTuple

from postlens.data.dataset import Dataset, Example, Split
from postlens.detectors.model import Model
from postlens.encoders.cache import FeatureCache
from postlens.evaluation import baselines
from postlens.evaluation.baselines import Baseline, linear_probe


class Inputs(NamedTuple):
    model: Model  # untrained, for its encoders
    dataset: Dataset
    train: list[Example]  # as many posts of each photo as the recipe allows
    validation: list[Example]
    cache: FeatureCache


Fit = Callable[[Inputs], Baseline]


def larger_class(given: Inputs) -> Baseline:
    return baselines.larger_class(given.dataset.split(Split.TRAIN))


def tf_idf(given: Inputs) -> Baseline:
    return baselines.tf_idf(given.train, given.validation, given.model.text.preprocessing)


def text_probe(given: Inputs) -> Baseline:
    return linear_probe(given.model.text_encoders, [], given.train, given.validation, given.cache)


def image_probe(given: Inputs) -> Baseline:
    return linear_probe([], given.model.image_encoders, given.train, given.validation, given.cache)


def concatenation_probe(given: Inputs) -> Baseline:
    texts, images = given.model.text_encoders, given.model.image_encoders
    return linear_probe(texts, images, given.train, given.validation, given.cache, cosines=False)
