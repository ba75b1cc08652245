"""Text and image in one shared space, from SigLIP 2."""

from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from postlens.encoders.image import ImageEncoder
from postlens.encoders.loading import aligned_model
from postlens.encoders.text import Reading, TextEncoder

GRID = 7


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
    """Gives `regions` whose mean is the picture's vector, of length 1. Each differs from that by what it adds."""

    aligned = True
    build = staticmethod(aligned_model)
    resampling = Image.Resampling.BILINEAR

    def regions(self, pixels: Tensor) -> Tensor:
        model: Any = self.module
        tower = model.vision_model
        with self.autocast():
            states = tower.encoder(inputs_embeds=tower.embeddings(2 * pixels.to(self.device) - 1)).last_hidden_state
            return shares_of_pooling(tower.head, tower.post_layernorm(states))


def shares_of_pooling(head: Any, patches: Tensor) -> Tensor:
    """The backbone pools its patches by attention. This pools them again without each region, to see what it adds."""
    attention, side = head.attention, round(patches.shape[1] ** 0.5)
    inputs = zip(
        (head.probe, patches, patches), attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3), strict=True
    )
    query, keys, values = (F.linear(*each).float().unflatten(-1, (attention.num_heads, -1)) for each in inputs)
    weights = ((query * keys).sum(dim=-1, keepdim=True) / attention.head_dim**0.5).softmax(dim=1)

    def by_region(each: Tensor) -> Tensor:
        """(batch, patches, heads, width) to (batch, regions, heads, width)."""
        block = max(side // GRID, 1)
        return each.unflatten(1, (side // block, block, side // block, block)).sum(dim=(2, 4)).flatten(1, 2)

    added, attended = by_region(weights * values), by_region(weights)
    whole = added.sum(dim=1, keepdim=True)
    pooled = attention.out_proj(torch.cat([whole, (whole - added) / (1 - attended).clamp_min(1e-4)], dim=1).flatten(2))
    vectors = F.normalize((pooled + head.mlp(head.layernorm(pooled))).float(), dim=-1)
    picture, without = vectors[:, :1], vectors[:, 1:]
    return picture + without.shape[1] * (without.mean(dim=1, keepdim=True) - without)
