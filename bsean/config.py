from dataclasses import dataclass
from typing import Literal

Interaction = Literal["full", "none", "self-only", "cross-only", "self-cross"]


@dataclass(frozen=True)
class BSEANConfig:
    """The defaults are those of Sec. 4.2, where it gives one.

    Attributes:
        word_width: Of the text backbone's vectors.
        region_width: Of the image backbone's vectors.
        events: How many the event discriminator tells apart.
        width: Of the space that words and regions share.
        heads: Of each attention block.
        kernel_sizes: The Text-CNN's windows, in words.
        filters: For each window and group of layers.
        feed_forward_width: Inside each attention block.
        dropout: On the backbones' features and the fused vector.
        lambda_vt: Weighs the loss of rebuilding the text (Eq. 6).
        lambda_tv: Weighs that of rebuilding the image, and the gap between the two sides (Eq. 6).
        lambda_entropy: Weighs the entropy of the mapping attention (Eq. 6).
        lambda_event: Weighs the event adversary (Eq. 16).
        lambda_modality: Weighs the modality adversary (Eq. 16).
        modalities: What it reads. With one side alone, it has none of the four modules.
        bmmn: Whether it maps each side to the other.
        sie: Which attention the two sides go through.
        sdc: Whether it gates the sides by their deviation.
        fixed_gate: A constant in place of both gates.
        dal: Whether it trains against the two adversaries.
    """

    word_width: int = 768
    region_width: int = 768
    events: int = 10

    width: int = 256
    heads: int = 8
    kernel_sizes: tuple[int, ...] = (3, 4, 5)
    filters: int = 128
    feed_forward_width: int = 512
    dropout: float = 0.1

    lambda_vt: float = 2.0
    lambda_tv: float = 1.0
    lambda_entropy: float = 0.1
    lambda_event: float = 0.1
    lambda_modality: float = 0.1

    # The variants of Sec. 4.4 to 4.6.
    modalities: Literal["both", "text", "image"] = "both"
    bmmn: bool = True
    sie: Interaction = "full"
    sdc: bool = True
    fixed_gate: float | None = None
    dal: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.dropout < 1:
            raise ValueError("dropout must be from 0 to below 1")
        if self.heads < 1 or self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if self.fixed_gate is not None and not (self.sdc and 0 < self.fixed_gate <= 1):
            raise ValueError("fixed_gate must be above 0 and at most 1, and needs sdc")
