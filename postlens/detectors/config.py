"""A model's specification, and a checkpoint's `config.json`, which adds the results of training."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator
from scipy.special import expit

from postlens.detectors.abstention import AbstentionRules
from postlens.encoders.backbone import Backbone
from postlens.encoders.preprocessing import Preprocessing
from postlens.settings import Settings, validating

FORMAT_VERSION = 5
CAPTIONER = "captioner"


class ModelSpec(Settings):
    """Everything needed to build an untrained model: the part that a recipe and a checkpoint have in common."""

    architecture: str
    network: dict[str, Any] = Field(default_factory=dict)
    backbones: dict[str, Backbone]  # by the name of an encoder, or `captioner`
    preprocessing: Preprocessing = Preprocessing()
    preprocessing_for: dict[str, dict[str, Any]] = Field(default_factory=dict)  # overrides, by the name of an encoder

    @field_validator("backbones", mode="before")
    @classmethod
    def null_is_no_backbone(cls, given: Any) -> Any:
        return {name: spec for name, spec in given.items() if spec is not None} if isinstance(given, dict) else given

    @property
    def distinct_backbones(self) -> list[Backbone]:
        """The backbones without duplicates, since one may serve several encoders."""
        return list(dict.fromkeys(self.backbones.values()))

    def preprocessing_of(self, encoder: str) -> Preprocessing:
        with validating(f"preprocessing_for.{encoder}"):
            return Preprocessing.model_validate(dict(self.preprocessing) | self.preprocessing_for.get(encoder, {}))

    def pinned(self) -> Self:
        backbones = {name: backbone.pinned() for name, backbone in self.backbones.items()}
        return self.model_copy(update={"backbones": backbones})

    def as_published(self) -> Self:
        """A copy with every backbone pretrained and frozen. Such a model loads no backbone until it is used."""
        frozen = {"fine_tune": False, "pretrained": True}
        backbones = {name: backbone.model_copy(update=frozen) for name, backbone in self.backbones.items()}
        return self.model_copy(update={"backbones": backbones})


class Calibration(Settings):
    temperature: float = Field(default=1.0, gt=0)
    bias: float = 0.0

    def log_odds(self, logit: Any) -> Any:
        return logit / self.temperature + self.bias

    def probability(self, logit: float | np.ndarray) -> Any:
        return expit(self.log_odds(logit))


class TrainingSummary(Settings):
    """The training data and settings, as reported on the model card."""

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
