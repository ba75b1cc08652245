"""Text and image in one shared space, from SigLIP 2."""

from math import isqrt
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from postlens.encoders.image import ImageEncoder
from postlens.encoders.loading import aligned_model
from postlens.encoders.text import Reading, TextEncoder

GRID = 7
CPU_BATCH = 4  # More pictures at once overflow a CPU's caches.


class AlignedTextEncoder(TextEncoder):
    """Gives `words` with a single row, of length 1: the whole text."""

    summarises = aligned = True
    build = staticmethod(aligned_model)

    def read(self, text: str) -> Reading:
        """SigLIP 2 learned from texts padded to one length, and takes their meaning from the last place."""
        ids, spans, cut = super().read(text)
        missing = self.preprocessing.max_tokens - len(ids)
        return Reading(ids + [self.padding] * missing, spans + [None] * missing, cut)

    def blanked(self, ids: Tensor) -> Tensor:
        return ids.where(ids == self.read("").ids[0], self.padding)  # The mark that ends the text stays.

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
    """Gives `regions` whose mean is the picture's vector, of length 1. Each differs from that by what it shows."""

    version = 2
    aligned = True
    build = staticmethod(aligned_model)
    resampling = Image.Resampling.BILINEAR

    def regions(self, pixels: Tensor) -> Tensor:
        parts = pixels.split(CPU_BATCH) if self.device.type == "cpu" else [pixels]
        return torch.cat([self._regions(part) for part in parts])

    def _regions(self, pixels: Tensor) -> Tensor:
        model: Any = self.module
        tower = model.vision_model
        with self.autocast():
            states = tower.encoder(inputs_embeds=tower.embeddings(2 * pixels.to(self.device) - 1)).last_hidden_state
            patches = tower.post_layernorm(states)
            # Stored patch by patch, as the head's attention reads them, or it would copy its weights for each.
            by_patch = patches.transpose(0, 1).contiguous().transpose(0, 1)
            picture = F.normalize(tower.head(by_patch).float(), dim=-1)[:, None]
            # Not the head's own attention, which goes to a few patches along the edge whatever the photo shows.
            alone = tower.head(windows_of(patches).flatten(0, 1)[:, None])
        local = F.normalize(alone.float(), dim=-1).unflatten(0, (len(pixels), -1))
        return picture + local - local.mean(dim=1, keepdim=True)


def windows_of(patches: Tensor) -> Tensor:
    """The mean of each region's patches and of those that touch it: (batch, regions, width)."""
    side = isqrt(patches.shape[1])
    block = max(side // GRID, 1)
    grid = patches.mT.unflatten(2, (side, side))
    return F.avg_pool2d(grid, block + 2, stride=block, padding=1, count_include_pad=False).flatten(2).mT
