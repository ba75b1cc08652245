"""Labelled posts, a record of those that were dropped, and weighting and sampling by photo."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from postlens.errors import PostlensError
from postlens.post import Box, ImageFile, Label, Photo, Post
from postlens.settings import Settings

MAX_NAMED = 10
ASPECT_RATIO_TOLERANCE = 0.05


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Source(Settings):
    """A data set's name, description and credit, as the model card and the app show them."""

    name: str
    posts: str = "posts"
    credit: str = ""
    platform: str = ""  # the suffix of its recipes, such as "twitter" in `bsean-twitter`
    part_of: str = ""  # the data set that these posts count as, when several are merged for training


@dataclass(frozen=True)
class Example:
    post: Post
    label: Label
    event: str = ""
    split: Split | None = None
    photo_group: str = ""  # shared by the posts that show one photo, however it was cropped or saved
    source: str = ""  # the name of its data set, if several were merged
    kind: str = ""  # such as "miscaptioned", where the data says how a post is false
    mask: Photo | None = None  # white where the photo was edited


@dataclass
class Dataset:
    source: Source
    examples: list[Example] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    incomplete: list[Post] = field(default_factory=list)  # dropped, but with a photo that an audit can look at
    dropped_rows: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason, where known
    advice: list[str] = field(default_factory=list)  # messages on other omitted data, and how to include it
    textless: list[Example] = field(default_factory=list)  # photos with a mask, which are trained on and never scored
    _photos: dict[str, Photo] = field(default_factory=dict, repr=False)

    def add(
        self,
        id: str,
        text: str,
        image: ImageFile | None,
        label: Label | None,
        caption: str | None = None,
        date: str | None = None,
        row_name: str = "",
        mask: ImageFile | None = None,
        **rest: Any,
    ) -> None:
        """Add a post, or record why it was dropped. Messages refer to it by `row_name`, or else by its id."""
        try:
            if image is None or not image.is_file():
                raise PostlensError("no image file")
            photo = self._photos[str(image)] = self._photos.get(str(image)) or Photo(image)
            post = Post(text, photo, caption, id, date, frame=Box())
            rest["mask"] = mask and _mask_of(photo, mask)
        except (PostlensError, OSError) as error:
            self.drop(row_name or id, getattr(error, "strerror", None) or str(error))
            return
        if label and text.strip():
            self.examples.append(Example(post, label, **rest))
        elif label and mask:
            self.textless.append(Example(replace(post, text=""), label, **rest))
        else:
            self.drop(row_name or id, "no text" if label else "no label")
            self.incomplete.append(post)

    def drop(self, row: str, reason: str) -> None:
        reason = reason.removesuffix(".")
        self.dropped[reason] += 1
        self.dropped_rows[reason].append(row)

    def without(self, unwanted: Callable[[Example], bool], reason: str) -> "Dataset":
        kept = [example for example in self.examples if not unwanted(example)]
        return replace(self, examples=kept, dropped=self.dropped + Counter({reason: len(self.examples) - len(kept)}))

    def split(self, split: Split) -> list[Example]:
        return [example for example in self.examples if example.split == split]

    def example(self, id: str | None = None) -> Example:
        """The example with this `id`. By default, the first of the test split or, if there is none, of all."""
        candidates = [each for each in self.examples if each.post.id == id] if id else self.split(Split.TEST)
        if id and not candidates:
            raise PostlensError(f"{self.source.name} has no usable post with the id '{id}'.")
        return (candidates or self.examples)[0]

    def with_screenshot_cropping(self, examples: Sequence[Example]) -> list[Example]:
        """Enable screenshot cropping for a user's own data, as at inference. A published set's images stay whole."""
        if self.source.credit:
            return list(examples)
        return [replace(example, post=replace(example.post, frame=None)) for example in examples]

    def digest(self) -> str:
        hashed = hashlib.sha256()
        for example in self.examples + self.textless:
            post = example.post
            fields = post.id, post.text, post.photo.sha256, post.caption, example.label, example.event, example.split
            hashed.update(json.dumps(fields).encode())
            hashed.update(example.mask.sha256.encode() if example.mask else b"")
        return hashed.hexdigest()[:12]

    def report(self) -> str:
        dropped = "".join(f"; dropped {count:,} ({reason})" for reason, count in self.dropped.most_common())
        masks = f", and {len(self.textless):,} photos with a mask and no text" if self.textless else ""
        return " ".join([f"{self.source.name}: kept {len(self.examples):,} posts{masks}{dropped}.", *self.losses()])

    def losses(self) -> list[str]:
        """Sentences that name the dropped rows of a user's own table."""
        named = [
            f"{reason[0].upper()}{reason[1:]}: {', '.join(rows[:MAX_NAMED])}"
            + (f" and {len(rows) - MAX_NAMED:,} more." if len(rows) > MAX_NAMED else ".")
            for reason, rows in self.dropped_rows.items()
        ]
        return [*named, *self.advice] if not self.source.credit else []


def _mask_of(photo: Photo, file: ImageFile) -> Photo:
    if not file.is_file():
        raise PostlensError("no mask file")
    mask = Photo(file)
    aspect_ratios = [image.width / image.height for image in (photo.upright(), mask.upright())]
    if abs(aspect_ratios[0] / aspect_ratios[1] - 1) > ASPECT_RATIO_TOLERANCE:
        raise PostlensError("the mask has another shape than the image")
    return mask


def photo_weights(groups: Any) -> np.ndarray:
    """Weights under which each photo counts once, however many posts show it."""
    _, inverse, counts = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    return 1 / counts[inverse]


def by_source(examples: Sequence[Example]) -> list[np.ndarray]:
    """For each data set among the examples, a mask of its posts."""
    sources = np.array([example.source for example in examples])
    return [sources == source for source in np.unique(sources)]


def calibration_weights(examples: Sequence[Example]) -> np.ndarray:
    """Weights under which each photo counts once and each data set equally. A single-class set gets weight zero."""
    fake, weights = labels_and_weights(examples)
    mixed = [source for source in by_source(examples) if 0 < fake[source].mean() < 1] or [np.ones_like(fake)]
    shares = np.mean([source * weights / weights[source].sum() for source in mixed], axis=0)
    return shares * weights[np.any(mixed, axis=0)].sum()


def labels_and_weights(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each post is fake, and a weight under which each photo counts once."""
    fake = np.array([example.label == Label.FAKE for example in examples])
    return fake, photo_weights([example.photo_group for example in examples])


def indices_by_photo(examples: Sequence[Example]) -> Iterable[list[int]]:
    indices = defaultdict(list)
    for index, example in enumerate(examples):
        indices[example.photo_group].append(index)
    return indices.values()


def pick_per_photo(examples: Sequence[Example], posts: int | None = 1, photos: int | None = None) -> list[Example]:
    """Sample up to `posts` posts per photo (one can have a thousand) from up to `photos` photos. `None` means no limit.

    The order is kept. The seed is fixed, so that all training seeds and commands reuse the same cached features.
    """
    random = np.random.default_rng(0)
    picks = [random.permutation(indices)[:posts] for indices in indices_by_photo(examples)]
    kept = [index for photo in random.permutation(len(picks))[:photos] for index in picks[photo]]
    return [examples[index] for index in sorted(kept)]


def is_sampled(photo: Photo, share: float) -> bool:
    """Whether the photo is in a random `share` of all photos. Its hash decides, so every run samples the same ones."""
    return int(photo.sha256[8:16], 16) / 16**8 < share
