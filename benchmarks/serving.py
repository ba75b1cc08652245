"""The app as a whole, in a process of its own on loopback."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from statistics import median
from typing import Any

import httpx
import psutil

from postlens.analysis import Lookups
from postlens.app.analyse.examples import EXAMPLES
from postlens.app.library import Library, offered_checkpoints
from postlens.detectors.detector import Detector
from postlens.encoders.loading import serving_precision
from postlens.errors import PostlensError
from postlens.photos.index import open_indexes

from .measuring import new_uploads, ratio, row, seconds
from .visitor import Visitor

PUPILS, STARTS, COLD_STARTS = 30, 3, 5
TOLERANCE = 0.005

Rows = Iterator[dict[str, Any]]


def cold_answer(checkpoint: str | None) -> Rows:
    """From starting the command until it has ended."""
    quietly = partial(subprocess.check_call, stdout=subprocess.DEVNULL)
    imports = [sys.executable, "-c", "import torch; from transformers import SiglipModel"]
    command = [sys.executable, "-m", "postlens", "predict", *([f"--checkpoint={checkpoint}"] if checkpoint else [])]
    times = [
        (seconds(quietly, [*command, f"--text={each.text}", f"--image={each.path}"]), seconds(quietly, imports))
        for each in EXAMPLES[:COLD_STARTS]
    ]
    answered, imported = map(median, zip(*times, strict=True))
    yield ratio("a cold `predict` / importing torch and SigLIP's classes", answered, imported, 1.6)


def start_up(checkpoint: str | None) -> Rows:
    """Until the page and its layout are served. The default detector goes on loading behind it."""

    def serve() -> float:
        start = time.perf_counter()
        with running_app():
            return time.perf_counter() - start

    imports = [sys.executable, "-c", "import torch, transformers, gradio"]
    times = [(serve(), seconds(subprocess.check_call, imports)) for _ in range(STARTS)]
    served, imported = map(median, zip(*times, strict=True))
    yield ratio("page served / importing torch, transformers and gradio", served, imported, 1.5)


def memory(checkpoint: str | None) -> Rows:
    script = f"from {__name__} import print_memory; print_memory()"
    resident = int(subprocess.check_output([sys.executable, "-c", script]))
    yield row("GB in memory, after a verdict from every shipped detector", resident / 1e9, 6)


def print_memory() -> None:
    library = Library(offered_checkpoints(), Lookups(open_indexes()), serving_precision())
    for name, upload in zip(library.checkpoints, new_uploads(len(library.checkpoints)), strict=True):
        library.detector(name).predict(upload.post())
    print(psutil.Process().memory_info().rss)


def class_of_thirty(checkpoint: str | None) -> Rows:
    """Every third pupil asks for an explanation after the verdict, and one more keeps clicking in the quiz."""
    first, *uploads = new_uploads(1 + 2 * PUPILS)
    with running_app() as address, ThreadPoolExecutor(PUPILS) as pool:
        player, *pupils = (Visitor(address) for _ in range(1 + PUPILS))

        def visit(number: int) -> tuple[float, float, float]:
            answer, waited = pupils[number].ask(uploads[number]), time.perf_counter() - start
            answer = pupils[number].ask(uploads[number], "explain") if number % 3 == 0 else answer
            return waited, time.perf_counter() - start, answer["p_fake"]

        player.ask(first, "explain")
        serial = seconds(lambda: [player.ask(upload) for upload in uploads[PUPILS:]])
        clicks, start = [], time.perf_counter()
        running = [pool.submit(visit, number) for number in range(PUPILS)]
        while not all(future.done() for future in running):
            clicks.append(seconds(player.click_quiz))
            time.sleep(0.25)
        waits, ends, answers = zip(*(future.result() for future in running), strict=True)

    detector = Detector.from_pretrained()
    expected = (detector.predict(upload.post()).p_fake or 0 for upload in uploads)
    wrong = sum(abs(given - right) > TOLERANCE for given, right in zip(answers, expected, strict=False))
    details = {"median_seconds": median(waits), "last_explanation_seconds": max(ends)}
    yield ratio(
        f"worst wait for a verdict among {PUPILS} at once / {PUPILS} in a row", max(waits), serial, 0.65, **details
    )
    yield row(f"answers among the {PUPILS} that differ from a serial run's", wrong, 0)
    yield row("seconds of the slowest quiz click meanwhile", max(clicks), 1)


@contextmanager
def running_app() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "postlens", "app", "--no-browser", "--host=127.0.0.1", f"--port={port}"]
    address = f"http://127.0.0.1:{port}"
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as app,
        httpx.Client(base_url=address, timeout=60) as client,
    ):
        try:
            while not _serves(client):
                if app.poll() is not None:
                    raise PostlensError("The app did not start; `postlens app` says why.")
                time.sleep(0.05)
            yield address
        finally:
            app.terminate()


def _serves(client: httpx.Client) -> bool:
    with suppress(httpx.ConnectError):
        return client.get("/").is_success
    return False
