"""The settings of BSEAN+, and what it returns for a batch."""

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
        word_width: The size of SigLIP 2's vectors for texts and regions.
        patch_width: The size of a patch's hidden states from the backbone's middle layers, concatenated.
        events: The number of classes of the event discriminator.
        width: The size of the embedding space that words and regions share.
        feed_forward_width: The hidden size of the feed-forward layer in each attention block.
        patch_hidden_width: The hidden size of the head that scores patches.
        bmmn: Whether each modality is mapped to the other.
        sie: Whether the two modalities attend to each other.
        sdc: Whether the text-image deviation is measured, and used to gate both modalities.
        dal: Whether it trains against the event and modality discriminators.
        lambda_mapping: The weight of BMMN's loss.
        lambda_attention: The weight of the loss that distils SigLIP 2's word-to-region scores into SIE's attention.
        lambda_swaps: The weight of the loss that trains the deviation to detect a photo swapped in from another post.
        lambda_masks: The weight of the loss that trains the patch scores to predict edit masks.
        lambda_textless: The classification loss weight of a photo with a mask and no text, relative to a post.
        lambda_classifier: The L2 penalty on the classifier's weights.
        lambda_gates: The L2 penalty on the gates' slopes and biases.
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
        """The config for the paper's modules. One attention head, as several would each see only part of the space."""
        return BSEANConfig(
            events=self.events,
            width=self.width,
            heads=1,
            feed_forward_width=self.feed_forward_width,
            sie="full" if self.sie else "none",
        )


class Pairs(NamedTuple):
    """The outputs of BMMN, SIE and SDC for a batch of text-photo pairs."""

    text: Tensor  # (batch, width), pooled
    image: Tensor
    mapped: Mapped | None
    attention: Tensor | None  # SIE's: (batch, 1 + words, regions + 1); whole text first, null region last
    gated: Gated | None


class Terms(NamedTuple):
    """The additive terms of the log-odds of fake, each (batch,)."""

    likeness: Tensor  # how much the text and the image resemble the training fakes, after the gates
    mismatch: Tensor
    region: Tensor


@dataclass
class PlusOutput:
    logits: Tensor  # (batch, 2): real, fake
    terms: Terms
    pairs: Pairs  # In training, the swapped pairs follow the original ones.
    patch_logits: Tensor  # (batch, rows, columns)
    guesses: Guesses | None
    features: Mapping[str, Tensor]
