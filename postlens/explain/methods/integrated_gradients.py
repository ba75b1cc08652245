"""Integrated gradients from the token embeddings and the pixels."""

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from postlens.explain.attribution import Attribution, AttributionTarget, Completeness, Method, per_row
from postlens.progress import Progress

STEPS = 50
STEP_BATCH = 2  # Bounds the memory of the backward pass through the backbones.


def attribute(target: AttributionTarget, progress: Progress) -> Attribution:
    inputs, blank, done = target.backbone_inputs(), target.backbone_inputs(blank=True), 0

    def log_odds_with_progress(*steps: Tensor) -> Tensor:
        nonlocal done
        progress(done / STEPS)
        done += len(steps[0])
        return target.through_backbones(*steps)

    attributions = IntegratedGradients(log_odds_with_progress).attribute(
        inputs, blank, n_steps=STEPS, internal_batch_size=STEP_BATCH
    )
    with torch.no_grad():
        change = float(target.log_odds() - target.log_odds(**target.blank))
        error = abs(sum(float(values.sum()) for values in attributions) - change)
    names = [text.feature for text in target.texts] + [image.feature for image in target.images]
    by_feature = dict(zip(names, attributions, strict=True))
    tokens = {text.feature: per_row(by_feature[text.feature]) for text in target.texts}
    # Single pixels' scores are mostly noise, so they are added up over the same regions as the other methods'.
    pixels = {image.feature: by_feature[image.feature].detach().sum(dim=1).flatten().cpu() for image in target.images}
    completeness = Completeness(change, error)
    return Attribution(lambda: target.tokens_to_words(tokens), target.region_scores(pixels), completeness=completeness)


METHOD = Method(
    "Integrated gradients",
    "integrated gradients through the whole backbones, from a blank post",
    attribute,
    slow=True,
    float32=True,
)
