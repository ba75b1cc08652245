"""Grad-CAM at the last layer of each backbone, with its sign kept."""

from captum.attr import LayerGradCam
from torch import Tensor, nn

from postlens.explain.ablation import word_scores
from postlens.explain.attribution import Attribution, AttributionTarget, Method
from postlens.progress import Progress


def attribute(subject: AttributionTarget, progress: Progress) -> Attribution:
    scores = {name: activation_map(subject, name) for name in subject.explained}
    return Attribution(word_scores(subject, scores), subject.region_scores(scores), subject.by_omission)


def activation_map(subject: AttributionTarget, feature: str) -> Tensor:
    """Captum hooks a layer made for this call, and wants the channels first."""
    values, tap = subject.features[feature], nn.Identity()

    def log_odds(channels: Tensor) -> Tensor:
        changed = subject.features | {feature: tap(channels).mT.reshape(values.shape)}
        return subject.differentiable(subject.held | {name: changed[name] for name in subject.explained})

    channels = values.flatten(2).mT.clone().requires_grad_()
    return LayerGradCam(log_odds, tap).attribute(channels)[0, 0].detach().cpu()


METHOD = Method("Grad-CAM", "Grad-CAM on the backbones' last layers", attribute)
