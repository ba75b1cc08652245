"""A model's specification, and a checkpoint's `config.json`, which adds what training found.

All that it takes to build an untrained model: what a recipe and a checkpoint have in common.

A checkpoint's `config.json`.
"""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator
from scipy.special import expit

from postlens.detectors.abstention import AbstentionRules
from postlens.encoders.backbone import Backbone
from postlens.encoders.preprocessing import Preprocessing
from postlens.settings import Settings, validating

CAPTIONER = "captioner"


class ModelSpec(Settings):
    architecture: str
    network: dict[str, Any] = Field(default_factory=dict)
    backbones: dict[str, Backbone]  # by the name of an encoder, or `captioner`
    preprocessing: Preprocessing = Preprocessing()
    preprocessing_for: dict[str, dict[str, Any]] = Field(default_factory=dict)  # an encoder's own changes to that

    @field_validator("backbones", mode="before")
    @classmethod
    def null_is_no_backbone(cls, given: Any) -> Any:
        return {name: each for name, each in given.items() if each is not None} if isinstance(given, dict) else given

    @property
    def distinct_backbones(self) -> list[Backbone]:
        """One backbone may serve several encoders."""
        return list(dict.fromkeys(self.backbones.values()))

    def preprocessing_of(self, encoder: str) -> Preprocessing:
        with validating(f"preprocessing_for.{encoder}"):
            return Preprocessing.model_validate(dict(self.preprocessing) | self.preprocessing_for.get(encoder, {}))

    def pinned(self) -> Self:
        return self.model_copy(update={"backbones": {name: each.pinned() for name, each in self.backbones.items()}})

    def as_published(self) -> Self:
        """With every backbone frozen. Such a model loads nothing until it is used."""
        frozen = {"fine_tune": False, "pretrained": True}
        backbones = {name: each.model_copy(update=frozen) for name, each in self.backbones.items()}
        return self.model_copy(update={"backbones": backbones})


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
