"""Altered copies of photos for training and stress tests: simulated reposts, and synthetic splices."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from postlens import versions
from postlens.files import replacing
from postlens.post import Photo, shrunk_to

REPOST_SIDE_RANGE = (128, 300)  # A repost's longer side is sampled from this range, whatever the original's size.
REPOST_PNG_SHARE = 0.2
SPLICE_MAX_SIDE = 448  # twice what a model sees
OBJECT_SIZE_RANGE = (0.2, 0.6)  # a pasted object's size, as a share of the photo's width or height


def stored_repost(photo: Photo, cache: Path) -> Photo:
    """Return `reposted(photo)` as a file in the cache, so that a large data set's copies need not fit in memory."""
    path = cache / f"reposts-{versions.REPOSTS}" / photo.sha256
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(reposted(photo).read_bytes())
    return Photo(path)


def reposted(photo: Photo) -> Photo:
    """Crop, resize and re-encode a photo, so that nothing is left of its file's size, format or compression.

    The photo's hash seeds the sampling, so that every run makes the same copy and can reuse its cached features.
    """
    random = np.random.default_rng([int(photo.sha256[:8], 16), 0])
    image = photo.upright()
    left, top, right, bottom = random.uniform(0, 0.06, 4) * np.tile(image.size, 2)
    image = image.crop((left, top, image.width - right, image.height - bottom))
    scale = random.uniform(*REPOST_SIDE_RANGE) / max(image.size)
    if random.random() < REPOST_PNG_SHARE:
        return Photo.from_image(_scaled(image, scale))
    return shrunk(image, scale, quality=int(random.integers(45, 96)))


def shrunk(image: Image.Image, scale: float, quality: int) -> Photo:
    return Photo.from_image(_scaled(image, scale), "JPEG", quality=quality)


def _scaled(image: Image.Image, scale: float) -> Image.Image:
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.resize(size, Image.Resampling.BICUBIC)


class Edited(NamedTuple):
    photo: Photo
    mask: Photo  # white where the photo was edited


def binary_mask(mask: Photo) -> Image.Image:
    """Binarise a mask, even one that was saved as a JPEG or with the values 0 and 1."""
    grey = mask.upright().convert("L")
    half = np.asarray(grey).max() / 2
    return grey.point(lambda value: 255 * (value > half))


def pasted(host: Photo, donor: Edited) -> Edited:
    """Paste the donor's masked object into the host. The host's hash seeds the sampling, so runs share features."""
    random = np.random.default_rng([int(host.sha256[:8], 16), 1])
    image, cutout = shrunk_to(host.upright(), SPLICE_MAX_SIDE), _cutout(donor)
    scale = random.uniform(*OBJECT_SIZE_RANGE) * min(image.width / cutout.width, image.height / cutout.height)
    cutout = cutout.resize([max(round(side * scale), 1) for side in cutout.size], Image.Resampling.BICUBIC)
    cutout = ImageOps.mirror(cutout) if random.random() < 0.5 else cutout
    left, top = (int(random.integers(whole - part + 1)) for whole, part in zip(image.size, cutout.size, strict=True))
    layer = Image.new("RGBA", image.size)
    layer.paste(cutout, (left, top))
    mask = layer.getchannel("A")

    # A forger softens the edge and matches the colours, and some do it better than others.
    colours, inside = np.asarray(layer.convert("RGB"), dtype=float), np.asarray(mask) > 0
    background = np.asarray(image, dtype=float)
    colours += random.uniform(0, 0.7) * (background[inside].mean(axis=0) - colours[inside].mean(axis=0))
    soft = np.asarray(mask.filter(ImageFilter.MinFilter(3)).filter(ImageFilter.GaussianBlur(random.uniform(0.3, 1.5))))
    opacity = (soft / 255 * inside)[..., None]
    blended = Image.fromarray((opacity * colours + (1 - opacity) * background).clip(0, 255).astype(np.uint8))
    return Edited(Photo.from_image(blended, "JPEG", quality=int(random.integers(70, 96))), Photo.from_image(mask))


def _cutout(donor: Edited) -> Image.Image:
    image = donor.photo.upright()
    outline = binary_mask(donor.mask).resize(image.size)
    image.putalpha(outline)
    return image.crop(outline.getbbox())
