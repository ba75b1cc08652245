"""Postlens shows what multimodal fake-news detectors make of a post, why, and how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from postlens.errors import PostlensError
from postlens.post import Label, Photo, Post

if TYPE_CHECKING:
    from postlens.detectors.detector import Detector

__all__ = ["Detector", "Label", "Photo", "Post", "PostlensError"]


def __getattr__(name: str) -> Any:
    """Importing torch takes seconds, which `postlens --help` and a mistyped path should not cost."""
    if name == "Detector":
        return import_module("postlens.detectors.detector").Detector
    raise AttributeError(f"module 'postlens' has no attribute '{name}'")
