"""Fitting the rules for `unsure`: what is familiar comes from the training posts, every limit from validation."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from sklearn.cluster import MiniBatchKMeans
from torch import Tensor

from postlens.data.dataset import Example, by_source, labels_and_weights
from postlens.detectors import oddities
from postlens.detectors.detector import Detector
from postlens.detectors.oddities import ODDITIES, PLAIN, Familiar
from postlens.detectors.unsure import Caution, Unsure
from postlens.evaluation.scoring import batches_of
from postlens.evaluation.stress import mismatch_auc, swapped_scores
from postlens.training.sampling import capped

PROTOTYPES = 64
MAX_PICTURES = 5000
MIN_LANGUAGE_SHARE = 0.1
ODDEST = 0.99
MIN_MISMATCH_AUC = 0.8  # Below this, deviation says too little about a mismatch to be given as a reason.
MISSED_MISMATCHES = 0.1


def familiar_from(detector: Detector, taught: Sequence[Example]) -> Familiar:
    one_each = capped(taught, 1)
    found = Counter(oddities.language(PLAIN.clean(example.post.text).text) for example in one_each)
    least = min(MIN_LANGUAGE_SHARE * len(one_each), max(found.values()))
    languages = sorted(name for name, count in found.items() if count >= least)
    texts = (PLAIN.clean(example.post.text).text for example in taught)
    native = (text for text in texts if oddities.foreignness(text, languages) <= ODDITIES["language"].least_limit)
    sample = one_each[:: -(-len(one_each) // MAX_PICTURES)]
    pictures = torch.stack([oddities.picture_vector(regions) for _, regions in _regions(detector, sample)])
    centres = MiniBatchKMeans(min(PROTOTYPES, len(pictures)), random_state=0).fit(pictures.numpy()).cluster_centers_
    return Familiar(languages, oddities.known_trigrams(native), F.normalize(torch.tensor(centres)).half())


def fit_rules(
    detector: Detector, familiar: Familiar, validation: Sequence[Example], scored: pd.DataFrame, caution: Caution
) -> Unsure:
    """`scored` holds the calibrated answers for the validation posts."""
    fake, weights = labels_and_weights(validation)
    p_fake = scored.p_fake.to_numpy()
    reals = [real for source in by_source(validation) if (real := source & ~fake).any()]
    return Unsure(
        margin=caution.margin,
        false_alarms=caution.false_alarms,
        fake_from=max(0.5, *(_just_above(p_fake[real], weights[real], 1 - caution.false_alarms) for real in reals)),
        max_deviation=_max_deviation(detector, validation, scored),
        languages=list(familiar.languages),
        limits=_limits(detector, familiar, capped(validation, 2)),
    )


def _limits(detector: Detector, familiar: Familiar, validation: Sequence[Example]) -> dict[str, float]:
    measured = pd.DataFrame(familiar.oddities(each.post, regions) for each, regions in _regions(detector, validation))
    native = measured[measured.language <= ODDITIES["language"].least_limit]
    usual, oddest = ((native if len(native) else measured).quantile(share) for share in (0.5, ODDEST))
    return {
        name: round(max(least, usual[name] + headroom * (oddest[name] - usual[name])), 4)
        for name, (_, least, headroom) in ODDITIES.items()
    }


def _max_deviation(detector: Detector, validation: Sequence[Example], scored: pd.DataFrame) -> float | None:
    """That which nine in ten real texts exceed under another post's photo."""
    if "deviation" not in scored or (swapped := swapped_scores(detector, validation)).empty:
        return None
    if not mismatch_auc(scored, swapped) >= MIN_MISMATCH_AUC:
        return None
    return float(swapped.deviation.quantile(MISSED_MISMATCHES))


def _just_above(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    return min(float(np.quantile(values, share, weights=weights, method="inverted_cdf")) + 1e-4, 1)


def _regions(detector: Detector, examples: Sequence[Example]) -> Iterator[tuple[Example, Tensor]]:
    for batch in batches_of(examples):
        yield from zip(batch, detector.features([example.post for example in batch])["regions"], strict=True)
