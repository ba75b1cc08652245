"""The detectors that a running app offers. It is a closed list: a visitor picks by name, and can add nothing."""

import os
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress

import torch

from postlens.analysis import Lookups
from postlens.checks.fact_checks import matching
from postlens.detectors.abstention import PLAIN
from postlens.detectors.checkpoint import Checkpoint, shipped_names
from postlens.detectors.detector import Detector
from postlens.encoders.languages import MAX_LOG_ODDS, language_log_odds
from postlens.errors import PostlensError
from postlens.hub import downloads

VARIABLE = "POSTLENS_CHECKPOINTS"
OFFERS = 2


def offered_checkpoints(extra: Iterable[str] = ()) -> list[Checkpoint]:
    """The shipped ones, the `extra` ones, and those that the environment lists."""
    listed = [reference.strip() for reference in os.environ.get(VARIABLE, "").split(",") if reference.strip()]
    return [Checkpoint.open(reference) for reference in [*shipped_names(), *extra, *listed]]


def learned_language_of(checkpoint: Checkpoint, text: str) -> bool | None:
    """`None` if it keeps no record of its languages."""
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
        for checkpoint in {checkpoint.folder: checkpoint for checkpoint in checkpoints}.values():
            taken = checkpoint.name in self.checkpoints
            named = checkpoint.renamed(f"{checkpoint.name} ({len(self.checkpoints) + 1})") if taken else checkpoint
            self.checkpoints[named.name] = named
        self.default = next(iter(self.checkpoints))
        self.lookups, self.precision = lookups or Lookups(), precision
        self._loading: dict[str, Future[Detector]] = {}
        self._lock = threading.Lock()

    def loading(self, name: str) -> Future[Detector]:
        """Start to download and load a detector, unless that is under way or done. After a failure it tries anew."""
        if name not in self.checkpoints:
            raise PostlensError("This app does not offer that model.")
        with self._lock:
            future = self._loading.get(name)
            if future is None or (future.done() and future.exception()):
                future = self._loading[name] = Future()
                # A daemon, so that Ctrl-C does not wait for a download.
                threading.Thread(target=self._load, args=(name, future), daemon=True).start()
            return future

    def detector(self, name: str) -> Detector:
        return self.loading(name).result()

    def is_quick(self, name: str) -> bool:
        """Whether a verdict needs neither a wait for loading nor a caption."""
        loading = self.loading(name)
        return loading.done() and not loading.exception() and not loading.result().model.captioner

    def better_readers(self, name: str, text: str) -> list[Checkpoint]:
        """If that detector did not learn the text's language, the first few that did."""
        if learned_language_of(self.checkpoints[name], text) is not False:
            return []
        return [each for each in self.checkpoints.values() if learned_language_of(each, text)][:OFFERS]

    def megabytes_to_download(self, name: str) -> int:
        return sum(backbone.megabytes for backbone in self.checkpoints[name].missing_backbones)

    def progress(self, name: str) -> tuple[float, int]:
        """The megabytes of a detector's backbones that are here, and their total."""
        backbones = self.checkpoints[name].config.distinct_backbones
        here = sum(each.megabytes if each.at_hand else downloads.get(each.id, 0) / 1e6 for each in backbones)
        return here, sum(backbone.megabytes for backbone in backbones)

    def _load(self, name: str, future: Future[Detector]) -> None:
        try:
            for backbone in self.checkpoints[name].missing_backbones:
                backbone.folder()
            detector = Detector(self.checkpoints[name], precision=self.precision)
            detector.warm_up()
            with suppress(PostlensError):  # That costs one finding, which says why.
                matching.warm_up(self.lookups.archives)
            future.set_result(detector)
        except Exception as error:
            future.set_exception(error)
