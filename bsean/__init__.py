"""BSEAN, the Bidirectional Semantic Enhancement and Adversarial Network (doi 10.3390/electronics14183652)."""

from .config import BSEANConfig
from .network import BSEAN, BSEANOutput
from .text_cnn import group_layers

__all__ = ["BSEAN", "BSEANConfig", "BSEANOutput", "group_layers"]
