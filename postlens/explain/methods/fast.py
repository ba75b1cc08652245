"""Integrated gradients on the cached backbone features, with no pass through the backbones."""

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from postlens.explain.ablation import word_scores
from postlens.explain.attribution import Attribution, AttributionTarget, Method, per_row, smoothed
from postlens.progress import Progress

STEPS = 6


def attribute(target: AttributionTarget, progress: Progress) -> Attribution:
    scores = feature_scores(target)
    return Attribution(lambda: word_scores(target, scores), fast_heatmap(target, scores), target.uses_occlusion)


def fast_heatmap(target: AttributionTarget, scores: dict[str, Tensor] | None = None) -> Tensor:
    return smoothed(target.region_scores(scores or feature_scores(target)).view(1, -1))[0]


@torch.enable_grad()
def feature_scores(target: AttributionTarget) -> dict[str, Tensor]:
    """Attribute to each token or region of the backbone features, and of any other per-region input."""
    names = [*target.explained, *(fixed.feature for fixed in target.fixed if fixed.by_region)]
    given, neutral = target.features | target.held, target.neutral | target.fixed_baselines

    def log_odds(*inputs: Tensor) -> Tensor:
        return target.log_odds_with_grad(target.held | dict(zip(names, inputs, strict=True)))

    endpoints = (tuple(features[name] for name in names) for features in (given, neutral))
    attributions = IntegratedGradients(log_odds).attribute(*endpoints, n_steps=STEPS)
    return dict(zip(names, map(per_row, attributions), strict=True))


METHOD = Method("Fast", "integrated gradients on the backbones' features", attribute)
