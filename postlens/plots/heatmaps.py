"""Scores as colour."""

import numpy as np
from PIL import Image, ImageColor

from postlens.plots.style import FAKE, REAL

MAX_OPACITY = 0.75


def overlay(scores: np.ndarray, size: tuple[int, int]) -> Image.Image:
    """A transparent layer for a picture of this size: clear at zero, and strongest at the largest score."""
    scaled = (scores / (np.abs(scores).max() or 1)).astype(np.float32)
    smooth = np.asarray(Image.fromarray(scaled).resize(size, Image.Resampling.BICUBIC)).clip(-1, 1)
    colours = np.where(smooth[..., None] > 0, ImageColor.getrgb(FAKE), ImageColor.getrgb(REAL))
    return Image.fromarray(np.dstack([colours, 255 * MAX_OPACITY * np.abs(smooth)]).astype(np.uint8))
