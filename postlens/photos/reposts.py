"""Copies of a photo as reposting leaves them."""

from pathlib import Path

import numpy as np
from PIL import Image

from postlens import versions
from postlens.files import replacing
from postlens.post import Photo


def stored_repost(photo: Photo, cache: Path) -> Photo:
    """In the cache folder, so that a large data set's copies need not fit in memory."""
    path = cache / f"reposts-{versions.REPOSTS}" / f"{photo.sha256}.jpg"
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(reposted(photo).read_bytes())
    return Photo(path)


def reposted(photo: Photo) -> Photo:
    """Cropped, shrunk and recompressed. The photo decides how, so that runs share the copy's features."""
    random = np.random.default_rng([int(photo.sha256[:8], 16), 0])
    image = photo.upright()
    left, top, right, bottom = random.uniform(0, 0.06, 4) * np.tile(image.size, 2)
    image = image.crop((left, top, image.width - right, image.height - bottom))
    return shrunk(image, random.uniform(0.35, 0.8), quality=int(random.integers(45, 90)))


def shrunk(image: Image.Image, scale: float, quality: int) -> Photo:
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return Photo.from_image(image.resize(size, Image.Resampling.BICUBIC), "JPEG", quality=quality)
