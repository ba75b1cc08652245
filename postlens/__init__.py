"""Postlens says what is wrong with a post, what fake-news detectors make of it, and how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from postlens.errors import PostlensError
from postlens.post import Label, Photo, Post

if TYPE_CHECKING:
    from postlens.analysis import Lookups, analyse, analyse_many
    from postlens.detectors.detector import Detector

__all__ = ["Detector", "Label", "Lookups", "Photo", "Post", "PostlensError", "analyse", "analyse_many"]
_LAZY = {"Detector": "detectors.detector", "Lookups": "analysis", "analyse": "analysis", "analyse_many": "analysis"}


def __getattr__(name: str) -> Any:
    """Import the names that need torch lazily: it takes seconds, which `postlens --help` should not cost."""
    if name in _LAZY:
        return getattr(import_module(f"postlens.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'postlens' has no attribute '{name}'")
