"""Copies of a photo as reposting leaves them."""

from pathlib import Path

import numpy as np
from PIL import Image

from postlens import versions
from postlens.files import replacing
from postlens.post import Photo

SIDES = (128, 300)  # The longer side is drawn from these, whatever it was.
SHARE_OF_PNG = 0.2


def stored_repost(photo: Photo, cache: Path) -> Photo:
    """In the cache folder, so that a large data set's copies need not fit in memory."""
    path = cache / f"reposts-{versions.REPOSTS}" / photo.sha256
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(reposted(photo).read_bytes())
    return Photo(path)


def reposted(photo: Photo) -> Photo:
    """Cropped, resized and saved anew, so that nothing is left of the file's size, format or compression.

    The photo's hash seeds the draws, so that runs share the copy's features.
    """
    random = np.random.default_rng([int(photo.sha256[:8], 16), 0])
    image = photo.upright()
    left, top, right, bottom = random.uniform(0, 0.06, 4) * np.tile(image.size, 2)
    image = image.crop((left, top, image.width - right, image.height - bottom))
    scale = random.uniform(*SIDES) / max(image.size)
    if random.random() < SHARE_OF_PNG:
        return Photo.from_image(_scaled(image, scale))
    return shrunk(image, scale, quality=int(random.integers(45, 96)))


def shrunk(image: Image.Image, scale: float, quality: int) -> Photo:
    return Photo.from_image(_scaled(image, scale), "JPEG", quality=quality)


def _scaled(image: Image.Image, scale: float) -> Image.Image:
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.resize(size, Image.Resampling.BICUBIC)
