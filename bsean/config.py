from dataclasses import dataclass
from typing import Literal

Interaction = Literal["full", "none", "self-only", "cross-only", "self-cross"]


@dataclass(frozen=True)
class BSEANConfig:
    """The defaults are those of Sec. 4.2, where it gives one."""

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
