"""Labelled posts, and the account of those that could not be used."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from postlens.errors import PostlensError
from postlens.post import ImageFile, Label, Photo, Post
from postlens.settings import Settings

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".heic", ".heif", ".tif", ".tiff", ".bmp"}


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Source(Settings):
    """How a model card and an answer card speak of a data set."""

    name: str
    posts: str = "posts"
    credit: str = ""


@dataclass(frozen=True)
class Example:
    post: Post
    label: Label
    event: str = ""
    split: Split | None = None
    photo_group: str = ""  # shared by the posts that show one photo, however it was cropped or saved


@dataclass
class Dataset:
    source: Source
    examples: list[Example] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    _photos: dict[str, Photo] = field(default_factory=dict, repr=False)

    def add(
        self, id: str, text: str, image: ImageFile | None, label: Label, caption: str | None = None, **rest: Any
    ) -> None:
        """Keep a post, or count why it cannot be kept."""
        if image is None or not image.is_file():
            self.dropped["no image file"] += 1
        elif not text.strip():
            self.dropped["no text"] += 1
        else:
            try:
                photo = self._photos[str(image)] = self._photos.get(str(image)) or Photo(image)
                self.examples.append(Example(Post(text, photo, caption, id), label, **rest))
            except PostlensError as error:
                self.dropped[str(error).removesuffix(".")] += 1

    def split(self, split: Split) -> list[Example]:
        return [example for example in self.examples if example.split == split]

    def report(self) -> str:
        dropped = "".join(f"; dropped {count:,} ({reason})" for reason, count in self.dropped.most_common())
        return f"{self.source.name}: kept {len(self.examples):,} posts{dropped}."


def images_by_stem(folder: Path) -> dict[str, Path]:
    """Every image file at any depth."""
    return {path.stem: path for path in sorted(folder.rglob("*")) if path.suffix.lower() in IMAGE_SUFFIXES}


def photo_weights(groups: Any) -> np.ndarray:
    """Weights under which each photo counts once, however many posts show it."""
    _, places, counts = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    return 1 / counts[places]


def labels_and_weights(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each post is fake, and its weight per photo."""
    fake = np.array([example.label == Label.FAKE for example in examples])
    return fake, photo_weights([example.photo_group for example in examples])
