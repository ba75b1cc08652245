"""Trace a post through a detector, and recompute the prediction with other gates, deviation or JPEG history."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from postlens.detectors.detector import Detector, why_unscored
from postlens.detectors.diagrams.block import GatedLogit, Trace
from postlens.detectors.prediction import Prediction, verdict_of
from postlens.detectors.readouts import Histograms
from postlens.errors import PostlensError
from postlens.photos.screenshot import framed
from postlens.post import Box, Photo, Post

DEVIATIONS, SCORES = np.linspace(0, 2, 201), np.linspace(0, 1, 201)
RESIZE_FACTOR = 0.9  # Resizing removes the traces of earlier JPEG compression.


class GateSweep(NamedTuple):
    """The log-odds for any deviation and gates: `closed` at that deviation, plus each gate times its slope."""

    deviations: list[float]
    own: int  # the index of the post's own deviation
    gates: list[list[float]]  # the text's curve, and the photo's
    closed: list[float]  # the log-odds at each deviation, with both gates at 0
    slopes: list[float]
    verdicts: list[list[str]]  # at each of `SCORES`: first with deviation below the mismatch threshold, then above it
    mismatched: list[bool]
    temperature: float  # with the bias, to undo the calibration
    bias: float


class Save(NamedTuple):
    title: str
    prediction: Prediction
    histograms: list[Histograms]


@torch.no_grad()
def trace_of(detector: Detector, post: Post) -> tuple[Trace, Prediction]:
    if problems := why_unscored(post):
        raise PostlensError(problems[0])
    [post] = detector.model.captioned([replace(framed(post), frame=Box())])
    prediction, features = detector.predict(post), detector.features([post])
    return Trace(detector.model, post, features, detector.model.network(features), prediction.p_fake or 0), prediction


@torch.no_grad()
def gate_sweep(detector: Detector, trace: Trace, prediction: Prediction, logit: GatedLogit) -> GateSweep:
    config, deviations = detector.checkpoint.config, DEVIATIONS.copy()
    own = int(np.abs(deviations - float(prediction.signals["deviation"])).argmin())
    deviations[own] = prediction.signals["deviation"]
    swept = torch.tensor(deviations).to(trace.output.logits)
    closed, text_open, photo_open = (
        config.calibration.log_odds(logit(trace, swept, swept.new_tensor(gates).expand(len(swept), 2)))
        for gates in ([0, 0], [1, 0], [0, 1])
    )
    # Reasons to abstain that hold at any gates and deviation, such as the post being unlike the training posts.
    fixed_reasons = [
        reason
        for reason in prediction.reasons
        if reason not in config.unsure.reasons(trace.p_fake, prediction.signals, {})
    ]
    has_signs = prediction.signs is not None
    verdicts = [
        [
            verdict_of(
                p, fixed_reasons + config.unsure.reasons(p, prediction.signals | {"deviation": deviation}, {})
            ).headline(has_signs)
            for p in SCORES
        ]
        for deviation in (-np.inf, np.inf)
    ]
    return GateSweep(
        deviations.tolist(),
        own,
        [curve.tolist() for curve in trace.model.gate_curves(swept).values()],
        closed.tolist(),
        [float((opened - closed)[own]) for opened in (text_open, photo_open)],
        verdicts,
        [config.unsure.mismatched({"deviation": deviation}) for deviation in deviations.tolist()],
        config.calibration.temperature,
        config.calibration.bias,
    )


def saved_once_and_twice(detector: Detector, post: Post, first: int, last: int) -> list[Save]:
    """Compare single and double JPEG compression. Both end at quality `last` and keep the post's caption."""
    post, picture = trace_of(detector, post)[0].post, framed(post).photo.upright()
    fresh = Photo.from_image(picture.resize([max(round(RESIZE_FACTOR * side), 1) for side in picture.size]), "BMP")
    photos = {
        f"Saved once, at quality {last}": fresh.recompressed(last),
        f"Saved twice, at {first} and then {last}": fresh.recompressed(first).recompressed(last),
    }
    traces = {title: trace_of(detector, replace(post, image=photo)) for title, photo in photos.items()}
    return [
        Save(title, answer, detector.model.histograms(dict(trace.features)))
        for title, (trace, answer) in traces.items()
    ]
