"""How far each word and each region pushed toward fake, by three methods."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import torch
import torch.nn.functional as F
from captum.attr import IntegratedGradients, LayerGradCam
from torch import Tensor, nn

from postlens.explain.subject import Subject
from postlens.progress import Progress

SEAM_STEPS = 6
STEPS = 50
STEPS_AT_ONCE = 2  # Bounds the memory of the backward pass through both backbones.


class Method(StrEnum):
    FAST = "fast"
    INTEGRATED_GRADIENTS = "integrated-gradients"
    GRAD_CAM = "grad-cam"


class Completeness(NamedTuple):
    """Integrated gradients should add up to the change in log-odds from the blank post."""

    change: float
    error: float


class Attribution(NamedTuple):
    words: Tensor  # (words,)
    regions: Tensor  # (rows, columns)
    completeness: Completeness | None = None


def attribute(subject: Subject, method: Method, progress: Progress) -> Attribution:
    with torch.enable_grad():
        match method:
            case Method.FAST:
                return at_the_seam(subject)
            case Method.INTEGRATED_GRADIENTS:
                return through_the_backbones(subject, progress)
            case Method.GRAD_CAM:
                return grad_cam(subject)


def at_the_seam(subject: Subject) -> Attribution:
    words, regions = _seam_gradients(subject)
    return Attribution(per_word(subject, words), regions)


def region_scores(subject: Subject) -> Tensor:
    return _seam_gradients(subject)[1]


def _seam_gradients(subject: Subject) -> tuple[Tensor, Tensor]:
    """Integrated gradients through the network alone, on the features that the verdict already computed."""
    inputs, blank = ((each["words"], each["regions"]) for each in (subject.features, subject.blank))
    words, regions = IntegratedGradients(subject.at_seam).attribute(inputs, blank, n_steps=SEAM_STEPS)
    return per_token(words), per_token(regions).view(subject.side, subject.side)


def through_the_backbones(subject: Subject, progress: Progress) -> Attribution:
    inputs, blank, done = subject.backbone_inputs(), subject.backbone_inputs(blank=True), 0

    def counting(embeddings: Tensor, pixels: Tensor) -> Tensor:
        nonlocal done
        progress(done / STEPS)
        done += len(embeddings)
        return subject.through_backbones(embeddings, pixels)

    tokens, pixels = IntegratedGradients(counting).attribute(
        inputs, blank, n_steps=STEPS, internal_batch_size=STEPS_AT_ONCE
    )
    with torch.no_grad():
        change = float(subject.log_odds() - subject.log_odds(**subject.blank))
        error = abs(float(tokens.sum() + pixels.sum()) - change)
        # Single pixels' scores are mostly noise, so they are added up over the same regions as the other methods'.
        regions = F.adaptive_avg_pool2d(pixels.sum(dim=1), subject.side)[0] * (pixels.shape[-1] / subject.side) ** 2
    return Attribution(subject.token_shares @ per_token(tokens), regions.float().cpu(), Completeness(change, error))


def grad_cam(subject: Subject) -> Attribution:
    """At the last layer of each backbone, and signed. Captum hooks a layer made for this call, channels first."""
    words, regions = subject.features["words"], subject.features["regions"]

    def cam(features: Tensor, rest: Callable[[Tensor], Tensor]) -> Tensor:
        tap = nn.Identity()
        explainer = LayerGradCam(lambda channels: rest(tap(channels).mT.reshape(features.shape)), tap)
        return explainer.attribute(features.flatten(2).mT.clone().requires_grad_())[0, 0].detach().cpu()

    return Attribution(
        per_word(subject, cam(words, lambda changed: subject.at_seam(changed, regions))),
        cam(regions, lambda changed: subject.at_seam(words, changed)).view(subject.side, subject.side),
    )


@torch.no_grad()
def per_word(subject: Subject, scores: Tensor) -> Tensor:
    """Where the seam has one vector for the whole text, a word's score is what the answer loses without it."""
    if subject.model.text.summarises:
        return subject.spread(subject.log_odds() - subject.log_odds(words=subject.omissions))
    return subject.token_shares @ scores


def per_token(attributions: Tensor) -> Tensor:
    """(1, tokens, ...) to (tokens,)."""
    return attributions.detach()[0].flatten(1).sum(dim=1).float().cpu()
