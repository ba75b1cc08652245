"""Labelled posts, the count of those that could not be used, and sampling posts by photo.

Labelled posts, and the account of those that could not be used.

The one way to pick among the posts of a photo, of which there can be a thousand.
"""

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
SHAPE_TOLERANCE = 0.05


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Source(Settings):
    """How a model card and an answer card speak of a data set."""

    name: str
    posts: str = "posts"
    credit: str = ""
    platform: str = ""  # as in the names of the recipes that are made for it
    part_of: str = ""  # the set whose posts these count as, when it is trained on beside others


@dataclass(frozen=True)
class Example:
    post: Post
    label: Label
    event: str = ""
    split: Split | None = None
    photo_group: str = ""  # shared by the posts that show one photo, however it was cropped or saved
    source: str = ""  # the name of its data set, among several
    kind: str = ""  # such as "miscaptioned", where the data says how a post is false
    mask: Photo | None = None  # white where the photo was edited


@dataclass
class Dataset:
    source: Source
    examples: list[Example] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    incomplete: list[Post] = field(default_factory=list)  # dropped, but with a photo that an audit can look at
    dropped_rows: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason, where known
    advice: list[str] = field(default_factory=list)  # sentences on what else is missing, and how to get it back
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
        called: str = "",
        mask: ImageFile | None = None,
        **rest: Any,
    ) -> None:
        """Keep a post, or note why it cannot be kept. A user knows it by what it is `called`, or else by its id."""
        try:
            if image is None or not image.is_file():
                raise PostlensError("no image file")
            photo = self._photos[str(image)] = self._photos.get(str(image)) or Photo(image)
            post = Post(text, photo, caption, id, date, frame=Box())
            rest["mask"] = mask and _mask_of(photo, mask)
        except (PostlensError, OSError) as error:
            self.drop(called or id, getattr(error, "strerror", str(error)))
            return
        if label and text.strip():
            self.examples.append(Example(post, label, **rest))
        elif label and mask:
            self.textless.append(Example(replace(post, text=""), label, **rest))
        else:
            self.drop(called or id, "no text" if label else "no label")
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

    def as_judged(self, examples: Sequence[Example]) -> list[Example]:
        """A user's own screenshots are cropped, as everywhere else. A published set's images stay whole."""
        if self.source.credit:
            return list(examples)
        return [replace(each, post=replace(each.post, frame=None)) for each in examples]

    def digest(self) -> str:
        hashed = hashlib.sha256()
        for each in self.examples + self.textless:
            post = each.post
            fields = post.id, post.text, post.photo.sha256, post.caption, each.label, each.event, each.split
            hashed.update(json.dumps(fields).encode())
            hashed.update(each.mask.sha256.encode() if each.mask else b"")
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
    shapes = [image.width / image.height for image in (photo.upright(), mask.upright())]
    if abs(shapes[0] / shapes[1] - 1) > SHAPE_TOLERANCE:
        raise PostlensError("the mask has another shape than the image")
    return mask


def photo_weights(groups: Any) -> np.ndarray:
    """Weights under which each photo counts once, however many posts show it."""
    _, places, counts = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    return 1 / counts[places]


def by_source(examples: Sequence[Example]) -> list[np.ndarray]:
    """For each data set among the examples, a mask of its posts."""
    sources = np.array([example.source for example in examples])
    return [sources == source for source in np.unique(sources)]


def calibration_weights(examples: Sequence[Example]) -> np.ndarray:
    """Each photo counts once, and each data set equally. A set of one label tells no odds, so it has no say."""
    fake, weights = labels_and_weights(examples)
    mixed = [source for source in by_source(examples) if 0 < fake[source].mean() < 1] or [np.ones_like(fake)]
    shares = np.mean([source * weights / weights[source].sum() for source in mixed], axis=0)
    return shares * weights[np.any(mixed, axis=0)].sum()


def labels_and_weights(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each post is fake, and its weight per photo."""
    fake = np.array([example.label == Label.FAKE for example in examples])
    return fake, photo_weights([example.photo_group for example in examples])


def places_by_photo(examples: Sequence[Example]) -> Iterable[list[int]]:
    places = defaultdict(list)
    for place, example in enumerate(examples):
        places[example.photo_group].append(place)
    return places.values()


def pick_per_photo(examples: Sequence[Example], posts: int | None = 1, photos: int | None = None) -> list[Example]:
    """At most so many `posts` of each photo, from at most so many `photos`, in their order. `None` lifts a limit.

    They are drawn at random, but always the same, so that seeds and commands share their features.
    """
    random = np.random.default_rng(0)
    picks = [random.permutation(places)[:posts] for places in places_by_photo(examples)]
    kept = [place for photo in random.permutation(len(picks))[:photos] for place in picks[photo]]
    return [examples[place] for place in sorted(kept)]


def is_drawn(photo: Photo, share: float) -> bool:
    """True for that `share` of all photos. The file decides, so that runs on other posts draw it too."""
    return int(photo.sha256[8:16], 16) / 16**8 < share
