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
    """A field that is serialised only if it differs from its default, so adding one changes no existing run's name."""
    return Field(default=default, exclude_if=lambda value: value == default, **limits)


class Training(Settings):
    seed: int = Field(default=0, ge=0)
    start_from: str | None = None
    split: Strategy = "official"
    epochs: PositiveInt = 20
    patience: PositiveInt = 4
    monitor: Literal["auc", "accuracy", "macro_f1"] = "auc"
    # Validate as the papers do: every validation post counts once, and the outputs are not calibrated first.
    monitor_per_post: bool = optional(False)
    choose_epoch_on_test: bool = optional(False)  # a deliberate test leak, so that its effect can be measured
    batch_size: PositiveInt = 32
    accumulate: PositiveInt = optional(1)  # the parts in which trainable backbones read a batch, to save memory
    learning_rate: PositiveFloat = 1e-4
    gate_learning_rate: PositiveFloat | None = None
    head_learning_rate: PositiveFloat | None = optional(None)
    weight_decay: float = Field(default=0.01, ge=0)
    # One photo can carry a thousand posts. These cap the posts kept, and sampled each epoch; `None` is no cap.
    max_posts_per_photo: PositiveInt | None = 16
    draws_per_photo: PositiveInt | None = 1
    # Whether an event's fake and real photos are sampled equally often, so that topic does not predict the label.
    balance_events: bool = False
    # The share of samples whose photo is replaced by a random one. With few photos, a network otherwise memorises them
    # and never reads the text.
    photo_swap: float = Field(default=0, ge=0, le=1)
    reposts: bool = False  # whether each sample comes with a cropped, resized and re-saved copy of its photo
    repost_penalty: float = Field(default=0, ge=0)  # the weight of the MSE between a post's and its copy's logits
    repost_share: float = optional(1, gt=0, le=1)  # the share of photos that get such a copy
    pastes: float = optional(0, ge=0, le=1)  # the share of real photos that also come with an object pasted in
    workers: int | None = Field(default=None, ge=0, exclude=True)  # Changes no result, so not in a run's name.

    @property
    def leaks(self) -> bool:
        """Whether test data leaks into training or model selection, which inflates the test metrics."""
        return self.split in LEAKY or self.choose_epoch_on_test


class Recipe(ModelSpec):
    training: Training = Training()
    unsure: AbstentionConfig = AbstentionConfig()


def recipe_names() -> list[str]:
    return sorted(path.stem for path in (assets() / "recipes").glob("*.yaml"))


def load_recipe(reference: str, overrides: Sequence[str] = ()) -> Recipe:
    """Load a shipped recipe by name, or a recipe file, and apply overrides such as `training.epochs=3`."""
    settings = reduce(_merge, map(_parse_override, overrides), _read(reference, Path(), []))
    with validating(f"The recipe '{reference}'"):
        return Recipe.model_validate(settings)


def extended_recipe(path: Path) -> str | None:
    """The shipped name or the file that a recipe file extends."""
    base = _parse(path.read_bytes(), f"The recipe '{path}'").get("extends")
    return base if base is None or base in recipe_names() else str((path.parent / str(base)).resolve())


def _read(reference: str, folder: Path, visited: list[Path]) -> dict[str, Any]:
    path = assets() / "recipes" / f"{reference}.yaml" if reference in recipe_names() else (folder / reference).resolve()
    if not path.is_file():
        raise PostlensError(f"'{reference}' is neither a recipe file nor one of {', '.join(recipe_names())}.")
    if path in visited:
        raise PostlensError(f"The recipe '{reference}' extends itself.")
    settings = _parse(path.read_bytes(), f"The recipe '{reference}'")
    if not isinstance(settings, dict):
        raise PostlensError(f"The recipe '{reference}' is not a YAML mapping.")
    base = settings.pop("extends", None)
    return _merge(_read(str(base), path.parent, [*visited, path]), settings) if base else settings


def _parse_override(override: str) -> dict[str, Any]:
    key, equals, value = override.partition("=")
    if not equals:
        raise PostlensError(f"--set takes KEY=VALUE, as in training.epochs=3, and not '{override}'.")
    # `epochs=3` is short for `training.epochs=3`.
    names = ["training", key] if key in Training.model_fields else key.split(".")
    return reduce(lambda inner, name: {name: inner}, reversed(names), _parse(value, f"The value of {key}"))


def _parse(text: str | bytes, description: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise PostlensError(f"{description} is not valid YAML{f' on line {mark.line + 1}' if mark else ''}.") from error


def _merge(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    if "id" in changes:  # A new backbone must not inherit the old one's revision and size.
        base = {key: value for key, value in base.items() if key not in ("revision", "megabytes")}
    return base | {key: _merge(base.get(key), value) for key, value in changes.items()}
