"""Find, read and write checkpoint folders. Nothing is ever unpickled."""

import json
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.util import find_spec
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd
import regex
import torch
import yaml
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from postlens.detectors.abstention import TrainingReference
from postlens.detectors.config import FORMAT_VERSION, CheckpointConfig
from postlens.detectors.model import Model
from postlens.detectors.readouts import Signal
from postlens.detectors.registry import build_model, model_class
from postlens.encoders.backbone import Backbone
from postlens.errors import PostlensError
from postlens.files import assets, digest_of
from postlens.hub import download, download_model, file_sizes
from postlens.settings import validating

DEFAULT = "bsean-plus"
CONFIG = "config.json"
WEIGHTS = "model.safetensors"
REFERENCE = "reference.safetensors"
PREDICTIONS = "predictions.csv"
CARD = "README.md"
FILES = (CONFIG, WEIGHTS, REFERENCE, PREDICTIONS, CARD)
HUB_REFERENCE = regex.compile(
    r"(?:(?:https?://)?(?:huggingface|hf)\.co/)?(?<repo>[\w.-]+/[\w.-]+)(?:(?:@|/tree/)(?<revision>\S+)|/)?"
)
NEUTRAL_PREFIX = "neutral."
TEXT_COLUMNS = ("id", "source", "split", "event", "photo_group", "label", "verdict")
SCORE_COLUMNS = ("logit", "p_fake", "probe_p_fake")

# Checkpoints of older format versions are upgraded as they load, and then give the same probabilities as before.
WEIGHTS_CHANGED_IN = 4
RENAMED_IN = 5  # Before this format version, `bsean-plus` named the network that is now `linear`.
DROPPED_FROM_PLUS = (
    "events",
    "hard_negatives",
    "event_offsets",
    "lambda_offsets",
    "lambda_swapped",
    "fake_cues",
    "real_cues",
    "text_cue",
    "image_cue",
)

StoredConfig = dict[str, Any]
"""The contents of a `config.json`, before any upgrade."""


def current_config(stored: StoredConfig) -> StoredConfig:
    if stored["format_version"] >= RENAMED_IN or stored.get("architecture") != "bsean-plus":
        return stored
    network = {name: value for name, value in stored["network"].items() if name not in DROPPED_FROM_PLUS}
    two_sided = {"mismatch_from": None} if stored["format_version"] < WEIGHTS_CHANGED_IN else {}
    return stored | {"architecture": "linear", "network": network | two_sided}


def current_weights(stored: StoredConfig, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Upgrade the weights of a checkpoint whose format version is below `WEIGHTS_CHANGED_IN`."""
    if stored["architecture"] == "bsean-plus":
        return _merge_cues_into_heads(stored["network"], weights)
    if "network.sdc.to_logits.weight" in weights:  # The old gates read the deviation without standardising it.
        identity = {"steps": torch.tensor(0), "mean": torch.tensor(0.0), "variance": torch.tensor(1.0)}
        return weights | {f"network.sdc.standardise.{name}": value for name, value in identity.items()}
    return weights


def _merge_cues_into_heads(network: StoredConfig, stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """Add each cue (a fixed direction) to its head's weights. Drop the per-event offsets, which only training used."""
    weights = {name: values.float() for name, values in stored.items() if name != "network.offsets"}
    for side in "text", "image":
        cue = network[f"{side}_cue"] * weights.pop(f"network.{side}.cue")
        weights[f"network.{side}.weight"] += cue * weights[f"network.{side}.scale"]
    return weights


def shipped_names() -> list[str]:
    return list(_descriptions())


@cache
def _descriptions() -> dict[str, dict[str, str]]:
    return yaml.safe_load((assets() / "checkpoints" / "names.yaml").read_bytes())


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A checkpoint folder. Opening it reads only the config; the other files are read on first use."""

    name: str
    folder: Path
    config: CheckpointConfig

    @classmethod
    def open(cls, reference: str | PathLike[str] | None = None) -> Self:
        """Open a shipped name, a folder, or a Hub repo (`user/repo` or `user/repo@revision`), tried in that order."""
        return cls.read(*_locate(DEFAULT if reference is None else reference))

    @classmethod
    def read(cls, name: str, folder: Path) -> Self:
        try:
            stored = json.loads((folder / CONFIG).read_bytes())
            newer, stored = stored["format_version"] > FORMAT_VERSION, current_config(stored)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise PostlensError(
                f"'{name}' is not a Postlens checkpoint: its {CONFIG} is missing or not ours."
            ) from error
        if newer:
            raise PostlensError(f"'{name}' was saved by a newer Postlens; upgrade to open it.")
        with validating(f"The {CONFIG} of '{name}'"):
            return cls(name, folder, CheckpointConfig.model_validate(stored))

    def renamed(self, name: str) -> Self:
        return replace(self, name=name)

    @property
    def model_class(self) -> type[Model]:
        return model_class(self.config.architecture)

    @property
    def title(self) -> str:
        return self.model_class.title

    @property
    def nickname(self) -> str:
        """The name that the page shows for this checkpoint."""
        return self._description.get("name", f"{self.title} · {self.name}")

    @property
    def purpose(self) -> str:
        """A one-line description that helps users choose between checkpoints."""
        learned = self.config.learned
        return self._description.get("purpose", f"For posts like the {learned.posts:,} of {learned.data}.")

    @property
    def _description(self) -> dict[str, str]:
        return _descriptions().get(self.name, {}) if self.folder.parent == assets() / "checkpoints" else {}

    @property
    def signals(self) -> dict[str, Signal]:
        """Descriptions of the numbers that this checkpoint reports beside a verdict."""
        names = self.predictions.columns.drop([*TEXT_COLUMNS, *SCORE_COLUMNS], errors="ignore")
        return {name: self.model_class.signal_descriptions.get(name, Signal(name)) for name in names}

    @property
    def digest(self) -> str:
        return digest_of(self.folder / file for file in (CONFIG, WEIGHTS, REFERENCE))

    @property
    def missing_backbones(self) -> list[Backbone]:
        return [backbone for backbone in self.config.distinct_backbones if not backbone.is_available_locally]

    def load_model(self, precision: torch.dtype = torch.float32) -> Model:
        weights, model = self._tensors(WEIGHTS), build_model(self.config, precision)
        try:
            if self.config.format_version < WEIGHTS_CHANGED_IN:
                weights = current_weights(json.loads((self.folder / CONFIG).read_bytes()), weights)
            model.load_state_dict(weights, strict=True)
        except (RuntimeError, KeyError) as error:
            raise PostlensError(f"The weights of '{self.name}' are incomplete, or do not fit its {CONFIG}.") from error
        if not all(values.isfinite().all() for values in weights.values()):
            raise PostlensError(f"The weights of '{self.name}' are not all finite numbers.")
        return model.eval()

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The saved model's predictions for its validation and test posts."""
        try:
            return read_predictions(self.folder / PREDICTIONS)
        except (OSError, ValueError) as error:
            raise PostlensError(f"The {PREDICTIONS} of '{self.name}' is missing or damaged.") from error

    def training_log(self) -> dict[str, dict[int, float]]:
        """Each scalar, by epoch, of the latest run in `<folder>.training`. Empty without TensorBoard, or such a log."""
        files = list(self.folder.with_name(f"{self.folder.name}.training").glob("*/events.out.tfevents.*"))
        if not (files and find_spec("tensorboard")):
            return {}
        from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

        log = EventAccumulator(str(max(files, key=lambda file: file.stat().st_mtime).parent)).Reload()
        return {tag: {event.step: event.value for event in log.Scalars(tag)} for tag in log.Tags()["scalars"]}

    @cached_property
    def logit_spread(self) -> float:
        """The standard deviation of its uncalibrated logits on its validation posts."""
        return float(self.predictions.logit[self.predictions.split == "validation"].std())

    @cached_property
    def training_files(self) -> set[str]:
        """The SHA-256 of each image file that it, or a checkpoint that it started from, was trained on."""
        return {bytes(digest).hex() for digest in self._tensors(REFERENCE)["photo_sha256"].tolist()}

    @cached_property
    def training_reference(self) -> TrainingReference | None:
        if not self.config.unsure.limits:
            return None
        reference = self._tensors(REFERENCE)
        if not reference.keys() >= {"trigrams", "prototypes"}:
            raise PostlensError(f"The {REFERENCE} of '{self.name}' is incomplete.")
        return TrainingReference(self.config.unsure.languages, reference["trigrams"], reference["prototypes"])

    @cached_property
    def neutral_rows(self) -> dict[str, Tensor]:
        """The attribution baseline for each feature. Checkpoints from before release 0.6 have none."""
        stored = self._tensors(REFERENCE).items()
        return {
            name.removeprefix(NEUTRAL_PREFIX): row.float() for name, row in stored if name.startswith(NEUTRAL_PREFIX)
        }

    def _tensors(self, file: str) -> dict[str, Tensor]:
        try:
            return load_file(self.folder / file)
        except (OSError, SafetensorError) as error:
            raise PostlensError(f"The {file} of '{self.name}' is missing or damaged.") from error


class HubCheckpoint(NamedTuple):
    """A checkpoint on the Hugging Face Hub, of which only the config has been downloaded."""

    repo: str
    checkpoint: Checkpoint
    megabytes: int  # the size of all its files

    @classmethod
    def find(cls, typed: str) -> Self:
        """`typed` is `user/repo`, `user/repo@revision`, or the address of the repo's page. It is never a folder."""
        if not (parts := HUB_REFERENCE.fullmatch(typed.strip())):
            raise PostlensError("Write the model's name on the Hub as user/repo, or as user/repo@revision.")
        repo, revision = parts["repo"], parts["revision"]
        sizes = file_sizes(repo, revision)
        if missing := [name for name in FILES if name not in sizes and name != CARD]:
            raise PostlensError(f"'{repo}' is not a Postlens checkpoint: it has no {missing[0]}.")
        checkpoint = Checkpoint.read(f"{repo}@{revision}" if revision else repo, download(repo, revision, [CONFIG]))
        return cls(repo, checkpoint, ceil(sum(sizes.get(name, 0) for name in FILES) / 1e6))

    def download(self) -> Checkpoint:
        """Download the rest of the same commit. `hub.downloads` shows the progress."""
        download_model(self.repo, self.checkpoint.folder.name, [name for name in FILES if name != WEIGHTS])
        return self.checkpoint


def read_predictions(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=dict.fromkeys(TEXT_COLUMNS, str), keep_default_na=False)


def write_predictions(scored: pd.DataFrame, path: Path) -> None:
    scored.to_csv(path, index=False, float_format="%.7g", lineterminator="\n")


def save_config(folder: Path, config: CheckpointConfig) -> None:
    (folder / CONFIG).write_text(config.model_dump_json(indent=2) + "\n", encoding="utf-8")


def save_weights(folder: Path, model: Model) -> None:
    halves = {name: value.half() if value.is_floating_point() else value for name, value in model.state_dict().items()}
    # safetensors' `save_file` is avoided because it makes the file readable only by its owner.
    (folder / WEIGHTS).write_bytes(save({name: values.cpu().contiguous() for name, values in halves.items()}))


def save_reference(
    folder: Path, training_files: set[str], reference: TrainingReference, neutral: dict[str, Tensor]
) -> None:
    digests = torch.tensor([list(bytes.fromhex(sha256)) for sha256 in sorted(training_files)], dtype=torch.uint8)
    tensors = {"photo_sha256": digests, "trigrams": reference.trigrams, "prototypes": reference.prototypes}
    rows = {f"{NEUTRAL_PREFIX}{name}": row.half().contiguous() for name, row in neutral.items()}
    (folder / REFERENCE).write_bytes(save(tensors | rows))


def _locate(reference: str | PathLike[str]) -> tuple[str, Path]:
    if isinstance(reference, str) and reference in shipped_names():
        return reference, assets() / "checkpoints" / reference
    if Path(reference).is_dir():
        return Path(reference).resolve().name, Path(reference).resolve()
    repo, _, revision = str(reference).partition("@")
    if not isinstance(reference, str) or repo.count("/") != 1 or repo.startswith((".", "/")):
        raise PostlensError(
            f"'{reference}' is not a folder, a Hub repo (user/repo) or one of {', '.join(shipped_names())}."
        )
    return reference, download(repo, revision or None, list(FILES))
