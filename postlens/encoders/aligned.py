"""Text and image encoders with one shared embedding space, from SigLIP 2."""

from collections.abc import Sequence
from math import isqrt
from typing import TYPE_CHECKING, Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from postlens.encoders.base import Features
from postlens.encoders.image import ImageEncoder
from postlens.encoders.loading import aligned_model
from postlens.encoders.text import Reading, TextEncoder
from postlens.post import Post

if TYPE_CHECKING:
    from postlens.encoders.cache import FeatureCache

GRID = 7  # regions per side
PATCH_DEPTHS = (4 / 12, 6 / 12, 8 / 12, 10 / 12)  # the layers that give `patches`, as fractions of the depth
CPU_BATCH = 4  # More pictures at once overflow a CPU's caches.


class AlignedTextEncoder(TextEncoder):
    """Outputs `words` with a single row: the unit-norm embedding of the whole text."""

    is_pooled = aligned = True
    build = staticmethod(aligned_model)

    def read(self, text: str) -> Reading:
        """Pad to `max_tokens`: SigLIP 2 was trained on texts of one fixed length, and pools the last position."""
        ids, spans, cut = super().read(text)
        missing = self.preprocessing.max_tokens - len(ids)
        return Reading(ids + [self.padding] * missing, spans + [None] * missing, cut)

    def blanked(self, ids: Tensor) -> Tensor:
        return ids.where(ids == self.read("").ids[0], self.padding)  # The end-of-text token is kept.

    def embed(self, ids: Tensor) -> Tensor:
        model: Any = self.module
        return model.text_model.embeddings.token_embedding(ids.to(self.device))

    def words(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        model: Any = self.module
        tower = model.text_model
        with self.autocast():
            states = tower.encoder(inputs_embeds=tower.embeddings(inputs_embeds=embeddings)).last_hidden_state
            return F.normalize(tower.head(tower.final_layer_norm(states[:, -1:])).float(), dim=-1)


class AlignedImageEncoder(ImageEncoder):
    """Outputs `regions`, whose mean is the unit-norm image embedding. Each adds an offset for its own content."""

    version = 2
    aligned = True
    build = staticmethod(aligned_model)
    resampling = Image.Resampling.BILINEAR

    def regions(self, pixels: Tensor) -> Tensor:
        return self.grids(pixels)[self.feature]

    def grids(self, pixels: Tensor) -> Features:
        parts = [self._grids(part) for part in (pixels.split(CPU_BATCH) if self.device.type == "cpu" else [pixels])]
        return {name: torch.cat([part[name] for part in parts]) for name in self.grid_features}

    def _grids(self, pixels: Tensor) -> Features:
        model: Any = self.module
        tower = model.vision_model
        with self.autocast():
            states = [tower.embeddings(2 * pixels.to(self.device) - 1)]
            for layer in tower.encoder.layers:
                states.append(layer(states[-1], attention_mask=None))
            patches = tower.post_layernorm(states[-1])
            # Use the patch-major memory layout that the head's attention reads, or it copies its weights per patch.
            by_patch = patches.transpose(0, 1).contiguous().transpose(0, 1)
            picture = F.normalize(tower.head(by_patch).float(), dim=-1)[:, None]
            # Pool each region separately: the head's own attention has a positional bias toward a few edge patches.
            per_region = tower.head(pool_regions(patches).flatten(0, 1)[:, None])
        local = F.normalize(per_region.float(), dim=-1).unflatten(0, (len(pixels), -1))
        return {self.feature: picture + local - local.mean(dim=1, keepdim=True)} | self._from_layers(states)

    def _from_layers(self, states: Sequence[Tensor]) -> Features:
        return {}


class PatchEncoder(AlignedImageEncoder):
    """Also outputs `patches`: hidden states from four middle layers, which still encode edges and lighting."""

    @property
    def grid_features(self) -> list[str]:
        return [self.feature, "patches"]

    def encode_with(self, cache: "FeatureCache", posts: Sequence[Post]) -> list[Features]:
        """Also cache the regions under the plain encoder's key, so the fit check need not encode the photo again."""
        plain = AlignedImageEncoder(self.backbone, self.preprocessing, dtype=self.dtype)
        encoded = self.encode(posts)
        for post, features in zip(posts, encoded, strict=True):
            cache.keep(plain, post, {self.feature: features[self.feature]})
        return [features | {"patches": features["patches"].half()} for features in encoded]

    def widths(self, post: Post) -> dict[str, int]:
        return {"patch_width": self.encode([post])[0]["patches"].shape[-1]}

    def _from_layers(self, states: Sequence[Tensor]) -> Features:
        middle = (states[round(depth * (len(states) - 1))].float() for depth in PATCH_DEPTHS)
        return {"patches": torch.cat([F.layer_norm(state, state.shape[-1:]) for state in middle], dim=-1)}


def pool_regions(patches: Tensor) -> Tensor:
    """Average each region's patches together with the patches that border it: (batch, regions, width)."""
    side = isqrt(patches.shape[1])
    block = max(side // GRID, 1)
    grid = patches.mT.unflatten(2, (side, side))
    return F.avg_pool2d(grid, block + 2, stride=block, padding=1, count_include_pad=False).flatten(2).mT
