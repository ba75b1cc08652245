"""From rows to batches on the device. For a GPU, worker processes decode the photos while it computes."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import torch
from accelerate import Accelerator
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from postlens.data.dataset import Example
from postlens.encoders.base import Encoder, Features
from postlens.encoders.cache import FeatureCache
from postlens.photos.pastes import white_part
from postlens.post import Label, Photo
from postlens.training.sampling import Row

MAX_WORKERS, MAX_WORKERS_IF_FROZEN = 12, 2
MASK_SIDE = 56

Batch = tuple[Features, dict[str, Tensor]]


@dataclass
class Batcher(Dataset[Row]):
    """All that a worker needs. A row is its own index, so that the same workers serve every epoch."""

    encoders: Sequence[Encoder]
    cache: FeatureCache
    reposts: Mapping[Photo, Photo] = field(default_factory=dict)

    def __getitem__(self, row: Row) -> Row:
        return row

    def __call__(self, rows: Sequence[Row]) -> Batch:
        """The rows, which are captioned, and then those again whose photo has a repost. `original` has their places."""
        copied = [place for place, (example, _) in enumerate(rows) if example.post.photo in self.reposts]
        examples, events = zip(*rows, *(rows[place] for place in copied), strict=True)
        posts = [example.post for example in examples]
        posts[len(rows) :] = [replace(post, image=self.reposts[post.photo]) for post in posts[len(rows) :]]
        targets = {
            "label": torch.tensor([int(example.label == Label.FAKE) for example in examples]),
            "event": torch.tensor(events),
            "has_text": torch.tensor([bool(post.text) for post in posts]),
            "has_mask": torch.tensor([example.mask is not None for example in examples]),
            "mask": torch.stack([mask_grid(example.mask) for example in examples]),
            "original": torch.tensor(copied, dtype=torch.long),
        }
        return self.cache.inputs(self.encoders, posts), targets


def distinct_inputs(encoders: Sequence[Encoder], examples: Sequence[Example]) -> tuple[list[Example], list[int]]:
    """One example for each distinct input to the network, and for each of the `examples` the index of its own.

    Retweets are then scored once, and texts of one length share a batch, which spares padding.
    """
    keys = [" ".join(encoder.key(example.post) for encoder in encoders) for example in examples]
    by_key = dict(zip(keys, examples, strict=True))
    indices = {key: index for index, key in enumerate(sorted(by_key, key=len))}
    return [by_key[key] for key in indices], [indices[key] for key in keys]


@lru_cache(maxsize=4096)
def mask_grid(mask: Photo | None) -> Tensor:
    """How much of each cell was edited."""
    if mask is None:
        return torch.zeros(MASK_SIDE, MASK_SIDE)
    return torch.from_numpy(np.array(white_part(mask).resize((MASK_SIDE, MASK_SIDE), Image.Resampling.BOX))) / 255


class Loader:
    """Of several processes, each gets its part of every batch."""

    def __init__(self, batcher: Batcher, batch_size: int, workers: int | None, accelerator: Accelerator) -> None:
        self.batch_size, self.accelerator = batch_size, accelerator
        self.planned: list[list[Row]] = []
        workers = default_workers(batcher.encoders, accelerator) if workers is None else workers
        self.loader = DataLoader(
            batcher,
            batch_sampler=self.planned,
            collate_fn=batcher,
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=accelerator.device.type == "cuda",
            generator=torch.Generator(),  # Or starting the workers would move the seed of the dropout.
        )

    def batches(self, rows: Sequence[Row]) -> Iterator[Batch]:
        """The last batch is filled up from the first rows until it divides among the processes."""
        processes, process = self.accelerator.num_processes, self.accelerator.process_index
        filled = [*rows, *(rows[place % len(rows)] for place in range(-len(rows) % processes))]
        starts = range(0, len(filled), self.batch_size)
        self.planned[:] = [filled[start : start + self.batch_size][process::processes] for start in starts]
        for inputs, targets in self.loader:
            yield self._sent(inputs), self._sent(targets)

    def gathered(self, values: Sequence[Tensor], rows: int) -> Tensor:
        """From this process's `values` for each batch to those of all the rows, in their order."""
        each = self.accelerator.gather(torch.cat(list(values))[None])
        return each.T.flatten()[:rows]

    def _sent(self, tensors: Features) -> Features:
        return {name: values.to(self.accelerator.device, non_blocking=True) for name, values in tensors.items()}


def default_workers(encoders: Sequence[Encoder], accelerator: Accelerator) -> int:
    """None on a CPU, whose cores the network needs, and few where there are only features to read."""
    if accelerator.device.type == "cpu":
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    most = MAX_WORKERS if any(encoder.private for encoder in encoders) else MAX_WORKERS_IF_FROZEN
    return min(max(cores // accelerator.num_processes - 1, 1), most)
