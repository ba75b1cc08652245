"""What training costs: the runs, steps and time that lie ahead, and what to do when memory runs out."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import NamedTuple, Self

import torch
from tqdm import tqdm

from postlens.errors import PostlensError
from postlens.evaluation.wording import counted
from postlens.training.batches import Batch
from postlens.training.recipe import Training

log = logging.getLogger(__name__)

MEASURED_SECONDS = 30  # The rate is measured over this time, or over one epoch if that is shorter.
UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
# torch raises a plain RuntimeError for the CPU's memory, and for what CUDA and its libraries allocate themselves.
OUT_OF_MEMORY = re.compile("CUDA.*out of memory|_ALLOC_FAILED|DefaultCPUAllocator")


class Steps(NamedTuple):
    """The steps that a run has left. Early stopping decides where between the two it ends."""

    fewest: int
    most: int

    @classmethod
    def left(cls, settings: Training, per_epoch: int, epochs_done: int = 0, best_epoch: int = 0) -> Self:
        earliest_end = min(settings.epochs, max(best_epoch, 1) + settings.patience)
        return cls(per_epoch * (earliest_end - epochs_done), per_epoch * (settings.epochs - epochs_done))


class Forecast:
    """Tells the user what lies ahead. `runs` are those that have not started, in their order."""

    def __init__(self, runs: Iterable[Steps] = ()) -> None:
        self.runs = list(runs)

    def announce(self) -> None:
        if self.runs:
            fewest, most = map(sum, zip(*self.runs, strict=True))
            steps = f"{most:,} steps" if fewest == most else f"{fewest:,} to {most:,} steps, as early stopping decides"
            log.info("Ahead: %s, with %s.", counted(len(self.runs), "training run"), steps)

    def start_run(self) -> None:
        del self.runs[:1]

    def estimate(self, current: Steps, rate: float) -> None:
        """Log the time for the `current` run and all later ones, at `rate` steps a second."""
        times = (duration(sum(steps) / rate) for steps in zip(current, *self.runs, strict=True))
        what = f"this run and {len(self.runs):,} more" if self.runs else "this run"
        with tqdm.external_write_mode():  # A progress bar may be showing.
            log.info("At %.2f steps a second, %s will take about %s.", rate, what, " to ".join(dict.fromkeys(times)))


class Stopwatch:
    """Measures a run's rate, and gives the forecast one estimate. The first step only warms up, and is not timed."""

    def __init__(self, forecast: Forecast, left: Steps, quiet: bool = False) -> None:
        self.forecast, self.left, self.quiet = forecast, left, quiet
        self.steps, self.started = 0, monotonic()

    def timed(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            yield batch
            self.steps += 1
            if self.steps == 1:
                self.started = monotonic()
            elif monotonic() - self.started > MEASURED_SECONDS:
                self.report()

    def report(self) -> None:
        if not self.quiet:
            self.quiet = True
            self.forecast.estimate(self.left, max(self.steps - 1, 1) / max(monotonic() - self.started, 1e-3))


def duration(seconds: float) -> str:
    unit = next((unit for unit, length in UNITS.items() if seconds >= 2 * length), "second")
    return counted(max(round(seconds / UNITS[unit]), 1), unit)


def memory_advice(settings: Training, fine_tunes: bool, processes: int) -> str:
    """The setting that makes a step need less memory."""
    posts = settings.batch_size // processes
    if fine_tunes and settings.accumulate < posts:
        return f"run this again with --set accumulate={min(2 * settings.accumulate, posts)}"
    return f"lower training.batch_size from {settings.batch_size}, since a higher training.accumulate would not help"


@contextmanager
def when_out_of_memory(advice: str = "close other programs that use it, or choose smaller backbones") -> Iterator[None]:
    """Turn running out of memory into one sentence with `advice`. The default suits all work but a training step."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not (isinstance(error, torch.OutOfMemoryError | MemoryError) or OUT_OF_MEMORY.search(str(error))):
            raise
        raise PostlensError(f"Training ran out of memory; {advice}.") from error
