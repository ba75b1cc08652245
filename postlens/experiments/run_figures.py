"""The figures that `results.json` keeps of a run."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from postlens.data.dataset import Example, Split, photo_weights
from postlens.detectors.detector import Detector
from postlens.evaluation.metrics import METRICS, accuracy, auc, is_fake, uncalibrated
from postlens.evaluation.stress import share_moved, swapped_scores
from postlens.evaluation.wording import parts_by_source

Figures = dict[str, float | None]


def figures_on_test(scored: pd.DataFrame) -> Figures:
    """Those that start with `raw_` are of the uncalibrated outputs."""
    raw = {f"raw_{name}": value for name, value in _figures(uncalibrated(scored)).items() if name != "auc"}
    return _rounded(_figures(scored) | raw)


def figures_on_validation(scored: pd.DataFrame, per_post: bool) -> Figures:
    """Uncalibrated, since calibration is fitted on these posts. They are weighed as for the choice of epoch."""
    fake, p_fake = is_fake(scored), uncalibrated(scored).p_fake.to_numpy()
    weights = np.ones(len(scored)) if per_post else photo_weights(scored.photo_group)
    return _rounded({f"validation_{name}": METRICS[name](fake, p_fake, weights) for name in ("accuracy", "auc")})


def _figures(scored: pd.DataFrame) -> dict[str, float]:
    fake, p_fake, each = is_fake(scored), scored.p_fake.to_numpy(), np.ones(len(scored))
    per_photo = accuracy(fake, p_fake, photo_weights(scored.photo_group))
    return {name: metric(fake, p_fake, each) for name, metric in METRICS.items()} | {"accuracy_per_photo": per_photo}


def figures_per_source(detector: Detector, validation: Sequence[Example]) -> dict[str, Figures]:
    """For each set that the detector learned from, where its posts allow them."""
    figures = {}
    for source, scored in parts_by_source(detector.checkpoint, detector.checkpoint.predictions).items():
        validated, tested = (scored[scored.split == split] for split in (Split.VALIDATION, Split.TEST))
        figures[source] = figures_on_test(tested) if len(tested) else {}
        if validated.label.nunique() == 2:
            examples = [example for example in validation if example.source in (source, "")]
            figures[source] |= _behaviour_on_validation(detector, validated, examples)
    return figures


def _behaviour_on_validation(detector: Detector, scored: pd.DataFrame, examples: Sequence[Example]) -> Figures:
    """Each photo counts once, as it did for the choices."""
    fake, p_fake, weights = is_fake(scored), scored.p_fake.to_numpy(), photo_weights(scored.photo_group)
    return _rounded(
        {
            "validation_auc": auc(fake, p_fake, weights),
            "real_called_fake": 1 - accuracy(fake[~fake], p_fake[~fake], weights[~fake]),
            "swapped_called_real": (swapped_scores(detector, examples).verdict == "real").mean(),
            "moved_by_halving": share_moved(detector, examples, "halved"),
        }
    )


def _rounded(figures: Mapping[str, float]) -> Figures:
    return {name: None if np.isnan(value) else round(float(value), 6) for name, value in figures.items()}
