"""What goes on inside a model for one post, in the forms that the model offers."""

from math import isqrt
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from postlens.detectors.readouts import Attention, Histograms
from postlens.explain.subject import Subject

DEVIATIONS = np.linspace(0, 2, 41, dtype=np.float32)


class Internals(NamedTuple):
    attention: list[Attention]  # here the weights are (words, rows, columns)
    gate_curves: dict[str, np.ndarray]  # at `DEVIATIONS`, by the name of the gate's signal
    histograms: list[Histograms]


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
    return Internals(_word_attention(subject), gates, model.histograms(subject.features))


def _word_attention(subject: Subject) -> list[Attention]:
    """Each word gets the mean of its tokens' maps, or the one map of an encoder that sums the text up."""
    maps, text = subject.model.attention(subject.output()), subject.model.text
    shares = torch.ones(len(subject.words), 1) if text.summarises else subject.token_shares[text.feature]
    means = shares / shares.sum(dim=1, keepdim=True).clamp_min(1e-9)
    weights = [means @ each.weights[0].cpu() for each in maps]
    grids = [rows.unflatten(1, (isqrt(rows.shape[1]), -1)) for rows in weights]
    return [each._replace(weights=grid) for each, grid in zip(maps, grids, strict=True)]
