"""Finding a data set's images in a folder or in an uploaded zip."""

import logging
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Container
from contextlib import suppress
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path, PurePosixPath

from postlens.errors import PostlensError
from postlens.post import Photo, starts_like_an_image

log = logging.getLogger(__name__)
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".heic", ".heif", ".tif", ".tiff", ".bmp"}
MAX_UNPACKED_BYTES = 500 * 2**20
LEGACY_NAMES_ADVICE = (
    "The zip holds file names in a legacy code page, which we cannot match to the table's. Zip the images again with "
    "UTF-8 names (in 7-Zip, with the parameter cu=on), or give them names of plain English letters and digits."
)


def is_hidden(path: Path, folder: Path) -> bool:
    return any(part.startswith(".") for part in path.relative_to(folder).parts)


def image_files(folder: Path) -> list[Path]:
    """The files at any depth with an image's content or suffix. The suffix suffices, so that damage gets reported."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and not is_hidden(path, folder))
    return [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES or starts_like_an_image(path)]


def images_by_stem(folder: Path, published: Container[str] = ()) -> dict[str, Path]:
    """Map each stem to its image. Among duplicates, prefer a readable file, then one whose SHA-256 is `published`."""
    by_stem = defaultdict(list)
    for path in image_files(folder):
        by_stem[path.stem].append(path)
    return {stem: paths[0] if len(paths) == 1 else _best_file(paths, published) for stem, paths in by_stem.items()}


def resolve_case(path: Path) -> Path:
    """Resolve a missing `path` case-insensitively, as Windows and macOS do, if exactly one file matches."""
    with suppress(OSError, ValueError):  # The error is reported later, when the path is opened.
        if not path.exists() and path.parent != path:
            folder = resolve_case(path.parent)
            names = _names_by_case(folder, folder.stat().st_mtime_ns).get(path.name.casefold(), [])
            return folder / (names[0] if len(names) == 1 else path.name)
    return path


@lru_cache(maxsize=16)
def _names_by_case(folder: Path, _mtime: int) -> dict[str, list[str]]:
    names = defaultdict(list)
    for path in folder.iterdir():
        names[path.name.casefold()].append(path.name)
    return names


def _best_file(paths: list[Path], published: Container[str]) -> Path:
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


class ImageArchive:
    """An uploaded zip of images. It is never extracted, so no name in it or in the table can reach a server file."""

    def __init__(self, path: Path) -> None:
        try:
            self._archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
            raise PostlensError(f"'{path.name}' is not a zip file.") from error
        members = [member for member in self._archive.infolist() if not member.is_dir()]
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise PostlensError(f"'{path.name}' unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB.")
        if any(member.flag_bits & 1 for member in members):
            raise PostlensError(f"'{path.name}' is protected by a password.")
        self._by_file_name: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
        for member in members:
            for parts in map(_parts, _spellings(member)):
                self._by_file_name[_file_name(parts)][parts] = member.filename
        self._has_legacy_names = any("\ufffd" in name for member in members for name in _spellings(member))

    def find(self, name: str) -> zipfile.Path | None:
        """Find the member whose path ends with `name`, or vice versa: people zip a folder, its parent or contents."""
        wanted = _parts(name)
        candidates = self._by_file_name.get(_file_name(wanted), {})
        for fits in tuple.__eq__, _same_ending, _same_ending_in_any_case:
            matches = {member for parts, member in candidates.items() if fits(parts, wanted)}
            if len(matches) > 1:
                raise PostlensError(f"'{name}' fits several files in the zip; give its whole path, in its own case.")
            if matches:
                return zipfile.Path(self._archive, matches.pop())
        return None

    def why_missing(self, name: str) -> str:
        """Advice for the user if the zip may hold the file under a garbled name, and otherwise an empty string."""
        return LEGACY_NAMES_ADVICE if self._has_legacy_names and not name.isascii() else ""


def unpacked_bytes(path: Path, pattern: str = "*") -> int:
    """The uncompressed size of the matching members of a zip (which an xlsx file is), or any other file's size."""
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist() if fnmatch(member.filename, pattern))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return path.stat().st_size


def _spellings(member: zipfile.ZipInfo) -> set[str]:
    """The possible decodings of a member's name. macOS and Linux write UTF-8, but often omit the flag that says so."""
    flagged = member.flag_bits & 0x800
    return {
        member.filename,
        member.filename if flagged else member.orig_filename.encode("cp437").decode(errors="replace"),
    }


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")).parts


def _file_name(parts: tuple[str, ...]) -> str:
    return "".join(parts[-1:]).casefold()


def _same_ending(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    shared = min(len(first), len(second))
    return shared > 0 and first[-shared:] == second[-shared:]


def _same_ending_in_any_case(*paths: tuple[str, ...]) -> bool:
    return _same_ending(*(tuple(map(str.casefold, parts)) for parts in paths))
