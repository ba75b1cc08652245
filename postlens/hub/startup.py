"""Seeing a Space through its build, up to its first verdict. RUNNING means only that its page is served."""

import json
import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from huggingface_hub import HfApi, SpaceRuntime, SpaceStage, get_token
from huggingface_hub.utils import httpx

from postlens.errors import PostlensError
from postlens.files import assets

log = logging.getLogger(__name__)
POLL_SECONDS, POLLS = 5, 24
BUILD_SECONDS, VERDICT_SECONDS, LOG_LINES = 45 * 60, 10 * 60, 30
READY = (SpaceStage.RUNNING, "SLEEPING")  # A question wakes it.
TEXT, PHOTO = "Northern lights over the hills tonight", "examples/aurora.jpg"


def await_build(api: HfApi, space: str, commit: str) -> None:
    runtime = _settled(api, space, commit)
    if runtime.stage not in READY:
        cause = " ".join((runtime.raw.get("errorMessage") or "").split())
        said = f" The Hub says: {cause}" if cause else ""
        raise PostlensError(f"The Space stopped at {runtime.stage}.{said}{_log_end(api, space, runtime.stage)}")
    if runtime.raw.get("sha") not in (None, commit):
        raise PostlensError(f"The Space still runs an earlier upload; restart it at {api.endpoint}/spaces/{space}.")


def _settled(api: HfApi, space: str, commit: str) -> SpaceRuntime:
    """After a commit, the Hub goes on reporting the stage from before it, which names an earlier commit or none."""
    for _ in range(POLLS):
        try:
            runtime = api.wait_for_space(space, timeout=BUILD_SECONDS, poll_interval=POLL_SECONDS)
        except TimeoutError as error:
            raise PostlensError(f"The Space is still building; watch it at {api.endpoint}/spaces/{space}.") from error
        if runtime.raw.get("sha") == commit and runtime.stage != SpaceStage.NO_APP_FILE:  # We sent one.
            break
        time.sleep(POLL_SECONDS)
    return runtime


def _log_end(api: HfApi, space: str, stage: str) -> str:
    """At any other stage, a log would be of an earlier upload."""
    lines: deque[str] = deque(maxlen=LOG_LINES)
    if stage in (SpaceStage.BUILD_ERROR, SpaceStage.RUNTIME_ERROR):
        with suppress(httpx.HTTPError):
            lines.extend(api.fetch_space_logs(space, build=stage == SpaceStage.BUILD_ERROR))
    return "\n".join(["\nIts log ends:", *map(str.rstrip, lines)]) if lines else ""


def check_verdict(api: HfApi, space: str) -> None:
    """A public Space is asked as any visitor would ask it, without the token."""
    info = api.space_info(space)
    headers = {"Authorization": f"Bearer {get_token()}"} if info.private else {}
    with httpx.Client(base_url=f"{info.host}/gradio_api", headers=headers, timeout=60) as app:
        match _patiently_ask(app):
            case [{"verdict": _, "p_fake": _}]:
                log.info("The Space gave a verdict on a trial post.")
            case answer:
                cause = isinstance(answer, dict) and answer.get("error")
                raise PostlensError(
                    f"The Space runs but gave no verdict; see its log at {api.endpoint}/spaces/{space}."
                    + (f" The cause: {cause}" if cause else "")
                )


def _patiently_ask(app: httpx.Client) -> Any:
    """The app's answer or error. The Hub's proxy may find the app a little after the Hub calls it RUNNING."""
    deadline, cause = time.monotonic() + VERDICT_SECONDS, "it did not answer in time."
    for _ in range(POLLS):
        try:
            for event, data in _ask(app):
                if event in ("complete", "error"):
                    return data
                if time.monotonic() > deadline:  # Its heartbeats keep the client's own timeout from ending the wait.
                    break
        except httpx.HTTPStatusError as error:
            cause = f"its address answers with status {error.response.status_code}."
        except (httpx.HTTPError, ValueError, KeyError):
            cause = "the app cannot be reached at its address."
        if time.monotonic() > deadline:
            break
        time.sleep(POLL_SECONDS)
    return {"error": cause}


def _ask(app: httpx.Client) -> Iterator[tuple[str, Any]]:
    """The events of one call to `/predict`, in plain requests, which unlike Gradio's client leave no thread waiting."""
    photo = assets() / PHOTO
    [path] = app.post("upload", files={"files": (photo.name, photo.read_bytes())}).raise_for_status().json()
    post = [TEXT, {"path": path, "meta": {"_type": "gradio.FileData"}}]
    call = app.post("call/predict", json={"data": post}).raise_for_status().json()["event_id"]
    with app.stream("GET", f"call/predict/{call}") as response:
        event = ""
        for line in response.raise_for_status().iter_lines():
            match line.split(": ", 1):
                case ["event", name]:
                    event = name
                case ["data", data]:
                    yield event, json.loads(data)
