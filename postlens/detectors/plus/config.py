"""The settings of BSEAN+, and what it returns for a batch.

What BSEAN+ gives for a batch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from bsean import BSEANConfig
from bsean.bmmn import Mapped
from bsean.dal import Guesses
from bsean.sdc import Gated


@dataclass(frozen=True)
class PlusConfig:
    """
    Attributes:
        word_width: Of SigLIP 2's vectors for texts and regions.
        patch_width: Of a patch's states in the backbone's middle layers, side by side.
        events: How many the event discriminator tells apart.
        width: Of the space that words and regions share.
        feed_forward_width: Inside each attention block.
        patch_hidden_width: Of the head that scores patches.
        bmmn: Whether it maps each side to the other.
        sie: Whether the two sides attend to each other.
        sdc: Whether it measures their deviation, and gates them by it.
        dal: Whether it trains against the two adversaries.
        lambda_mapping: Weighs BMMN's loss.
        lambda_attention: Weighs the loss that holds SIE's attention to SigLIP 2's word-to-region scores.
        lambda_swaps: Weighs the loss that makes deviation tell another post's photo from a text's own.
        lambda_masks: Weighs the loss that holds the patches' scores to the masks of edits.
        lambda_textless: Weighs the label of a photo that has a mask and no text, against a post's.
        lambda_classifier: Weighs the classifier's squared weights.
        lambda_gates: Weighs the gates' squared slopes and biases.
    """

    word_width: int = 768
    patch_width: int = 3072
    events: int = 10

    width: int = 128
    feed_forward_width: int = 64
    patch_hidden_width: int = 32

    bmmn: bool = True
    sie: bool = True
    sdc: bool = True
    dal: bool = True

    lambda_mapping: float = 0.1
    lambda_attention: float = 1.0
    lambda_swaps: float = 0.3
    lambda_masks: float = 1.0
    lambda_textless: float = 0.1
    lambda_classifier: float = 0.002
    lambda_gates: float = 0.01

    def __post_init__(self) -> None:
        if self.width < 8:
            raise ValueError("width must be at least 8")
        self.as_paper()

    def as_paper(self) -> BSEANConfig:
        """With one head, since several would each see only a part of the shared space."""
        return BSEANConfig(
            events=self.events,
            width=self.width,
            heads=1,
            feed_forward_width=self.feed_forward_width,
            sie="full" if self.sie else "none",
        )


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
