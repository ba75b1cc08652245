"""Integrated gradients through the network alone, on the features that the verdict already computed."""

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from postlens.explain.method import Attribution, Method
from postlens.explain.subject import Subject, per_row
from postlens.progress import Progress

STEPS = 6


def attribute(subject: Subject, progress: Progress) -> Attribution:
    scores = seam_scores(subject)
    return Attribution(subject.word_scores(scores), subject.region_scores(scores), subject.by_omission)


@torch.enable_grad()
def seam_scores(subject: Subject) -> dict[str, Tensor]:
    """A score for each row of each explained feature."""
    inputs, blank = (tuple(each[name] for name in subject.explained) for each in (subject.features, subject.blank))
    attributions = IntegratedGradients(subject.at_seam).attribute(inputs, blank, n_steps=STEPS)
    return dict(zip(subject.explained, map(per_row, attributions), strict=True))


METHOD = Method("Fast", "integrated gradients on the backbones' features", attribute)
