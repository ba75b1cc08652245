"""Grad-CAM at the last layer of each backbone, with its sign kept."""

from captum.attr import LayerGradCam
from torch import Tensor, nn

from postlens.explain.ablation import word_scores
from postlens.explain.attribution import Attribution, AttributionTarget, Method
from postlens.progress import Progress


def attribute(target: AttributionTarget, progress: Progress) -> Attribution:
    scores = {name: activation_map(target, name) for name in target.explained}
    return Attribution(lambda: word_scores(target, scores), target.region_scores(scores), target.uses_occlusion)


def activation_map(target: AttributionTarget, feature: str) -> Tensor:
    """Captum hooks a temporary identity layer, not the shared model, and expects the channels first."""
    values, tap = target.features[feature], nn.Identity()

    def log_odds(channels: Tensor) -> Tensor:
        changed = target.features | {feature: tap(channels).mT.reshape(values.shape)}
        return target.log_odds_with_grad(target.held | {name: changed[name] for name in target.explained})

    channels = values.flatten(2).mT.clone().requires_grad_()
    return LayerGradCam(log_odds, tap).attribute(channels)[0, 0].detach().cpu()


METHOD = Method("Grad-CAM", "Grad-CAM on the backbones' last layers", attribute)
