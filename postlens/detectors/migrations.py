"""From checkpoints of format versions 1 to 4 to today's networks, which then give the same probabilities."""

from typing import Any

import torch
from torch import Tensor

CHANGED_IN = 4
RENAMED_IN = 5  # Until then, `bsean-plus` was the network that is now `linear`.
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

Stored = dict[str, Any]
"""A `config.json` as it was written."""


def current_config(stored: Stored) -> Stored:
    if stored["format_version"] >= RENAMED_IN or stored.get("architecture") != "bsean-plus":
        return stored
    network = {name: value for name, value in stored["network"].items() if name not in DROPPED_FROM_PLUS}
    two_sided = {"mismatch_from": None} if stored["format_version"] < CHANGED_IN else {}
    return stored | {"architecture": "linear", "network": network | two_sided}


def current_weights(stored: Stored, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Of a checkpoint from before `CHANGED_IN`."""
    if stored["architecture"] == "bsean-plus":
        return _with_cues_folded_in(stored["network"], weights)
    if "network.sdc.to_logits.weight" in weights:  # Its gates read the deviation as it is.
        neutral = {"steps": torch.tensor(0), "mean": torch.tensor(0.0), "variance": torch.tensor(1.0)}
        return weights | {f"network.sdc.standardise.{name}": value for name, value in neutral.items()}
    return weights


def _with_cues_folded_in(network: Stored, stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """A cue was a fixed direction added to a head. The offsets of events acted in training alone."""
    weights = {name: values.float() for name, values in stored.items() if name != "network.offsets"}
    for side in "text", "image":
        cue = network[f"{side}_cue"] * weights.pop(f"network.{side}.cue")
        weights[f"network.{side}.weight"] += cue * weights[f"network.{side}.scale"]
    return weights
