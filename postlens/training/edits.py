"""What teaches a model where an edit lies: photos with masks, and true posts with an object pasted in."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from postlens.data.dataset import Example, Split
from postlens.data.sampling import is_drawn
from postlens.files import replacing
from postlens.photos.pastes import Edited, pasted, white_part
from postlens.post import Label, Photo, Post

log = logging.getLogger(__name__)
FOLDER = "pastes-1"  # When the pastes change, raise this number and the `version` of BSEAN+.
EDITS = "edited photos"  # their event


def edited_photos(train: Sequence[Example], textless: Sequence[Example], share: float, cache: Path) -> list[Example]:
    """The `textless` photos that are for training, and a twin with a paste for that `share` of the true posts' photos.

    A copy-move is left out: its part looks like the rest of the photo, and its mask may show only one of the two.
    """
    usable = [each for each in textless if each.split in (Split.TRAIN, None) and each.kind != "copy-move"]
    masked = (Edited(each.post.photo, each.mask) for each in (*train, *usable) if each.mask)
    donors = sorted((each for each in masked if white_part(each.mask).getbbox()), key=lambda each: each.photo.sha256)
    if not donors:
        log.warning("No training photo has a mask, so this model will not learn to mark regions.")
    true = dict.fromkeys(each.post.photo for each in train if each.label == Label.REAL)
    hosts = [photo for photo in true if donors and is_drawn(photo, share)]
    twins = [_twin(host, donors[int(host.sha256[-8:], 16) % len(donors)], cache) for host in hosts]
    return [replace(each, event=EDITS, photo_group=each.post.photo.sha256) for each in usable + twins]


def _twin(host: Photo, donor: Edited, cache: Path) -> Example:
    """Its files lie in the cache folder, so that a large data set's need not fit in memory."""
    name = f"{host.sha256[:24]}-{donor.photo.sha256[:12]}-{donor.mask.sha256[:12]}"
    paths = [cache / FOLDER / f"{name}.{suffix}" for suffix in ("jpg", "png")]
    if not all(path.exists() for path in paths):
        for path, made in zip(paths, pasted(host, donor), strict=True):
            with replacing(path) as scratch:
                scratch.write_bytes(made.read_bytes())
    photo, mask = map(Photo, paths)
    return Example(Post(image=photo), Label.FAKE, mask=mask)
