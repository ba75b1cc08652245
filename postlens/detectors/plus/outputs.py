"""What BSEAN+ gives for a batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from bsean.bmmn import Mapped
from bsean.dal import Guesses
from bsean.sdc import Gated


class Pairs(NamedTuple):
    """What the paper's modules make of texts and photos."""

    text: Tensor  # (batch, width), pooled
    image: Tensor
    mapped: Mapped | None
    attention: Tensor | None  # SIE's: (batch, 1 + words, regions + 1), from the whole text first to "nothing here" last
    gated: Gated | None


class Terms(NamedTuple):
    """The parts of the log-odds of fake, each (batch,)."""

    likeness: Tensor  # of the wording and the picture to the training fakes, after the gates
    mismatch: Tensor
    region: Tensor


@dataclass
class PlusOutput:
    logits: Tensor  # (batch, 2): real, fake
    terms: Terms
    pairs: Pairs  # In training, the swapped pairs follow the posts' own.
    patch_logits: Tensor  # (batch, rows, columns)
    guesses: Guesses | None
    features: Mapping[str, Tensor]
