"""The post that explanations start from: between the typical real and fake ones, where the model is undecided."""

from collections.abc import Iterable, Iterator, Sequence

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from postlens.data.dataset import Example
from postlens.data.sampling import pick_per_photo
from postlens.detectors.config import Calibration
from postlens.detectors.detector import Detector
from postlens.detectors.model import fake_logit
from postlens.encoders.base import Encoder, Features
from postlens.encoders.cache import BATCH, FeatureCache
from postlens.post import Label, Post

MAX_POSTS = 500  # of each label
MIXES = (-1, 2)  # 0 is the typical real post, and 1 the typical fake one


@torch.no_grad()
def fit_neutral(detector: Detector, train: Sequence[Example], calibrated: bool) -> Features:
    """A row for each text encoder's feature, and a grid for each image encoder's, whose edges have habits of their own.

    An empty post is no neutral one: it can score 2%, or 88%. A detector of signs starts from the average post, which
    shows none. Without `calibrated`, which can leave every post near 50%, the raw output says what is undecided.
    """
    model = detector.model
    calibration = detector.checkpoint.config.calibration if calibrated else Calibration()
    shape = detector.features([train[0].post])

    def typical(label: Label) -> Features:
        posts = [
            each.post for each in pick_per_photo([each for each in train if each.label == label], photos=MAX_POSTS)
        ]
        words = {
            each.feature: _mean_row(_each(each, posts, detector.cache), each.feature) for each in model.wording_encoders
        }
        return words | {
            name: sum(features[name].float() for features in _each(encoder, posts, detector.cache))
            / torch.tensor(len(posts))
            for encoder in model.image_encoders
            for name in encoder.grid_features
        }

    real, fake = typical(Label.REAL), typical(Label.FAKE)
    others = shape | {each.feature: each.neutral for each in model.fixed_inputs(shape)}

    def mixed(share: float) -> Features:
        return {name: real[name].lerp(fake[name], float(share)) for name in real}

    def leaning(share: float) -> float:
        rows = {name: row.to(shape[name]).expand_as(shape[name]) for name, row in mixed(share).items()}
        return abs(float(calibration.log_odds(fake_logit(model.network(others | rows)))))

    return mixed(0.5 if model.finds_signs() else minimize_scalar(leaning, bounds=MIXES, options={"xatol": 1e-3}).x)


def _each(encoder: Encoder, posts: Sequence[Post], cache: FeatureCache) -> Iterator[Features]:
    for start in range(0, len(posts), BATCH):
        yield from cache.features(encoder, posts[start : start + BATCH])


def _mean_row(posts: Iterable[Features], name: str) -> Tensor:
    """A post may have no rows, as one without content words."""
    return torch.stack([each[name].mean(dim=0) for each in posts]).nanmean(dim=0).nan_to_num()
