"""How much of the answer came from each kind of input, by ablation."""

from itertools import product

import torch
from captum.attr import ShapleyValues
from torch import Tensor

from postlens.detectors.model import FixedInput
from postlens.explain.subject import Subject


@torch.no_grad()
def shares(subject: Subject) -> dict[str, float]:
    """Exact Shapley values, in log-odds: they add up to the change from a post with every input neutral."""
    inputs = [
        FixedInput("text", "words", subject.features["words"], subject.blank["words"]),
        FixedInput("image", "regions", subject.features["regions"], subject.blank["regions"]),
        *subject.model.fixed_inputs(subject.features),
    ]
    # Captum walks through every order of the inputs; one batch holds all the combinations that it will meet.
    combinations = list(product([0, 1], repeat=len(inputs)))
    batch = {
        each.feature: torch.cat([each.value if present[place] else each.neutral for present in combinations])
        for place, each in enumerate(inputs)
    }
    outcomes = subject.log_odds(**batch).cpu().view([2] * len(inputs))

    def outcome(present: Tensor) -> Tensor:
        return outcomes[tuple(present.long().T)]

    values = ShapleyValues(outcome).attribute(torch.ones(1, len(inputs)))
    return dict(zip((each.name for each in inputs), values[0].tolist(), strict=True))
