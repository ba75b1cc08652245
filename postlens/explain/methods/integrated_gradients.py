"""Integrated gradients from the token embeddings and the pixels."""

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from postlens.explain.attribution import Attribution, AttributionTarget, Completeness, Method, per_row
from postlens.progress import Progress

STEPS = 50
STEPS_AT_ONCE = 2  # Bounds the memory of the backward pass through the backbones.


def attribute(subject: AttributionTarget, progress: Progress) -> Attribution:
    inputs, blank, done = subject.backbone_inputs(), subject.backbone_inputs(blank=True), 0

    def counting(*steps: Tensor) -> Tensor:
        nonlocal done
        progress(done / STEPS)
        done += len(steps[0])
        return subject.through_backbones(*steps)

    attributions = IntegratedGradients(counting).attribute(
        inputs, blank, n_steps=STEPS, internal_batch_size=STEPS_AT_ONCE
    )
    with torch.no_grad():
        change = float(subject.log_odds() - subject.log_odds(**subject.blank))
        error = abs(sum(float(each.sum()) for each in attributions) - change)
    names = [text.feature for text in subject.texts] + [image.feature for image in subject.images]
    by_feature = dict(zip(names, attributions, strict=True))
    tokens = {text.feature: per_row(by_feature[text.feature]) for text in subject.texts}
    # Single pixels' scores are mostly noise, so they are added up over the same regions as the other methods'.
    pixels = {image.feature: by_feature[image.feature].detach().sum(dim=1).flatten().cpu() for image in subject.images}
    completeness = Completeness(change, error)
    return Attribution(subject.tokens_to_words(tokens), subject.region_scores(pixels), completeness=completeness)


METHOD = Method(
    "Integrated gradients",
    "integrated gradients through the whole backbones, from a blank post",
    attribute,
    slow=True,
    float32=True,
)
