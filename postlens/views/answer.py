"""The summary, the findings and the verdict, and the model's signals placed among those of its held-out posts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from postlens.analysis import Analysis
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.prediction import Prediction, Verdict
from postlens.detectors.readouts import Signal
from postlens.evaluation.wording import track_record
from postlens.photos.frames import framed
from postlens.views.rendering import render

BARS = 40


def answer(checkpoint: Checkpoint, analysis: Analysis, offers: Mapping[str, str] = {}) -> Markup:
    """`offers` holds a label for each other detector to suggest, by its name."""
    record, picture = track_record(checkpoint), framed(analysis.post)
    return render("answer", checkpoint=checkpoint, analysis=analysis, record=record, picture=picture, offers=offers)


def comparison(checkpoints: Mapping[str, Checkpoint], results: Mapping[str, Prediction | str]) -> Markup:
    """A text in the place of a prediction says why there is none yet."""
    rows = [(checkpoints[name], result, track_record(checkpoints[name])) for name, result in results.items()]
    camps = {
        verdict: [
            name for name, result in results.items() if isinstance(result, Prediction) and result.verdict == verdict
        ]
        for verdict in Verdict
    }
    approaches = {each.title: each.model_class.approach for each in checkpoints.values() if each.model_class.approach}
    return render(
        "comparison",
        rows=rows,
        camps={verdict: names for verdict, names in camps.items() if names},
        approaches=approaches,
    )


def signals(checkpoint: Checkpoint, prediction: Prediction) -> Markup:
    gauges = [
        _gauge(checkpoint.signals[name], value, checkpoint.predictions[name].to_numpy())
        for name, value in prediction.signals.items()
        if isinstance(value, float)
    ]
    return render("signals", gauges=gauges, caption=prediction.signals.get("caption"))


def _gauge(signal: Signal, value: float, held_out: np.ndarray) -> dict[str, Any]:
    counts, edges = np.histogram(held_out, np.histogram_bin_edges([value, *held_out, *(signal.scale or ())], BARS))
    return {
        "signal": signal,
        "value": value,
        "ends": (edges[0], edges[-1]),
        "place": (value - edges[0]) / (edges[-1] - edges[0]),
        "bars": counts / counts.max(),
        "above": np.mean(held_out < value),
        "range": (held_out.min(), held_out.max()),
    }
