"""The one training loop: on a CPU, a GPU or several processes, with frozen backbones or not. It sees no test post."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
import torch.nn.functional as F
from accelerate import Accelerator, DataLoaderConfiguration, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.utils import set_seed
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from postlens.data.dataset import Example, by_source, labels_and_weights
from postlens.detectors.model import Model, fake_logit
from postlens.encoders.base import Features
from postlens.encoders.cache import FeatureCache
from postlens.errors import PostlensError
from postlens.evaluation.calibration import calibrate
from postlens.evaluation.metrics import METRICS
from postlens.files import replacing
from postlens.post import Label, Photo
from postlens.training.recipe import Training
from postlens.training.sampling import Row, epoch_rows

log = logging.getLogger(__name__)

Batch = tuple[Features, dict[str, Tensor]]


def make_accelerator(run_folder: Path) -> Accelerator:
    gpu = torch.cuda.is_available()
    return Accelerator(
        cpu=not gpu,
        mixed_precision="bf16" if gpu and torch.cuda.is_bf16_supported(including_emulation=False) else "no",
        # Processes divide each batch, so that their number does not change the result.
        dataloader_config=DataLoaderConfiguration(split_batches=True),
        kwargs_handlers=[
            DistributedDataParallelKwargs(find_unused_parameters=True),
            # The other processes wait while the first fills the caches.
            InitProcessGroupKwargs(backend=None, timeout=timedelta(days=7)),
        ],
        log_with="tensorboard",
        project_dir=str(run_folder),
    )


@dataclass
class Trainer:
    model: Model
    settings: Training
    accelerator: Accelerator
    cache: FeatureCache
    state_file: Path
    reposts: Mapping[Photo, Photo]

    def fit(self, train: Sequence[Example], events: Sequence[int], validation: Sequence[Example]) -> int:
        """Leave the best epoch's weights in the model, and return its number. A killed run goes on where it was."""
        trainable = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(trainable, self.settings.learning_rate, weight_decay=self.settings.weight_decay)
        wrapped, optimizer = self.accelerator.prepare(self.model, optimizer)
        scores: list[float] = []
        if self.state_file.exists():
            state = torch.load(self.state_file, map_location="cpu", weights_only=True)
            self.model.load_state_dict(state["model"])
            optimizer.load_state_dict(state["optimizer"])
            scores, best = state["scores"], state["best"]
            log.info("Resuming after epoch %d.", len(scores))

        while len(scores) < self.settings.epochs and len(scores) - best_epoch(scores) < self.settings.patience:
            epoch = len(scores) + 1
            rows = epoch_rows(train, events, self.settings, epoch)
            loss = self.train_epoch(wrapped, optimizer, rows, epoch)
            figures = self.validate(validation)
            scores.append(figures[self.settings.monitor])
            if best_epoch(scores) == epoch:
                best = {name: values.to("cpu", copy=True) for name, values in self.model.state_dict().items()}
            self.report(epoch, loss, figures)
            self.save(model=self.model.state_dict(), optimizer=optimizer.state_dict(), scores=scores, best=best)
        self.model.load_state_dict(best)
        return best_epoch(scores)

    def train_epoch(
        self, wrapped: nn.Module, optimizer: torch.optim.Optimizer, rows: Sequence[Row], epoch: int
    ) -> float:
        set_seed(hash((self.settings.seed, epoch)) % 2**31, device_specific=True)
        wrapped.train()
        losses = []
        quiet = not self.accelerator.is_main_process
        batches = self.loader(rows, self.with_reposts if self.reposts else self.batch)
        for inputs, targets in tqdm(batches, f"Epoch {epoch}", unit="batch", leave=False, disable=quiet):
            output = wrapped(inputs)
            with self.accelerator.autocast():
                loss = self.model.network.loss(output, targets)
            if self.reposts:
                originals, copies = fake_logit(output).float().chunk(2)
                loss = loss + self.settings.repost_penalty * F.mse_loss(originals, copies)
            self.accelerator.backward(loss)
            self.accelerator.clip_grad_norm_(wrapped.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.detach())
        mean = self.accelerator.reduce(torch.stack(losses).mean(), "mean")
        if not mean.isfinite():
            raise PostlensError(f"The loss is no longer a number in epoch {epoch}; lower training.learning_rate.")
        return mean.item()

    @torch.no_grad()
    def validate(self, examples: Sequence[Example]) -> dict[str, float]:
        """The calibrated figures, each photo counting once, as the mean over the data sets."""
        self.model.eval()
        batches = self.loader([(example, 0) for example in examples], self.batch)
        # Not through `forward`, which mixed precision has wrapped: the epoch is chosen in float32, as posts are served.
        outputs = (self.model.network(self.model.features(inputs)) for inputs, _ in batches)
        gathered = [self.accelerator.gather_for_metrics(fake_logit(output)) for output in outputs]
        logits = torch.cat(gathered).double().cpu().numpy()
        fake, weights = labels_and_weights(examples)
        p_fake = calibrate(fake, logits, weights).probability(logits)
        parts = [(fake[source], p_fake[source], weights[source]) for source in by_source(examples)]
        return {name: float(np.nanmean([metric(*part) for part in parts])) for name, metric in METRICS.items()}

    def loader(self, rows: Sequence[Row], collate: Callable[[Sequence[Row]], Batch]) -> DataLoader:
        return self.accelerator.prepare_data_loader(
            DataLoader(cast(Dataset, rows), self.settings.batch_size, collate_fn=collate)
        )

    def with_reposts(self, rows: Sequence[Row]) -> Batch:
        """The rows, and then the same again with copies of their photos."""
        copies = [
            (replace(example, post=replace(example.post, image=self.reposts[example.post.photo])), event)
            for example, event in rows
        ]
        return self.batch([*rows, *copies])

    def batch(self, rows: Sequence[Row]) -> Batch:
        examples, events = zip(*rows, strict=True)
        labels = [int(example.label == Label.FAKE) for example in examples]
        inputs = self.model.inputs([example.post for example in examples], self.cache)
        return inputs, {"label": torch.tensor(labels), "event": torch.tensor(events)}

    def report(self, epoch: int, loss: float, figures: dict[str, float]) -> None:
        self.accelerator.log(
            {"train/loss": loss} | {f"validation/{name}": each for name, each in figures.items()}, epoch
        )
        if self.accelerator.is_main_process:
            summary = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
            log.info("Epoch %d: loss %.3f; validation, per photo: %s", epoch, loss, summary)

    def save(self, **state: Any) -> None:
        if self.accelerator.is_main_process:
            with replacing(self.state_file) as scratch:
                torch.save(state, scratch)


def best_epoch(scores: Sequence[float]) -> int:
    """Counted from 1; 0 before there is any."""
    return int(np.argmax(scores)) + 1 if scores else 0
