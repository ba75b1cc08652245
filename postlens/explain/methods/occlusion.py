"""Occlusion: hide a part of the post and rerun the whole model. As the simplest method, it is the reference."""

from collections import ChainMap

import torch
from captum.attr import Occlusion
from torch import Tensor

from postlens.explain.ablation import losses
from postlens.explain.attribution import Attribution, AttributionTarget, Method, blurred, regridded
from postlens.progress import Progress

WINDOW = 2  # The window's side, in regions. Hiding a single region changes almost nothing.
MAX_GRID_SIDE = 7  # Each window costs a pass through the backbone.
BATCH_SIZE = 6


def attribute(target: AttributionTarget, progress: Progress) -> Attribution:
    regions, words = occluded_regions(target, progress), torch.zeros(len(target.words))
    content = [index for phrase in target.phrases for index in phrase.content]
    for start in range(0, len(content), BATCH_SIZE):
        progress(0.5 + 0.5 * start / len(content))
        indices = content[start : start + BATCH_SIZE]
        words[indices] = torch.tensor(losses(target, target.model.wording_encoders, [[index] for index in indices]))
    return Attribution(lambda: words, regions)


@torch.no_grad()
def occluded_regions(target: AttributionTarget, progress: Progress) -> Tensor:
    side, done = min(target.side, MAX_GRID_SIDE), 0
    window = min(WINDOW, side)

    def log_odds(shown: Tensor) -> Tensor:
        """`shown` is (batch, rows, columns), and 0 where the photo is blurred."""
        nonlocal done
        progress(0.5 * done / ((side - window + 1) ** 2 + 1))
        done += len(shown)
        grids = [image.grids(blurred(image.pixels(target.post), shown)) for image in target.images]
        return target.log_odds(**ChainMap(*grids)).cpu()

    drops = Occlusion(log_odds).attribute(
        torch.ones(1, side, side), (window, window), perturbations_per_eval=BATCH_SIZE
    )
    return regridded(drops.flatten(), target.side) / window**2


METHOD = Method("Occlusion", "blurring each part of the photo and leaving out each word, in turn", attribute, slow=True)
