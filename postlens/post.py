"""A post and its photo: the one place where an image is opened and limits are checked."""

import datetime
import hashlib
import io
import re
import struct
import threading
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from math import ceil, sqrt
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import pillow_heif
from cachetools import LRUCache, cached
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError
from PIL.ImageFile import ImageFile as PillowFile

from postlens.decoding import Animation, Header, animation_of, read_header, with_end_marker, without_bad_metadata
from postlens.errors import PostlensError

MAX_IMAGE_BYTES = 30 * 2**20
MAX_IMAGE_PIXELS = 120_000_000
MAX_TEXT_CHARACTERS = 20_000
UPRIGHT_SIDE = 1024
# A JPEG at least this many times the requested size is decoded at reduced scale (Pillow's draft mode). Smaller ones,
# which include all the training images of the shipped checkpoints, are decoded at full size.
DRAFT_MIN_RATIO = 3.5
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "TIFF", "BMP")
# Signatures of MP4, QuickTime, WebM, AVI, MPEG, Flash and Windows Media files. HEIC and AVIF share MP4's container.
VIDEO = re.compile(b"(?s)....(?:ftyp(?!hei|hev|mif|msf|avi)|moov)|\x1aE\xdf\xa3|RIFF....AVI |\0\0\1\xba|FLV|0&\xb2u")

pillow_heif.register_heif_opener()
# Pillow warns from 89 megapixels, which is within our own limit.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

ImageFile = Path | zipfile.Path


class Label(StrEnum):
    REAL = "real"
    FAKE = "fake"


class Box(NamedTuple):
    """A rectangle in an image, with edges as fractions of the width and height. The default is the whole image."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def pixels(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        left, top, right, bottom = (
            round(min(max(edge, 0), 1) * side) for edge, side in zip(self, size * 2, strict=True)
        )
        return left, top, right, bottom


class Photo:
    """An image file, identified by the hash of its bytes. A path is reread when needed, so many fit in memory."""

    def __init__(self, source: str | PathLike[str] | zipfile.Path | bytes) -> None:
        """`source` is a path, a member of a zip or the file's bytes. A non-image raises `PostlensError`."""
        self._source = source if isinstance(source, bytes | zipfile.Path) else Path(source).absolute()
        self.filename = "" if isinstance(self._source, bytes) else self._source.name
        self.name = f"'{self.filename}'" if self.filename else "The image"
        self.sha256 = hashlib.sha256(self.read_bytes()).hexdigest()
        self.upright()  # A damaged file fails here, and not halfway through a batch.

    @classmethod
    def from_image(cls, image: Image.Image, format: str = "PNG", **options: object) -> Self:
        """Encode a Pillow `image` in memory in the given `format`. The `options` go to Pillow's `save`."""
        encoded = io.BytesIO()
        image.save(encoded, format, **options)
        return cls(encoded.getvalue())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Photo) and self.sha256 == other.sha256

    def __hash__(self) -> int:
        return hash(self.sha256)

    def read_bytes(self) -> bytes:
        try:
            with io.BytesIO(self._source) if isinstance(self._source, bytes) else self._source.open("rb") as file:
                data = file.read(MAX_IMAGE_BYTES + 1)
        except (OSError, ValueError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
            if not isinstance(self._source, bytes) and re.search(r"(?i)https?:[/\\]", str(self._source)):
                raise PostlensError("The image is a link, and we open no links; save it, and give the file.") from error
            cause = getattr(error, "strerror", error)
            raise PostlensError(f"{self.name} cannot be read: {cause}.") from error
        if VIDEO.match(data):
            raise PostlensError(
                f"{self.name if self.filename else 'This'} is a video; take a screenshot of it instead."
            )
        if len(data) > MAX_IMAGE_BYTES:
            raise PostlensError(f"{self.name} is larger than the limit of {MAX_IMAGE_BYTES >> 20} MB.")
        return data

    def upright(self, longest: int = UPRIGHT_SIDE) -> Image.Image:
        """The whole picture as a person sees it: sRGB, on white, the right way up, no side over `longest`."""
        return _decode_cached(self).image.copy() if longest == UPRIGHT_SIDE else _decode(self, longest).image

    def legible(self, shorter_side: int, max_pixels: int = 40_000_000) -> Image.Image:
        """Like `upright`, but scaled by the shorter side, so that the text of a long screenshot stays readable."""
        shorter, longer = sorted(self.header.size)
        wanted = round(min(shorter_side * longer / shorter, sqrt(max_pixels * longer / shorter), longer))
        return self.upright(max(wanted, UPRIGHT_SIDE))

    @property
    def header(self) -> Header:
        """The file's metadata: format, size, EXIF and the like."""
        return _decode_cached(self).header

    @property
    def animation(self) -> Animation | None:
        """For an animated file, which frame the other methods return. `None` for a still image."""
        return _decode_cached(self).animation

    def other_frames(self) -> Iterator["Photo"]:
        """A few other frames of an animation, to look up in the photo indexes."""
        for index in animation.others if (animation := self.animation) else ():
            with self._opened_at_first_frame() as image:
                image.seek(index)
                yield Photo.from_image(shrunk_to(_on_white(image).copy(), UPRIGHT_SIDE), compress_level=1)

    def luminance(self) -> Image.Image:
        """The greyscale image, neither resized nor rotated, so that compression artefacts stay on their block grid."""
        with self.opened() as image:
            image.draft("L", None)  # Decodes a JPEG straight to greyscale, without going through RGB.
            return _on_white(_to_8_bits(image)).convert("L")

    def recompressed(self, quality: int) -> "Photo":
        """The file as it would be after one more save as a JPEG of a `quality` from 1 to 100."""
        with self.opened() as stored:
            kept = {"exif": _orientation(stored), "icc_profile": stored.info.get("icc_profile")}
            return Photo.from_image(_on_white(_to_8_bits(stored)), "JPEG", quality=quality, **kept)

    @contextmanager
    def opened(self) -> Iterator[PillowFile]:
        """Open the image as stored, at the analysed frame. A decoding error in the block becomes a `PostlensError`."""
        with self._opened_at_first_frame() as image:
            if getattr(image, "is_animated", False) and (animation := _animation(self)):
                image.seek(animation.judged)
            yield image

    @contextmanager
    def _opened_at_first_frame(self) -> Iterator[PillowFile]:
        too_large = f"{self.name} has more than the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels."
        try:
            data = with_end_marker(without_bad_metadata(self.read_bytes()), MAX_IMAGE_PIXELS)
            with Image.open(io.BytesIO(data), formats=FORMATS) as image:
                if image.width * image.height > MAX_IMAGE_PIXELS:
                    raise PostlensError(too_large)
                yield image
        except Image.DecompressionBombError as error:
            raise PostlensError(too_large) from error
        except UnidentifiedImageError as error:
            raise PostlensError(f"{self.name} is not a JPEG, PNG, WebP, GIF, AVIF, HEIC, TIFF or BMP image.") from error
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, AttributeError) as error:
            raise PostlensError(f"{self.name} is damaged or incomplete.") from error


@dataclass(frozen=True, init=False)
class Post:
    """A social-media post. Either its text or its image may be missing."""

    text: str
    image: Photo | None
    caption: str | None
    id: str | None
    date: str | None
    frame: Box | None

    def __init__(
        self,
        text: str = "",
        image: Photo | str | PathLike[str] | bytes | None = None,
        caption: str | None = None,
        id: str | None = None,
        date: datetime.date | str | None = None,
        frame: Sequence[float] | None = None,
    ) -> None:
        """
        Args:
            text: The text as it was typed, up to 20,000 characters.
            image: A path, the file's bytes or a `Photo`.
            caption: A description of the image, used instead of a generated caption.
            id: Any name for the post, which is copied to its prediction.
            date: When it was posted, best written as 2027-01-31. Only the date check reads it.
            frame: The part of the image to judge: its left, top, right and bottom edges, from 0 to 1. By default it
                is the photo in a screenshot, and the whole of any other image.

        Raises:
            PostlensError: If the image cannot be read, or the text, caption or image exceeds its size limit.
        """
        for name, value in ("text", text), ("caption", caption or ""):
            if len(value) > MAX_TEXT_CHARACTERS:
                raise PostlensError(
                    f"The {name} has {len(value):,} characters, more than the limit of {MAX_TEXT_CHARACTERS:,}."
                )
        text, caption = _encodable(text), caption and _encodable(caption)
        photo = image if image is None or isinstance(image, Photo) else Photo(image)
        vars(self).update(text=text, image=photo, caption=caption, id=id, date=str(date or "").strip() or None)
        vars(self).update(frame=None if frame is None else Box(*frame))

    @property
    def missing_parts(self) -> list[str]:
        """Which of `text` and `image` it lacks."""
        return [name for name, part in {"text": self.text.strip(), "image": self.image}.items() if not part]

    @property
    def photo(self) -> Photo:
        """The image, for code that cannot go on without one."""
        if self.image is None:
            raise PostlensError("The post has no image.")
        return self.image


def _encodable(text: str) -> str:
    """Replace lone surrogates (half of an emoji), which JSON can hold but tokenizers refuse."""
    return re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def starts_like_an_image(path: Path) -> bool:
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        return False


def shrunk_to(image: Image.Image, longest: int, resampling: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
    """Like Pillow's `thumbnail`, but the short side of a thin strip is never rounded down to zero."""
    if min(image.size) * longest < max(image.size):
        return image.resize((longest, 1) if image.width > image.height else (1, longest), resampling)
    image.thumbnail((longest, longest), resampling)
    return image


class _Decoded(NamedTuple):
    image: Image.Image
    header: Header
    animation: Animation | None


# Keyed by hash, so that the cache does not keep any file's bytes in memory.
@cached(LRUCache(32), key=lambda photo: photo.sha256, lock=threading.Lock())
def _decode_cached(photo: Photo) -> _Decoded:
    return _decode(photo, UPRIGHT_SIDE)


@cached(LRUCache(256), key=lambda photo: photo.sha256, lock=threading.Lock())
def _animation(photo: Photo) -> Animation | None:
    """`None` if later frames are damaged, so that the first is still used as a still image."""
    with suppress(PostlensError), photo._opened_at_first_frame() as image:
        return animation_of(image)
    return None


def _decode(photo: Photo, longest: int) -> _Decoded:
    with photo.opened() as stored:
        size = stored.size
        if max(size) >= DRAFT_MIN_RATIO * longest:
            scale = DRAFT_MIN_RATIO / 4 * longest / max(size)
            stored.draft(None, (ceil(scale * size[0]), ceil(scale * size[1])))
        stored.load()
        header = read_header(stored, size)
        animation = _animation(photo) if getattr(stored, "is_animated", False) else None
        image = _on_white(_to_8_bits(stored))
        image = shrunk_to(image, longest, Image.Resampling.LANCZOS)
        image = _to_srgb(image, stored.info.get("icc_profile"))
        image.info = {"exif": _orientation(stored).tobytes()}
    ImageOps.exif_transpose(image, in_place=True)
    return _Decoded(image, header, animation)


def _orientation(image: Image.Image) -> Image.Exif:
    """EXIF with only the orientation tag. Pillow fails to write back the malformed tags of cameras and editors."""
    exif = Image.Exif()
    with suppress(SyntaxError, ValueError, struct.error):  # A browser shows a photo whose EXIF is garbage.
        if (orientation := image.getexif().get(ExifTags.Base.Orientation, 1)) in range(1, 9):
            exif[ExifTags.Base.Orientation] = int(orientation)
    return exif


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips 16-bit grey to white."""
    if image.mode.startswith("I"):
        return image.convert("I").point(lambda level: level / 257).convert("L")
    return image


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        with suppress(ImageCms.PyCMSError):  # Browsers ignore a broken colour profile too.
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image.convert("RGB")
