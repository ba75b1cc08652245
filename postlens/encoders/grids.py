"""timm's models end in many layouts. This makes each a grid over the picture."""

from math import isqrt
from typing import Any

import torch.nn.functional as F
from torch import Tensor


def region_grid(model: Any, pixels: Tensor) -> Tensor:
    """The last features that still have a place in the picture: (batch, rows, columns, width)."""
    if not hasattr(model, "forward_intermediates"):
        return _as_grid(model, model.forward_features(pixels))
    final, [last_block] = model.forward_intermediates(pixels, indices=1)
    if isinstance(final, Tensor) and final.ndim == 4:
        return _as_grid(model, final)
    # A transformer's tokens may be reordered or pooled, which timm undoes here, before the model's last norm.
    return F.layer_norm(last_block.movedim(1, -1), last_block.shape[1:2])


def native_size(model: Any) -> int:
    """The side of the pictures that it was made for."""
    size = getattr(getattr(model, "patch_embed", None), "img_size", None) or model.pretrained_cfg["input_size"]
    return size[-1]


def _as_grid(model: Any, features: Tensor) -> Tensor:
    if features.ndim == 4:
        return features if getattr(model, "output_fmt", "NCHW") == "NHWC" else features.movedim(1, -1)
    side = isqrt(features.shape[1])
    return features[:, -side * side :].unflatten(1, (side, side))  # Class tokens come before the patches.
