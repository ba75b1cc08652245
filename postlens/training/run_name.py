"""A run is named after all that shapes it, so that whatever changes starts afresh and nothing stale is reused."""

import hashlib
import json
from dataclasses import asdict

from postlens.data.dataset import Dataset
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.registry import build_model, outside_source
from postlens.training.recipe import Recipe
from postlens.versions import code_version


def run_name(recipe: Recipe, dataset: Dataset) -> str:
    """Settings count whether they were written down or left to their defaults."""
    model, start = build_model(recipe.as_published()), recipe.training.start_from
    shape = {
        "recipe": recipe.pinned().model_dump(exclude={"network": True, "backbones": {"__all__": {"megabytes"}}}),
        "network": asdict(model.config),
        "start": start and Checkpoint.open(start).digest,
        "posts": dataset.digest(),
        "sources": [example.source for example in dataset.examples],
        "code": [code_version(), model.version, *(encoder.version for encoder in model.encoders)],
    }
    if files := outside_source(recipe.architecture):
        shape["source"] = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    return hashlib.sha256(json.dumps(shape, sort_keys=True, default=str).encode()).hexdigest()[:12]
