"""Encoders that turn a photo into a grid of region vectors, or into features computed from its raw pixels."""

from collections.abc import Callable
from math import isqrt
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from postlens.encoders.base import BackboneEncoder, Encoder, Features
from postlens.encoders.loading import image_model
from postlens.errors import PostlensError
from postlens.post import Post


def region_grid(model: Any, pixels: Tensor) -> Tensor:
    """A timm model's last spatial feature map, whatever its own layout, as (batch, rows, columns, width)."""
    if not hasattr(model, "forward_intermediates"):
        return _as_grid(model, model.forward_features(pixels))
    final, [last_block] = model.forward_intermediates(pixels, indices=1)
    if isinstance(final, Tensor) and final.ndim == 4:
        return _as_grid(model, final)
    # A transformer's tokens may be reordered or pooled, which timm undoes here, before the model's last norm.
    return F.layer_norm(last_block.movedim(1, -1), last_block.shape[1:2])


def native_size(model: Any) -> int:
    """The side length, in pixels, of the images that the model was built for."""
    size = getattr(getattr(model, "patch_embed", None), "img_size", None) or model.pretrained_cfg["input_size"]
    return size[-1]


def _as_grid(model: Any, features: Tensor) -> Tensor:
    if features.ndim == 4:
        return features if getattr(model, "output_fmt", "NCHW") == "NHWC" else features.movedim(1, -1)
    side = isqrt(features.shape[1])
    return features[:, -side * side :].unflatten(1, (side, side))  # Class tokens come before the patches.


class ImageEncoder(BackboneEncoder):
    """Outputs `regions` from any timm model, in row-major order over the whole upright image.

    The image is resized to a square, and never cropped. The arguments are those of `BackboneEncoder`.
    """

    build = staticmethod(image_model)
    resampling = Image.Resampling.BICUBIC

    @property
    def feature(self) -> str:
        return f"{self.prefix}regions"

    @property
    def grid_features(self) -> list[str]:
        """The names of the features that `grids` returns."""
        return [self.feature]

    def key(self, post: Post) -> str:
        return repr((self.preprocessing.image_detail, self.preprocessing.image_size, post.photo.sha256))

    def prepare(self, post: Post) -> Features:
        return {f"{self.prefix}pixels": self._uint8_pixels(post)}  # uint8 is a quarter of the data to send to a GPU.

    def run(self, batch: Features) -> Features:
        return self.grids(batch[f"{self.prefix}pixels"] / 255)

    def widths(self, post: Post) -> dict[str, int]:
        return {f"{self.prefix}region_width": self.encode([post])[0][self.feature].shape[-1]}

    def pixels(self, post: Post) -> Tensor:
        """The photo of `post` as (3, size, size), from 0 to 1."""
        return self._uint8_pixels(post) / 255

    def _uint8_pixels(self, post: Post) -> Tensor:
        image = post.photo.upright()
        for side in filter(None, (self.preprocessing.image_detail, self.preprocessing.image_size)):
            image = image.resize((side, side), self.resampling)
        return torch.from_numpy(np.array(image)).movedim(-1, 0).contiguous()

    def grids(self, pixels: Tensor) -> Features:
        """Compute every spatial feature (one row per region or patch) from a batch of `pixels`."""
        return {self.feature: self.regions(pixels)}

    def regions(self, pixels: Tensor) -> Tensor:
        """From a batch of `pixels` to (batch, regions, width)."""
        model: Any = self.module
        mean, std = (
            torch.tensor(model.pretrained_cfg[name]).view(-1, 1, 1).to(self.device) for name in ("mean", "std")
        )
        scaled = (pixels.to(self.device) - mean) / std
        try:
            with self.autocast():
                return region_grid(model, scaled).float().flatten(1, 2)
        except (AssertionError, RuntimeError, ValueError) as error:  # A wrong size raises any of these.
            if (native := native_size(model)) == pixels.shape[-1] or isinstance(error, torch.OutOfMemoryError):
                raise
            raise PostlensError(
                f"'{self.backbone.id}' takes images of {native} pixels; set preprocessing.image_size."
            ) from error


class LuminanceEncoder(Encoder):
    """Outputs one feature, computed from the image file's luminance channel and named after the function `compute`."""

    def __init__(self, compute: Callable[[Tensor], Tensor]) -> None:
        self.compute = compute

    def key(self, post: Post) -> str:
        return repr((self.compute.__module__, self.compute.__qualname__, post.photo.sha256))

    @torch.no_grad()
    def prepare(self, post: Post) -> Features:
        return {self.compute.__name__: self.compute(torch.from_numpy(np.array(post.photo.luminance())))}
