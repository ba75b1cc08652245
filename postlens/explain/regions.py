"""Square grids over a picture."""

from collections.abc import Sequence
from math import isqrt

import numpy as np
import torch
from torch import Tensor

from postlens.post import Photo

GREY = (124, 116, 104)  # ImageNet's mean colour: what stands in for the picture, or for a part of it.


def regridded(scores: Tensor, side: int) -> Tensor:
    """From a grid's cells, row by row, to (side, side). A cell's score is shared out by area, so the sum stays."""
    given = isqrt(len(scores))
    new, old = torch.arange(side)[:, None] * given, torch.arange(given) * side
    overlaps = (torch.minimum(new + given, old + side) - torch.maximum(new, old)).clamp_min(0) / side
    return overlaps @ scores.float().view(given, given) @ overlaps.T


def greyed(photo: Photo, regions: Sequence[int], side: int) -> Photo:
    image = photo.upright()
    across, down = (np.linspace(0, length, side + 1).round().astype(int).tolist() for length in image.size)
    for row, column in (divmod(region, side) for region in regions):
        image.paste(GREY, (across[column], down[row], across[column + 1], down[row + 1]))
    return Photo.from_image(image, "BMP")
