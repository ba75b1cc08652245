"""The image files in a folder. A file is one by its content, whatever its name ends in."""

import logging
from collections import defaultdict
from collections.abc import Container
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from postlens.errors import PostlensError
from postlens.post import Photo, starts_like_an_image

log = logging.getLogger(__name__)
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".heic", ".heif", ".tif", ".tiff", ".bmp"}


def is_hidden(path: Path, folder: Path) -> bool:
    return any(part.startswith(".") for part in path.relative_to(folder).parts)


def image_files(folder: Path) -> list[Path]:
    """At any depth. Those that only have an image's name are among them, so that their damage gets reported."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and not is_hidden(path, folder))
    return [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES or starts_like_an_image(path)]


def images_by_stem(folder: Path, published: Container[str] = ()) -> dict[str, Path]:
    """Of several with one stem, one that can be read, and by preference one whose SHA-256 is `published`."""
    namesakes = defaultdict(list)
    for path in image_files(folder):
        namesakes[path.stem].append(path)
    return {stem: paths[0] if len(paths) == 1 else _chosen(paths, published) for stem, paths in namesakes.items()}


def in_its_own_case(path: Path) -> Path:
    """The one file that differs from a missing `path` only in letter case, as Windows and macOS would open it."""
    with suppress(OSError, ValueError):  # Whoever opens the path says what is wrong with it.
        if not path.exists() and path.parent != path:
            folder = in_its_own_case(path.parent)
            names = _names_by_case(folder, folder.stat().st_mtime_ns).get(path.name.casefold(), [])
            return folder / (names[0] if len(names) == 1 else path.name)
    return path


@lru_cache(maxsize=16)
def _names_by_case(folder: Path, _changed: int) -> dict[str, list[str]]:
    names = defaultdict(list)
    for path in folder.iterdir():
        names[path.name.casefold()].append(path.name)
    return names


def _chosen(paths: list[Path], published: Container[str]) -> Path:
    hashes = {}
    for path in paths:
        try:
            hashes[path] = Photo(path).sha256
        except PostlensError as error:
            log.warning("Left out '%s': %s", path, error)
    chosen = max(hashes, key=lambda path: hashes[path] in published, default=paths[0])
    for path in (path for path in hashes if hashes[path] != hashes[chosen]):
        log.warning("Left out '%s': '%s' has the same name and other content, and is used instead.", path, chosen)
    return chosen
