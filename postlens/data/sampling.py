"""The one way to pick among the posts of a photo, of which there can be a thousand."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from postlens.data.dataset import Example
from postlens.post import Photo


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
