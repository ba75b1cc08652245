"""What goes on inside a model for one post, in the forms that the model offers."""

from math import isqrt
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from postlens.detectors.readouts import Attention, Histograms
from postlens.explain.subject import Subject
from postlens.explain.words import token_shares

DEVIATIONS = np.linspace(0, 2, 41, dtype=np.float32)


class Internals(NamedTuple):
    attention: list[Attention]  # here the weights are (words, rows, columns)
    attending: list[bool]  # for each word, whether the attention has a row for it
    gate_curves: dict[str, np.ndarray]  # at `DEVIATIONS`, by the name of the gate's signal
    histograms: list[Histograms]

    @property
    def can_find_nothing(self) -> bool:
        return bool(self.attention) and self.attention[-1].found is not None

    @property
    def has_map(self) -> list[bool]:
        """For each word. One that finds nothing in the photo has none."""
        return self.attending if not self.attention or (found := self.attention[-1].found) is None else found.tolist()


class Variety(NamedTuple):
    """How far a map of one post is from saying nothing. The first two are standard deviations over the mean weight."""

    between_regions: float  # within a word's map
    between_words: float  # of the words' total weights
    likeness: float  # the mean correlation between two words' maps


def variety_of(weights: Tensor) -> Variety:
    """`weights` is (words, rows, columns), for the words that were read."""
    maps = weights.flatten(1).double()
    size = maps.abs().mean(dim=1).clamp_min(1e-12)
    shapes = F.normalize(maps - maps.mean(dim=1, keepdim=True), dim=1)
    pairs = (shapes @ shapes.T)[~torch.eye(len(maps), dtype=torch.bool)]
    return Variety(
        between_regions=float((maps.std(dim=1) / size).mean()),
        between_words=float(size.std(correction=0) / size.mean()),
        likeness=float(pairs.mean()) if len(pairs) else 0,
    )


@torch.no_grad()
def internals_of(subject: Subject) -> Internals:
    model = subject.model
    curves = model.gate_curves(torch.tensor(DEVIATIONS, device=next(model.parameters()).device))
    gates = {name: curve.cpu().numpy() for name, curve in curves.items()}
    maps, shares = model.attention(subject.output()), torch.zeros(len(subject.words), 0)
    if maps:
        shares = token_shares(subject.words, [span for _, span in model.attended_words(subject.post.text)])
    by_word = [_by_word(each, shares) for each in maps]
    return Internals(by_word, shares.any(dim=1).tolist(), gates, model.histograms(subject.features))


def _by_word(attention: Attention, shares: Tensor) -> Attention:
    """Each word gets the mean map of its tokens, or of those that find something."""
    if attention.found is not None:
        shares = shares * attention.found[0].cpu()
    rows = shares / shares.sum(dim=1, keepdim=True).clamp_min(1e-9) @ attention.weights[0].cpu()
    found = None if attention.found is None else shares.any(dim=1)
    return attention._replace(weights=rows.unflatten(1, (isqrt(rows.shape[1]), -1)), found=found)
