"""Where visitors' files wait, and their deletion. Gradio's own sweep leaves folders behind and has no limit of size."""

import atexit
import os
import threading
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from gradio.utils import get_upload_folder

from postlens.files import delete_abandoned, scratch_folder

KEEP_SECONDS = 50 * 60
SOON_SECONDS = 60  # The same file may still be in the queue for another request.
SWEEP_SECONDS = 10
MAX_BYTES = 2 * 2**30


@cache
def upload_folder() -> Path:
    """This process's own, which only its user can read, and which Gradio uses from now on."""
    parent = Path(get_upload_folder(), "postlens-uploads")  # All in it is ours to delete.
    parent.mkdir(parents=True, exist_ok=True)
    until_exit = ExitStack()
    atexit.register(until_exit.close)
    folder = until_exit.enter_context(scratch_folder(parent.resolve()))
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    threading.Thread(target=_keep_sweeping, args=(folder,), daemon=True).start()
    return folder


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
