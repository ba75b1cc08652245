"""Where visitors' files wait, and their deletion. Gradio's own sweep leaves folders behind and has no limit of size."""

import atexit
import os
import shutil
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from secrets import token_hex

from filelock import FileLock, Timeout
from gradio.utils import get_upload_folder

KEEP_SECONDS = 50 * 60
SOON_SECONDS = 60  # The same file may still be in the queue for another request.
SWEEP_SECONDS = 10
MAX_BYTES = 2 * 2**30


@cache
def upload_folder() -> Path:
    """This process's own, which only its user can read, and which Gradio uses from now on."""
    parent = Path(get_upload_folder(), "postlens-uploads")  # All in it is ours to delete.
    parent.mkdir(parents=True, exist_ok=True)
    folder = parent.resolve() / token_hex(8)
    (lock := _lock_of(folder)).acquire()
    folder.mkdir(0o700)
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    atexit.register(_delete, folder, lock)
    threading.Thread(target=_keep_sweeping, args=(folder,), daemon=True).start()
    return folder


def delete_abandoned(parent: Path) -> None:
    """The folders of apps that were killed outright. The system frees a process's lock however that ends."""
    for folder in filter(Path.is_dir, parent.glob("*")):
        with suppress(Timeout, OSError):
            (lock := _lock_of(folder)).acquire(timeout=0)
            _delete(folder, lock)


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f"{folder.name}.lock"), thread_local=False)


def _delete(folder: Path, lock: FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def expire_soon(path: str) -> None:
    with suppress(OSError):
        os.utime(path, (time.time(), time.time() - KEEP_SECONDS + SOON_SECONDS))


def sweep(folder: Path) -> None:
    """Delete what is old and then, while there is too much, what is oldest."""
    now, kept, files = time.time(), 0, []
    for path in folder.rglob("*"):
        with suppress(OSError):
            if path.is_file():
                files.append((path.stat(), path))
            elif now - path.stat().st_mtime > SWEEP_SECONDS:
                path.rmdir()  # which fails unless it is empty
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        if now - status.st_mtime > KEEP_SECONDS or kept + status.st_size > MAX_BYTES:
            with suppress(OSError):
                path.unlink()
        else:
            kept += status.st_size


def _keep_sweeping(own: Path) -> None:
    while True:
        delete_abandoned(own.parent)
        with suppress(OSError):
            sweep(own)
        time.sleep(SWEEP_SECONDS)
