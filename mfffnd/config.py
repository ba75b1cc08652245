from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class MFFFNDConfig:
    """The defaults are those of Sec. 4.2.

    Attributes:
        word_width: Of the text backbone's vectors.
        region_width: Of the image backbone's vectors.
        width: Of the space that the branches share.
        heads: Of each attention block.
        dropout: On each branch and on the fused vector.
        standardise_regions: Whether each channel of the image backbone's vectors is scaled to the training posts'.
        text: Whether it has the branch of words.
        space: Whether it has the branch of regions.
        frequency: What reads the DCT spectra, if anything.
        fusion: How the branches are joined.
        semantic: Whether it sees the consistency of text and caption.
    """

    word_width: int = 768
    region_width: int = 512

    width: int = 256
    heads: int = 8
    dropout: float = 0.3
    standardise_regions: bool = False

    # The variants of Sec. 4.4 to 4.6.
    text: bool = True
    space: bool = True
    frequency: Literal["dct-cnns", "dct-cnn", "linear", "none"] = "dct-cnns"
    fusion: Literal["co-attention", "concatenation", "attention", "multi-head"] = "co-attention"
    semantic: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.dropout < 1:
            raise ValueError("dropout must be from 0 to below 1")
        if self.heads < 1 or self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if not (self.text or self.space or self.frequency != "none"):
            raise ValueError("one of text, space and frequency must stay")
