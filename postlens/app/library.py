"""The detectors that a running app offers. A visitor picks one by name; only the app's owner adds any."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

import torch

from postlens.analysis import Lookups
from postlens.checks.fact_checks import matching
from postlens.detectors.abstention import PLAIN
from postlens.detectors.checkpoint import Checkpoint, shipped_names
from postlens.detectors.detector import Detector
from postlens.encoders.languages import MAX_LOG_ODDS, language_log_odds
from postlens.errors import PostlensError
from postlens.hub import downloads

CHECKPOINTS_ENV_VAR = "POSTLENS_CHECKPOINTS"
MAX_SUGGESTIONS = 2
Value = TypeVar("Value")


def offered_checkpoints(extra: Iterable[str] = ()) -> list[Checkpoint]:
    """Open the shipped checkpoints, the `extra` ones, and those listed in `POSTLENS_CHECKPOINTS`."""
    listed = [entry.strip() for entry in os.environ.get(CHECKPOINTS_ENV_VAR, "").split(",") if entry.strip()]
    return [Checkpoint.open(reference) for reference in [*shipped_names(), *extra, *listed]]


def learned_language_of(checkpoint: Checkpoint, text: str) -> bool | None:
    """Whether the checkpoint was trained on the text's language, or `None` if it does not record its languages."""
    languages = checkpoint.config.unsure.languages
    return language_log_odds(PLAIN.clean(text).text, languages) <= MAX_LOG_ODDS if languages else None


class Library:
    def __init__(
        self,
        checkpoints: Iterable[Checkpoint],
        lookups: Lookups | None = None,
        precision: torch.dtype = torch.float32,
    ) -> None:
        """The first checkpoint is the default. All share the `lookups`; without any, nothing is looked up."""
        self.checkpoints: dict[str, Checkpoint] = {}
        self._loading: dict[str, Future[Detector]] = {}
        self._lock = threading.Lock()
        for checkpoint in checkpoints:
            self.add(checkpoint)
        self.default = next(iter(self.checkpoints))
        self.lookups, self.precision = lookups or Lookups(), precision

    def add(self, checkpoint: Checkpoint) -> str:
        """Offer a checkpoint, unless its folder already is, and return the name that it has here."""
        with self._lock:
            for name, offered in self.checkpoints.items():
                if offered.folder == checkpoint.folder:
                    return name
            if checkpoint.name in self.checkpoints:
                checkpoint = checkpoint.renamed(f"{checkpoint.name} ({len(self.checkpoints) + 1})")
            # A new dictionary, since other threads may be looping over the old one.
            self.checkpoints = self.checkpoints | {checkpoint.name: checkpoint}
        return checkpoint.name

    def remove(self, name: str) -> None:
        with self._lock:
            self.checkpoints = {other: each for other, each in self.checkpoints.items() if other != name}

    def loading(self, name: str) -> Future[Detector]:
        """Start downloading and loading a detector, unless that is under way or done. A failed load is retried."""
        if name not in self.checkpoints:
            raise PostlensError("This app does not offer that model.")
        with self._lock:
            future = self._loading.get(name)
            if future is None or (future.done() and future.exception()):
                future = self._loading[name] = in_background(lambda: self._load(name))
            return future

    def detector(self, name: str) -> Detector:
        return self.loading(name).result()

    def loaded(self, name: str) -> Detector | None:
        """The detector if it is ready. Unlike `detector`, this never starts a download or waits for one."""
        future = self._loading.get(name)
        return future.result() if future and future.done() and not future.exception() else None

    def models_for_language(self, name: str, text: str) -> list[Checkpoint]:
        """If detector `name` was not trained on the text's language, the first few checkpoints that were."""
        if learned_language_of(self.checkpoints[name], text) is not False:
            return []
        return [other for other in self.checkpoints.values() if learned_language_of(other, text)][:MAX_SUGGESTIONS]

    def megabytes_to_download(self, name: str) -> int:
        return sum(backbone.megabytes for backbone in self.checkpoints[name].missing_backbones)

    def progress(self, name: str) -> tuple[float, int]:
        """The megabytes of a detector's backbones: (downloaded so far, total)."""
        backbones = self.checkpoints[name].config.distinct_backbones
        downloaded = sum(
            each.megabytes if each.is_available_locally else downloads.get(each.id, 0) / 1e6 for each in backbones
        )
        return downloaded, sum(backbone.megabytes for backbone in backbones)

    def _load(self, name: str) -> Detector:
        for backbone in self.checkpoints[name].missing_backbones:
            backbone.folder()
        detector = Detector(self.checkpoints[name], precision=self.precision)
        detector.warm_up()
        with suppress(PostlensError):  # A failure here affects only the fact-check finding, which reports it.
            matching.warm_up(self.lookups.archives)
        return detector


def in_background(work: Callable[[], Value]) -> Future[Value]:
    """Run `work` in a daemon thread. An executor's thread would make Ctrl-C wait for a download."""
    future: Future[Value] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
