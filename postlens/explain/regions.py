"""Square grids over a picture."""

from collections.abc import Sequence
from math import isqrt

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from postlens.post import Photo

GREY = (124, 116, 104)  # ImageNet's mean colour: what stands in for the picture, or for a part of it.


def regridded(scores: Tensor, side: int) -> Tensor:
    """From a grid's cells, row by row, to (side, side). A cell's score is shared out by area, so the sum stays."""
    given = isqrt(len(scores))
    new, old = torch.arange(side)[:, None] * given, torch.arange(given) * side
    overlaps = (torch.minimum(new + given, old + side) - torch.maximum(new, old)).clamp_min(0) / side
    return overlaps @ scores.float().view(given, given) @ overlaps.T


def smoothed(maps: Tensor) -> Tensor:
    """(maps, cells) to (maps, rows, columns), with the same sums. A cell has seen its neighbours' pixels too."""
    side, line = isqrt(maps.shape[1]), torch.tensor([0.25, 0.5, 0.25])
    return F.conv2d(F.pad(maps.view(-1, 1, side, side), [1] * 4, "replicate"), line.outer(line)[None, None])[:, 0]


def blurred(pixels: Tensor, shown: Tensor) -> Tensor:
    """A copy of `pixels` for each grid of `shown`, blurred at its zeros. A grey box would itself look doctored."""
    size, cell = pixels.shape[1:], pixels.shape[1] // shown.shape[1]
    haze = F.interpolate(F.avg_pool2d(pixels[None], 3 * cell // 2, cell // 4, ceil_mode=True), size, mode="bilinear")
    sharp = F.interpolate(shown[:, None], size)
    return haze.lerp(pixels, F.avg_pool2d(sharp, cell // 4 * 2 + 1, 1, cell // 4, count_include_pad=False))


def greyed(photo: Photo, regions: Sequence[int], side: int) -> Photo:
    image = photo.upright()
    across, down = (np.linspace(0, length, side + 1).round().astype(int).tolist() for length in image.size)
    for row, column in (divmod(region, side) for region in regions):
        image.paste(GREY, (across[column], down[row], across[column + 1], down[row + 1]))
    return Photo.from_image(image, "BMP")
