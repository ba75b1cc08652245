"""Locations of the assets and the cache, and atomic writes, so that no file is ever seen half-written."""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from secrets import token_hex

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from postlens.errors import PostlensError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
PARTIAL_PREFIX = ".partial-"


def assets() -> Path:
    """The assets folder: inside the package when installed from a wheel, beside it in a checkout or a Space."""
    package = Path(__file__).parent
    return package / "assets" if (package / "assets").is_dir() else package.parent / "assets"


def cache_folder() -> Path:
    return Path(os.environ.get("POSTLENS_CACHE") or user_cache_path("postlens", appauthor=False))


def digest_of(files: Iterable[Path]) -> str:
    """A hash that changes when any of the files does."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def check_new_folder(out: Path) -> None:
    for folder in out, out.resolve().parent:
        delete_abandoned(folder, PARTIAL_PREFIX)
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise PostlensError(f"'{out}' exists already, and is never overwritten; choose another --out.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file or folder, which replaces `path` if the block raises no error."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        _delete_abandoned_once(path.parent, PARTIAL_PREFIX)
        with scratch_folder(path.parent, PARTIAL_PREFIX) as scratch:
            yield (made := Path(scratch, path.name))
            if made.is_dir() and path.is_dir():
                path.rmdir()  # Windows cannot move a folder onto an empty one.
            made.replace(path)


@contextmanager
def scratch_folder(parent: Path, prefix: str = "") -> Iterator[Path]:
    """A temporary folder, deleted after the block. A lock file beside it shows that its process is still running."""
    folder = parent / f"{prefix}{token_hex(8)}"
    (lock := _lock_of(folder)).acquire()
    try:
        folder.mkdir(0o700)
        yield folder
    finally:
        _delete(folder, lock)


def delete_abandoned(parent: Path, prefix: str = "") -> None:
    """Delete the scratch folders of killed processes, known by their free locks: the OS releases a lock on any exit."""
    for folder in filter(Path.is_dir, parent.glob(prefix + "[0-9a-f]" * 16)):  # only names that `scratch_folder` gives
        with suppress(Timeout, OSError):
            (lock := _lock_of(folder)).acquire(timeout=0)
            _delete(folder, lock)


_delete_abandoned_once = cache(delete_abandoned)  # A cache's folder is too large to list at every write.


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f"{folder.name}.lock"), thread_local=False)


def _delete(folder: Path, lock: FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a full disk into a `PostlensError` that names `path`, even if a library wrapped it in its own exception."""
    try:
        yield
    except PostlensError:
        raise
    except Exception as error:
        if causes := [cause for cause in (error, error.__context__) if getattr(cause, "errno", None) in NO_ROOM]:
            raise PostlensError(f"There is no room on the disk for '{path}'; make some, and try again.") from causes[0]
        raise
