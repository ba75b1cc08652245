"""A visitor's zip of images. Nothing is unpacked, so no name in it or in the table can reach a file of the server."""

import unicodedata
import zipfile
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from postlens.errors import PostlensError

MAX_UNPACKED_BYTES = 500 * 2**20
LEGACY_NAMES = (
    "The zip holds file names in a legacy code page, which we cannot match to the table's. Zip the images again with "
    "UTF-8 names (in 7-Zip, with the parameter cu=on), or give them names of plain English letters and digits."
)


class ImageArchive:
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
        self._namesakes: dict[str, dict[tuple[str, ...], str]] = defaultdict(dict)
        for member in members:
            for parts in map(_parts, _spellings(member)):
                self._namesakes[_file_name(parts)][parts] = member.filename
        self._has_legacy_names = any("\ufffd" in name for member in members for name in _spellings(member))

    def find(self, name: str) -> zipfile.Path | None:
        """People zip the folder, its parent or its contents, so one path need only end with the other."""
        wanted = _parts(name)
        namesakes = self._namesakes.get(_file_name(wanted), {})
        for fits in tuple.__eq__, _same_ending, _same_ending_in_any_case:
            matches = {member for each, member in namesakes.items() if fits(each, wanted)}
            if len(matches) > 1:
                raise PostlensError(f"'{name}' fits several files in the zip; give its whole path, in its own case.")
            if matches:
                return zipfile.Path(self._archive, matches.pop())
        return None

    def why_missing(self, name: str) -> str:
        """A sentence or two, if the zip may hold the file under a garbled name."""
        return LEGACY_NAMES if self._has_legacy_names and not name.isascii() else ""


def unpacked_bytes(path: Path, pattern: str = "*") -> int:
    """The size of a zip's matching members, as an xlsx file has them, or of any other file."""
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist() if fnmatch(member.filename, pattern))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return path.stat().st_size


def _spellings(member: zipfile.ZipInfo) -> set[str]:
    """macOS and Linux write names in UTF-8, and often leave out the flag that says so."""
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
