"""What an explanation method is, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from postlens.explain.subject import Subject
from postlens.progress import Progress

LARGEST_ERROR = 0.2  # as a share of the change


class Completeness(NamedTuple):
    """Integrated gradients should add up to the change in log-odds from the blank post."""

    change: float
    error: float

    @property
    def unreliable(self) -> bool:
        return self.error > LARGEST_ERROR * abs(self.change)


class Attribution(NamedTuple):
    """How far each word and each region pushed toward fake."""

    words: Tensor  # (words,)
    regions: Tensor  # (rows, columns)
    by_omission: bool = False  # whether a phrase's score is what the answer loses without it
    completeness: Completeness | None = None


@dataclass(frozen=True)
class Method:
    title: str  # on the page's picker
    description: str  # in words that can follow "Method:"
    attribute: Callable[[Subject, Progress], Attribution]
    slow: bool = False  # whether it takes long enough to report its progress
    float32: bool = False  # whether it needs the backbones in full precision
