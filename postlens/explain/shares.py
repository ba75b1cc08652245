"""How much of the answer came from each kind of input, by ablation."""

from itertools import product

import torch
from captum.attr import ShapleyValues
from torch import Tensor

from postlens.explain.subject import Subject


@torch.no_grad()
def shares(subject: Subject) -> dict[str, float]:
    """Exact Shapley values, in log-odds: they add up to the change from a post with every input neutral."""
    inputs = {
        "text": [text.feature for text in subject.model.wording_encoders],
        "image": subject.grids,
        **{each.name: [each.feature] for each in subject.fixed},
    }
    given = subject.features | subject.held
    neutral = subject.features | subject.neutral | subject.neutral_fixed
    # Captum walks through every order of the inputs; one batch holds all the combinations that it will meet.
    combinations = list(product([0, 1], repeat=len(inputs)))
    batch = {
        feature: torch.cat([(given if present[place] else neutral)[feature] for present in combinations])
        for place, features in enumerate(inputs.values())
        for feature in features
    }
    outcomes = subject.log_odds(**batch).cpu().view([2] * len(inputs))

    def outcome(present: Tensor) -> Tensor:
        return outcomes[tuple(present.long().T)]

    values = ShapleyValues(outcome).attribute(torch.ones(1, len(inputs)))
    return dict(zip(inputs, values[0].tolist(), strict=True))
