"""Request validation, and the storage and deletion of uploads.

Gradio's own clean-up is not used, since it leaves folders behind and has no size limit.
"""

import atexit
import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import regex
from gradio.utils import get_upload_folder
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from postlens.files import delete_abandoned, scratch_folder
from postlens.post import MAX_TEXT_CHARACTERS

KEEP_SECONDS = 50 * 60
GRACE_SECONDS = 60  # A used upload is kept this long, since another queued request may need the same file.
SWEEP_SECONDS = 10
MAX_BYTES = 2 * 2**30  # for all uploads together
MAX_BODY_BYTES = 8 * 2**20
UPLOAD_ROUTE = "/gradio_api/upload"
# These Gradio routes fetch from other hosts, or write a visitor's post or video to disk.
BLOCKED_ROUTES = regex.compile(
    r"/gradio_api/(?:file[=/]\s*\w+:/|proxy=|deep_link|process_recording|run-history|vibe|undo-vibe)"
)
NOT_UPLOADED = "Upload the file itself; this app fetches no address, and reads no path of its own."
TOO_LARGE = (
    f"The request is too large: a text may have {MAX_TEXT_CHARACTERS:,} characters, and a file must be uploaded."
)


@cache
def upload_folder() -> Path:
    """Create this process's upload folder, readable only by its user, and point Gradio at it."""
    parent = Path(get_upload_folder(), "postlens-uploads")  # Everything in it is ours, so it is safe to delete.
    parent.mkdir(parents=True, exist_ok=True)
    until_exit = ExitStack()
    atexit.register(until_exit.close)
    folder = until_exit.enter_context(scratch_folder(parent.resolve()))
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    threading.Thread(target=_sweep_forever, args=(folder,), daemon=True).start()
    return folder


def expire_soon(path: str) -> None:
    with suppress(OSError):
        os.utime(path, (time.time(), time.time() - KEEP_SECONDS + GRACE_SECONDS))


def sweep(folder: Path) -> None:
    """Delete expired files, and then the oldest ones until the rest fit in `MAX_BYTES`."""
    now, kept_bytes, files = time.time(), 0, []
    for path in folder.rglob("*"):
        with suppress(OSError):
            if path.is_file():
                files.append((path.stat(), path))
            elif now - path.stat().st_mtime > SWEEP_SECONDS:
                path.rmdir()  # which fails unless it is empty
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        if now - status.st_mtime > KEEP_SECONDS or kept_bytes + status.st_size > MAX_BYTES:
            with suppress(OSError):
                path.unlink()
        else:
            kept_bytes += status.st_size


def _sweep_forever(folder: Path) -> None:
    while True:
        delete_abandoned(folder.parent)
        with suppress(OSError):
            sweep(folder)
        time.sleep(SWEEP_SECONDS)


class Guard:
    """Middleware that validates requests. Without it, Gradio downloads any public URL given instead of a file."""

    def __init__(self, app: ASGIApp, uploads: Path) -> None:
        self.app, self.uploads = app, uploads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):  # A client that disconnects mid-upload is not a server error.
            await self.handle(scope, receive, send)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and BLOCKED_ROUTES.search(scope["path"]):
            return await refusal("This app does not offer that.", 404)(scope, receive, send)
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD") or scope["path"] == UPLOAD_ROUTE:
            return await self.app(scope, receive, send)

        body = bytearray()
        async for chunk in Request(scope, receive).stream():
            body += chunk[: MAX_BODY_BYTES + 1 - len(body)]  # Drain the rest, or the client would miss our response.
        if fault := self.fault(body):
            return await refusal(fault, 422)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)

    def fault(self, body: bytearray) -> str | None:
        if len(body) > MAX_BODY_BYTES:
            return TOO_LARGE
        try:
            files = list(files_in(json.loads(body or b"null")))
            return None if all(map(self.is_upload, files)) else NOT_UPLOADED
        except (ValueError, RecursionError):
            return "The request is not JSON that this app can read."

    def is_upload(self, file: dict[str, Any]) -> bool:
        path = file.get("path")
        return isinstance(path, str) and Path(path).is_absolute() and self.uploads in Path(path).resolve().parents


def files_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and value.keys() & {"path", "url"}:
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from files_in(child)


def refusal(sentence: str, status: int) -> JSONResponse:
    """An error response in the format of a failed Gradio validation, so that Gradio's clients display it."""
    return JSONResponse(
        {
            "detail": [{"__type__": "validate", "is_valid": False, "message": sentence, "parameter_name": "request"}],
            "error": sentence,
        },
        status,
    )
