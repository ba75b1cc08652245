"""Photos to a grid of region vectors, and to whatever is computed from their own pixel grid."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from postlens.encoders.backbones import image_model
from postlens.encoders.base import BackboneEncoder, Encoder, Features
from postlens.encoders.hub import Backbone
from postlens.encoders.preprocessing import Preprocessing
from postlens.errors import PostlensError
from postlens.post import Post


class ImageEncoder(BackboneEncoder):
    """Gives `regions`, row by row over the whole upright picture, which is squeezed to a square and never cropped."""

    build = staticmethod(image_model)
    resampling = Image.Resampling.BICUBIC

    def __init__(self, backbone: Backbone, preprocessing: Preprocessing) -> None:
        super().__init__(backbone)
        self.size, self.detail = preprocessing.image_size, preprocessing.image_detail

    def key(self, post: Post) -> str:
        size = (self.detail, self.size) if self.detail else self.size
        return repr((self.backbone.id, self.backbone.revision, size, post.photo.sha256))

    def prepare(self, post: Post) -> Features:
        image = post.photo.upright()
        for side in filter(None, (self.detail, self.size)):
            image = image.resize((side, side), self.resampling)
        return {"pixels": torch.from_numpy(np.array(image)).movedim(-1, 0).contiguous() / 255}

    def run(self, batch: Features) -> Features:
        return {"regions": self.regions(batch["pixels"])}

    def regions(self, pixels: Tensor) -> Tensor:
        """(batch, 3, size, size), from 0 to 1, to (batch, regions, width)."""
        model: Any = self.module
        if (only := getattr(getattr(model, "patch_embed", None), "img_size", None)) and only[0] != self.size:
            raise PostlensError(f"'{self.backbone.id}' takes images of {only[0]} pixels; set preprocessing.image_size.")
        mean, spread = (
            torch.tensor(model.pretrained_cfg[name]).view(3, 1, 1).to(self.device) for name in ("mean", "std")
        )
        scaled = (pixels.to(self.device) - mean) / spread
        with self.precision():
            grid = model.forward_features(scaled).float()
        channels_last = getattr(model, "output_fmt", "NCHW") == "NHWC"
        return (grid if channels_last else grid.movedim(1, -1)).flatten(1, 2)


class LuminanceEncoder(Encoder):
    """Gives one feature, named after the function that computes it from the stored brightness."""

    def __init__(self, compute: Callable[[Tensor], Tensor]) -> None:
        self.compute = compute

    def key(self, post: Post) -> str:
        return repr((self.compute.__module__, self.compute.__name__, post.photo.sha256))

    @torch.no_grad()
    def prepare(self, post: Post) -> Features:
        return {self.compute.__name__: self.compute(torch.from_numpy(np.array(post.photo.luminance())))}
