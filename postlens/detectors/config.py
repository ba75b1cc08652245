"""A checkpoint's `config.json`."""

from typing import Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from postlens.detectors.abstention import AbstentionRules
from postlens.detectors.spec import ModelSpec
from postlens.settings import Settings

FORMAT_VERSION = 5


class Calibration(Settings):
    temperature: float = Field(default=1.0, gt=0)
    bias: float = 0.0

    def log_odds(self, logit: Any) -> Any:
        return logit / self.temperature + self.bias

    def probability(self, logit: float | np.ndarray) -> Any:
        return expit(self.log_odds(logit))


class TrainingSummary(Settings):
    """What the model learned from, as its cards tell it."""

    data: str
    kind: str
    credit: str
    posts: int
    photos: int
    held_out: Literal["events", "photos", "posts"]  # what the test split has that training never saw
    epoch: int
    settings: dict[str, Any]


class CheckpointConfig(ModelSpec):
    format_version: int = FORMAT_VERSION
    labels: tuple[Literal["real"], Literal["fake"]] = ("real", "fake")
    calibration: Calibration = Calibration()
    unsure: AbstentionRules = AbstentionRules()
    learned: TrainingSummary
