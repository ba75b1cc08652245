"""All that it takes to build an untrained model: what a recipe and a checkpoint have in common."""

from typing import Any, Self

from pydantic import Field, field_validator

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
