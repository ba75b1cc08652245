"""A visitor's zip of images. Nothing is unpacked, so no name in it or in the table can reach a file of the server."""

import unicodedata
import zipfile
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from postlens.errors import PostlensError

MAX_UNPACKED_BYTES = 500 * 2**20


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
        self._names = {_parts(name): member.filename for member in members for name in _spellings(member)}

    def find(self, name: str) -> zipfile.Path | None:
        """People zip the folder, its parent or its contents, so one path need only end with the other."""
        wanted = _parts(name)
        fitting = [wanted] if wanted in self._names else [each for each in self._names if _same_ending(each, wanted)]
        if len(matches := {self._names[each] for each in fitting}) > 1:
            raise PostlensError(f"'{name}' fits several files in the zip; give its whole path.")
        return zipfile.Path(self._archive, matches.pop()) if matches else None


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


def _same_ending(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    shared = min(len(first), len(second))
    return shared > 0 and first[-shared:] == second[-shared:]
