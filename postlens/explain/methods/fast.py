"""Integrated gradients through the network alone, on the features that the verdict already computed."""

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from postlens.explain.ablation import word_scores
from postlens.explain.attribution import Attribution, AttributionTarget, Method, per_row, smoothed
from postlens.progress import Progress

STEPS = 6


def attribute(subject: AttributionTarget, progress: Progress) -> Attribution:
    scores = seam_scores(subject)
    return Attribution(word_scores(subject, scores), seam_map(subject, scores), subject.by_omission)


def seam_map(subject: AttributionTarget, scores: dict[str, Tensor] | None = None) -> Tensor:
    return smoothed(subject.region_scores(scores or seam_scores(subject)).view(1, -1))[0]


@torch.enable_grad()
def seam_scores(subject: AttributionTarget) -> dict[str, Tensor]:
    """A score for each row of each explained feature, and of each other input that has a row for each region."""
    moved = [*subject.explained, *(each.feature for each in subject.fixed if each.by_region)]
    given, neutral = subject.features | subject.held, subject.neutral | subject.neutral_fixed

    def log_odds(*inputs: Tensor) -> Tensor:
        return subject.differentiable(subject.held | dict(zip(moved, inputs, strict=True)))

    ends = (tuple(each[name] for name in moved) for each in (given, neutral))
    attributions = IntegratedGradients(log_odds).attribute(*ends, n_steps=STEPS)
    return dict(zip(moved, map(per_row, attributions), strict=True))


METHOD = Method("Fast", "integrated gradients on the backbones' features", attribute)
