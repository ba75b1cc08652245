"""Integrated gradients through the network alone, on the features that the verdict already computed."""

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from postlens.explain.method import Attribution, Method
from postlens.explain.omission import word_scores
from postlens.explain.regions import smoothed
from postlens.explain.subject import Subject, per_row
from postlens.progress import Progress

STEPS = 6


def attribute(subject: Subject, progress: Progress) -> Attribution:
    scores = seam_scores(subject)
    return Attribution(word_scores(subject, scores), seam_map(subject, scores), subject.by_omission)


def seam_map(subject: Subject, scores: dict[str, Tensor] | None = None) -> Tensor:
    return smoothed(subject.region_scores(scores or seam_scores(subject)).view(1, -1))[0]


@torch.enable_grad()
def seam_scores(subject: Subject) -> dict[str, Tensor]:
    """A score for each row of each explained feature, and of each other input that has a row for each region."""
    given = {name: subject.features[name] for name in subject.explained} | {
        each.feature: each.value for each in subject.fixed
    }
    neutral = subject.neutral | subject.neutral_fixed
    attributions = IntegratedGradients(subject.at_seam).attribute(
        tuple(given.values()), tuple(neutral[name] for name in given), n_steps=STEPS
    )
    return {name: per_row(each) for name, each in zip(given, attributions, strict=True) if each.ndim > 1}


METHOD = Method("Fast", "integrated gradients on the backbones' features", attribute)
