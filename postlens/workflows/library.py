"""The detectors that a running app offers. It is a closed list: a visitor picks by name, and can add nothing."""

import os
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path

from postlens.detectors.checkpoint import Checkpoint, shipped_names
from postlens.detectors.detector import Detector
from postlens.encoders.backbones import serving_dtype
from postlens.encoders.hub import downloads
from postlens.errors import PostlensError
from postlens.provenance.index import with_shipped
from postlens.workflows.traffic import Traffic

VARIABLE = "POSTLENS_CHECKPOINTS"


class Library:
    def __init__(self, checkpoints: Iterable[Checkpoint], indexes: Iterable[Path] = ()) -> None:
        """The first is the default."""
        self.checkpoints: dict[str, Checkpoint] = {}
        for checkpoint in {checkpoint.folder: checkpoint for checkpoint in checkpoints}.values():
            taken = checkpoint.name in self.checkpoints
            named = checkpoint.renamed(f"{checkpoint.name} ({len(self.checkpoints) + 1})") if taken else checkpoint
            self.checkpoints[named.name] = named
        self.default = next(iter(self.checkpoints))
        self.indexes, self.traffic, self.dtype = with_shipped(indexes), Traffic(), serving_dtype()
        self._loading: dict[str, Future[Detector]] = {}
        self._lock = threading.Lock()

    @classmethod
    def with_shipped(cls, extra: Iterable[str] = (), indexes: Iterable[Path] = ()) -> "Library":
        listed = [reference.strip() for reference in os.environ.get(VARIABLE, "").split(",") if reference.strip()]
        return cls(map(Checkpoint.open, [*shipped_names(), *extra, *listed]), indexes)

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

    def megabytes_to_download(self, name: str) -> int:
        return sum(backbone.megabytes for backbone in self.checkpoints[name].missing_backbones)

    def progress(self, name: str) -> tuple[float, int]:
        """The megabytes of a detector's backbones that are here, and their total."""
        backbones = self.checkpoints[name].config.backbones.distinct()
        here = sum(each.megabytes if each.at_hand else downloads.get(each.id, 0) / 1e6 for each in backbones)
        return here, sum(backbone.megabytes for backbone in backbones)

    def _load(self, name: str, future: Future[Detector]) -> None:
        try:
            for backbone in self.checkpoints[name].missing_backbones:
                backbone.folder()
            detector = Detector(self.checkpoints[name], indexes=self.indexes, dtype=self.dtype)
            detector.warm_up()
            future.set_result(detector)
        except Exception as error:
            future.set_exception(error)
