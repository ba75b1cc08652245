"""The plainest method, and so the reference for the others: hide a part of the post, and run the whole model again."""

from collections import ChainMap

import torch
from captum.attr import Occlusion
from torch import Tensor

from postlens.explain.ablation import losses
from postlens.explain.attribution import Attribution, AttributionTarget, Method, blurred, regridded
from postlens.progress import Progress

WINDOW = 2  # regions a side. Hiding a single one changes next to nothing.
FINEST = 7  # regions a side. Each window costs a pass through the backbone.
AT_ONCE = 6


def attribute(subject: AttributionTarget, progress: Progress) -> Attribution:
    regions, words = occluded_regions(subject, progress), torch.zeros(len(subject.words))
    content = [place for phrase in subject.phrases for place in phrase.content]
    for start in range(0, len(content), AT_ONCE):
        progress(0.5 + 0.5 * start / len(content))
        places = content[start : start + AT_ONCE]
        words[places] = torch.tensor(losses(subject, subject.model.wording_encoders, [[place] for place in places]))
    return Attribution(words, regions)


@torch.no_grad()
def occluded_regions(subject: AttributionTarget, progress: Progress) -> Tensor:
    side, done = min(subject.side, FINEST), 0
    window = min(WINDOW, side)

    def log_odds(shown: Tensor) -> Tensor:
        """`shown` is (batch, rows, columns), and 0 where the photo is blurred."""
        nonlocal done
        progress(0.5 * done / ((side - window + 1) ** 2 + 1))
        done += len(shown)
        grids = [image.grids(blurred(image.pixels(subject.post), shown)) for image in subject.images]
        return subject.log_odds(**ChainMap(*grids)).cpu()

    lost = Occlusion(log_odds).attribute(torch.ones(1, side, side), (window, window), perturbations_per_eval=AT_ONCE)
    return regridded(lost.flatten(), subject.side) / window**2


METHOD = Method("Occlusion", "blurring each part of the photo and leaving out each word, in turn", attribute, slow=True)
