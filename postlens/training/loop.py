"""The training loop for every model: on a CPU, a GPU or several processes, with frozen or fine-tuned backbones."""

import logging
import os
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.utils import is_tensorboard_available, set_seed
from scipy.special import expit
from torch import Tensor
from tqdm import tqdm

from postlens.data.dataset import Example, by_source, calibration_weights, labels_and_weights
from postlens.detectors.model import Model, fake_logit
from postlens.encoders.cache import FeatureCache
from postlens.encoders.loading import device, training_precision
from postlens.errors import PostlensError
from postlens.evaluation.calibration import calibrate
from postlens.evaluation.metrics import METRICS
from postlens.files import replacing
from postlens.post import Photo
from postlens.training.batches import Batch, Batcher, Loader, distinct_inputs, epoch_rows, steps_per_epoch
from postlens.training.cost import Forecast, Steps, Stopwatch
from postlens.training.recipe import Training

log = logging.getLogger(__name__)


def make_accelerator(run_folder: Path) -> Accelerator:
    processes = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if device().type == "cuda" and processes > (gpus := torch.cuda.device_count()):
        raise PostlensError(f"Each of the {processes} processes needs its own GPU; set --nproc-per-node to {gpus}.")
    if processes > 1 and torch.cuda.is_available() and device().type == "cpu":  # The others would wait for this one.
        raise PostlensError("A process cannot use its GPU; leave that one out of CUDA_VISIBLE_DEVICES.")
    torch.backends.cudnn.deterministic = True
    return Accelerator(
        cpu=device().type == "cpu",
        mixed_precision="no",  # Accelerate fixes this once per process, so `Trainer.step` uses autocast instead.
        kwargs_handlers=[
            DistributedDataParallelKwargs(find_unused_parameters=True),
            # The other processes wait while the first fills the caches.
            InitProcessGroupKwargs(backend=None, timeout=timedelta(days=7)),
        ],
        log_with="tensorboard" if is_tensorboard_available() else None,  # It is an optional extra.
        project_dir=str(run_folder),
    )


class Trainer:
    """Trains a model on captioned posts. `reposts` maps photos to their augmented copies, and may be empty."""

    def __init__(
        self,
        model: Model,
        settings: Training,
        accelerator: Accelerator,
        cache: FeatureCache,
        reposts: Mapping[Photo, Photo],
    ) -> None:
        self.model, self.settings, self.accelerator = model, settings, accelerator
        self.wrapped, self.optimizer = accelerator.prepare(model, make_optimizer(model, settings))
        self.precision = training_precision()
        self.train_loader, self.eval_loader = (
            Loader(batcher, settings.batch_size, settings.workers, accelerator)
            for batcher in (Batcher(model.encoders, cache, reposts), Batcher(model.encoders, cache))
        )

    def fit(
        self,
        train: Sequence[Example],
        events: Sequence[int],
        validation: Sequence[Example],
        state_file: Path,
        forecast: Forecast,
    ) -> list[float]:
        """Leave the best epoch's weights in the model, and return each epoch's score. A killed run resumes."""
        scores: list[float] = []
        if state := read_state(state_file):
            self.model.load_state_dict(state["model"])
            self.optimizer.load_state_dict(state["optimizer"])
            scores, best = state["scores"], state["best"]
            log.info("Resuming after epoch %d.", len(scores))

        forecast.start_run()
        left = Steps.left(self.settings, steps_per_epoch(train, self.settings), len(scores), best_epoch(scores))
        stopwatch = Stopwatch(forecast, left, quiet=not self.accelerator.is_main_process)
        while len(scores) < self.settings.epochs and len(scores) - best_epoch(scores) < self.settings.patience:
            epoch = len(scores) + 1
            rows = epoch_rows(train, events, self.settings, epoch)
            batches = stopwatch.timed(self.train_loader.batches(rows))
            loss = self.train_epoch(batches, len(rows) // self.settings.batch_size, epoch)
            metrics = self.validate(validation)
            scores.append(metrics[self.settings.monitor])
            if best_epoch(scores) == epoch:
                best = {name: values.to("cpu", copy=True) for name, values in self.model.state_dict().items()}
            self.report(epoch, loss, metrics)
            self.save(state_file, scores=scores, best=best)
            stopwatch.report()
        self.model.load_state_dict(best)
        return scores

    def train_epoch(self, batches: Iterable[Batch], count: int, epoch: int) -> float:
        set_seed(hash((self.settings.seed, epoch)) % 2**31, device_specific=True)
        self.wrapped.train()
        quiet = not self.accelerator.is_main_process
        progress_bar = tqdm(batches, f"Epoch {epoch}", count, unit="batch", leave=False, disable=quiet)
        loss = self.accelerator.reduce(torch.stack([self.step(*batch) for batch in progress_bar]).mean(), "mean")
        if not loss.isfinite():
            raise PostlensError(f"The loss became NaN or infinite in epoch {epoch}; lower training.learning_rate.")
        return loss.item()

    def step(self, inputs: Mapping[str, Tensor], targets: Mapping[str, Tensor]) -> Tensor:
        with torch.autocast(self.accelerator.device.type, torch.bfloat16, enabled=self.precision == torch.bfloat16):
            output = self.wrapped(inputs, self.settings.accumulate)
            loss = self.model.network.loss(output, targets)
        if copies := len(targets["original"]):
            logits = fake_logit(output).float()
            loss = loss + self.settings.repost_penalty * F.mse_loss(logits[targets["original"]], logits[-copies:])
        self.accelerator.backward(loss)
        self.accelerator.clip_grad_norm_(self.wrapped.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.detach()

    @torch.no_grad()
    def logits(self, examples: Sequence[Example]) -> np.ndarray:
        """One fake logit per example, computed in float32 as at inference time."""
        self.model.eval()
        distinct, indices = distinct_inputs(self.model.encoders, examples)
        batches = self.eval_loader.batches([(example, 0) for example in distinct])  # Scoring ignores the event.
        local_logits = [fake_logit(self.model(inputs, self.settings.accumulate)) for inputs, _ in batches]
        return self.eval_loader.gathered(local_logits, len(distinct)).double().cpu().numpy()[indices]

    def validate(self, examples: Sequence[Example]) -> dict[str, float]:
        """Each metric's mean over data sets: calibrated and per photo, or raw and per post if `monitor_per_post`."""
        logits, (fake, weights) = self.logits(examples), labels_and_weights(examples)
        if self.settings.monitor_per_post:
            p_fake, weights = expit(logits), np.ones(len(examples))
        else:
            p_fake = calibrate(fake, logits, calibration_weights(examples)).probability(logits)
        parts = [(fake[source], p_fake[source], weights[source]) for source in by_source(examples)]
        return {name: float(np.nanmean([metric(*part) for part in parts])) for name, metric in METRICS.items()}

    def report(self, epoch: int, loss: float, metrics: dict[str, float]) -> None:
        self.accelerator.log(
            {"train/loss": loss} | {f"validation/{name}": value for name, value in metrics.items()}, epoch
        )
        if self.accelerator.is_main_process:
            summary = ", ".join(f"{name} {value:.3f}" for name, value in metrics.items())
            split = "test" if self.settings.choose_epoch_on_test else "validation"
            unit = "post" if self.settings.monitor_per_post else "photo"
            log.info("Epoch %d: loss %.3f; %s, per %s: %s", epoch, loss, split, unit, summary)

    def save(self, state_file: Path, **state: Any) -> None:
        if self.accelerator.is_main_process:
            # Write through a file object: it reports a full disk as such, which torch's own writer does not.
            with replacing(state_file) as scratch, scratch.open("wb") as file:
                torch.save({"model": self.model.state_dict(), "optimizer": self.optimizer.state_dict(), **state}, file)


def read_state(state_file: Path) -> dict[str, Any] | None:
    if zipfile.is_zipfile(state_file):
        return torch.load(state_file, map_location="cpu", weights_only=True)
    if state_file.exists():
        log.warning("'%s' is damaged, so this run starts again.", state_file)
    return None


def make_optimizer(model: Model, settings: Training) -> torch.optim.Optimizer:
    """Gates and heads can have higher learning rates. At the base rate, a gate's few weights would barely move."""
    faster = [
        (model.gate_parameters(), settings.gate_learning_rate),
        (model.head_parameters(), settings.head_learning_rate),
    ]
    rates = {parameter: rate for parameters, rate in faster if rate for parameter in parameters}
    by_rate: dict[float | None, list[Tensor]] = {None: []}
    for parameter in model.parameters():
        if parameter.requires_grad:
            by_rate.setdefault(rates.get(parameter), []).append(parameter)
    groups = [{"params": group, "lr": rate or settings.learning_rate} for rate, group in by_rate.items()]
    return torch.optim.AdamW(groups, settings.learning_rate, weight_decay=settings.weight_decay, fused=True)


def best_epoch(scores: Sequence[float]) -> int:
    """The 1-based epoch with the highest score, or 0 if there are no scores yet."""
    return int(np.argmax(scores)) + 1 if scores else 0
