"""MFFFND-Co: multi-scale feature fusion with co-attention (Cao et al., Computers, Materials & Continua 83(2), 2025)."""

from .config import MFFFNDConfig
from .dct import dct_histograms
from .network import MFFFND, MFFFNDOutput

__all__ = ["MFFFND", "MFFFNDConfig", "MFFFNDOutput", "dct_histograms"]
