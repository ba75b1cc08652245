"""A recipe: a YAML file that says which model to build and how to train it."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import Field, PositiveFloat, PositiveInt

from postlens.data.splits import LEAKY, Strategy
from postlens.detectors.abstention import AbstentionConfig
from postlens.detectors.config import ModelSpec
from postlens.errors import PostlensError
from postlens.files import assets
from postlens.settings import Settings, validating


def optional(default: Any, **limits: Any) -> Any:
    """A setting that few recipes have. It is written down only where it is used, so it renames no other run."""
    return Field(default=default, exclude_if=lambda value: value == default, **limits)


class Training(Settings):
    seed: int = Field(default=0, ge=0)
    start_from: str | None = None
    split: Strategy = "official"
    epochs: PositiveInt = 20
    patience: PositiveInt = 4
    monitor: Literal["auc", "accuracy", "macro_f1"] = "auc"
    # As the papers monitor: every validation post counts once, and the outputs are not calibrated first.
    monitor_per_post: bool = optional(False)
    choose_epoch_on_test: bool = optional(False)  # a leak, which exists so that its effect can be measured
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 1e-4
    gate_learning_rate: PositiveFloat | None = None
    head_learning_rate: PositiveFloat | None = optional(None)
    weight_decay: float = Field(default=0.01, ge=0)
    # One photo can carry a thousand posts. `None` lifts either limit.
    max_posts_per_photo: PositiveInt | None = 16
    draws_per_photo: PositiveInt | None = 1
    # Whether an event's fake and real photos are drawn equally often, so that its topic says nothing of the label.
    balance_events: bool = False
    # The share of draws that get a random other photo. With few photos, a network otherwise learns them by heart
    # and never reads the text.
    photo_swap: float = Field(default=0, ge=0, le=1)
    reposts: bool = False  # whether each draw comes with a cropped, resized and re-saved copy of its photo
    repost_penalty: float = Field(default=0, ge=0)  # on the squared difference between the two logits
    repost_share: float = optional(1, gt=0, le=1)  # of the photos that get such a copy
    pastes: float = optional(0, ge=0, le=1)  # the share of true photos that also come with an object pasted in
    workers: int | None = Field(default=None, ge=0, exclude=True)  # They change no result, so they name no run.

    @property
    def leaks(self) -> bool:
        """Whether the test figures are flattered."""
        return self.split in LEAKY or self.choose_epoch_on_test


class Recipe(ModelSpec):
    training: Training = Training()
    unsure: AbstentionConfig = AbstentionConfig()


def recipe_names() -> list[str]:
    return sorted(path.stem for path in (assets() / "recipes").glob("*.yaml"))


def load_recipe(reference: str, overrides: Sequence[str] = ()) -> Recipe:
    """A shipped name or a file, changed by overrides such as `training.epochs=3`."""
    settings = reduce(_merge, map(_parse_override, overrides), _read(reference, Path(), []))
    with validating(f"The recipe '{reference}'"):
        return Recipe.model_validate(settings)


def extended_recipe(path: Path) -> str | None:
    """The shipped name or the file that a recipe file extends."""
    base = _parse(path.read_bytes(), f"The recipe '{path}'").get("extends")
    return base if base is None or base in recipe_names() else str((path.parent / str(base)).resolve())


def _read(reference: str, beside: Path, extending: list[Path]) -> dict[str, Any]:
    path = assets() / "recipes" / f"{reference}.yaml" if reference in recipe_names() else (beside / reference).resolve()
    if not path.is_file():
        raise PostlensError(f"'{reference}' is neither a recipe file nor one of {', '.join(recipe_names())}.")
    if path in extending:
        raise PostlensError(f"The recipe '{reference}' extends itself.")
    settings = _parse(path.read_bytes(), f"The recipe '{reference}'")
    if not isinstance(settings, dict):
        raise PostlensError(f"The recipe '{reference}' is not a YAML mapping.")
    base = settings.pop("extends", None)
    return _merge(_read(str(base), path.parent, [*extending, path]), settings) if base else settings


def _parse_override(override: str) -> dict[str, Any]:
    key, equals, value = override.partition("=")
    if not equals:
        raise PostlensError(f"--set takes KEY=VALUE, as in training.epochs=3, and not '{override}'.")
    # `epochs=3` is short for `training.epochs=3`.
    names = ["training", key] if key in Training.model_fields else key.split(".")
    return reduce(lambda inner, name: {name: inner}, reversed(names), _parse(value, f"The value of {key}"))


def _parse(text: str | bytes, subject: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise PostlensError(f"{subject} is not valid YAML{f' on line {mark.line + 1}' if mark else ''}.") from error


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    if "id" in changes:  # One backbone's revision and size are no use to another.
        base = {key: value for key, value in base.items() if key not in ("revision", "megabytes")}
    return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
