"""The post that explanations start from: between the typical real and fake ones, where the model is undecided."""

from collections.abc import Sequence

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from postlens.data.dataset import Example
from postlens.data.sampling import pick_per_photo
from postlens.detectors.detector import Detector
from postlens.detectors.model import fake_logit
from postlens.encoders.base import Features
from postlens.encoders.cache import BATCH, FeatureCache
from postlens.encoders.image import ImageEncoder
from postlens.post import Label, Post

MAX_POSTS = 500  # of each label
MIXES = (-1, 2)  # 0 is the typical real post, and 1 the typical fake one


@torch.no_grad()
def fit_neutral(detector: Detector, train: Sequence[Example]) -> Features:
    """A row for each text encoder's feature, and a grid for each image encoder's, whose edges have habits of their own.

    An empty post is no neutral one: it can score 2%, or 88%.
    """
    model, calibration = detector.model, detector.checkpoint.config.calibration
    shape = detector.features([train[0].post])

    def typical(label: Label) -> Features:
        posts = [
            each.post for each in pick_per_photo([each for each in train if each.label == label], photos=MAX_POSTS)
        ]
        words = {each.feature: detector.cache.pooled(each, posts).mean(dim=0) for each in model.text_encoders}
        grids = {each.feature: _mean_grid(each, posts, detector.cache) for each in model.image_encoders}
        return {name: mean.view_as(shape[name][0, 0]) for name, mean in words.items()} | grids

    real, fake = typical(Label.REAL), typical(Label.FAKE)
    others = shape | {each.feature: each.neutral for each in model.fixed_inputs(shape)}

    def mixed(share: float) -> Features:
        return {name: real[name].lerp(fake[name], float(share)) for name in real}

    def leaning(share: float) -> float:
        rows = {name: row.to(shape[name]).expand_as(shape[name]) for name, row in mixed(share).items()}
        return abs(float(calibration.log_odds(fake_logit(model.network(others | rows)))))

    return mixed(minimize_scalar(leaning, bounds=MIXES, options={"xatol": 1e-3}).x)


def _mean_grid(encoder: ImageEncoder, posts: Sequence[Post], cache: FeatureCache) -> Tensor:
    batches = (cache.features(encoder, posts[start : start + BATCH]) for start in range(0, len(posts), BATCH))
    return sum((each[encoder.feature] for batch in batches for each in batch), torch.zeros(())) / len(posts)
