"""Sample each epoch's posts per photo, so that retweets do not dominate, and load them as batches on the device."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import ceil

import numpy as np
import pandas as pd
import torch
from accelerate import Accelerator
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from postlens.data.dataset import Example, indices_by_photo
from postlens.encoders.base import Encoder, Features
from postlens.encoders.cache import FeatureCache
from postlens.encoders.preprocessing import Preprocessing
from postlens.photos.augmentation import binary_mask
from postlens.post import Label, Photo
from postlens.training.recipe import Training

TEXT_CLUSTERS = 10
MAX_WORKERS, MAX_WORKERS_IF_FROZEN = 12, 2
MASK_SIDE = 56

Row = tuple[Example, int]  # an example and the index of its event
Batch = tuple[Features, dict[str, Tensor]]  # inputs and targets


def epoch_rows(examples: Sequence[Example], events: Sequence[int], settings: Training, epoch: int) -> list[Row]:
    """Sample an epoch, padded to whole batches. Only the seed and `epoch` decide, so a resumed run gets the same."""
    random = np.random.default_rng([settings.seed, epoch])
    photos = list(indices_by_photo(examples))
    counts = np.array([settings.draws_per_photo or len(indices) for indices in photos])
    if settings.balance_events:
        counts = (_balanced(counts, [examples[indices[0]] for indices in photos]) + random.random(len(counts))).astype(
            int
        )
    sampled = np.concatenate(
        [np.resize(random.permutation(indices), n) for indices, n in zip(photos, counts, strict=True)]
    )
    order = np.resize(random.permutation(sampled), len(sampled) + -len(sampled) % settings.batch_size)
    donors = np.where(random.random(len(order)) < settings.photo_swap, random.permutation(order), order)
    return [
        (replace(examples[index], post=replace(examples[index].post, image=examples[donor].post.image)), events[index])
        for index, donor in zip(order, donors, strict=True)
    ]


def steps_per_epoch(examples: Sequence[Example], settings: Training, more_photos: int = 0) -> int:
    """The batches of `epoch_rows`, with `more_photos` of one post each. `balance_events` can move it by a few."""
    posts = [*map(len, indices_by_photo(examples)), *[1] * more_photos]
    return ceil(sum(settings.draws_per_photo or count for count in posts) / settings.batch_size)


def _balanced(counts: np.ndarray, examples: Sequence[Example]) -> np.ndarray:
    """Rescale each photo's sample count so that every event keeps its total, split equally between its labels."""
    table = pd.DataFrame(
        {"event": [example.event for example in examples], "label": [example.label for example in examples]}
    )
    by_event, by_label = (table.assign(samples=counts).groupby(keys) for keys in ("event", ["event", "label"]))
    wanted = by_event.samples.transform("sum") / by_event.label.transform("nunique")
    return counts * (wanted / by_label.samples.transform("sum")).to_numpy()


def event_numbers(examples: Sequence[Example], preprocessing: Preprocessing) -> list[int]:
    """The event discriminator's targets: the data set's events or, if it has none, k-means clusters of its texts."""
    events = [example.event for example in examples]
    if len(set(events)) > 1:
        return np.unique(events, return_inverse=True)[1].tolist()
    texts = [f" {preprocessing.clean(example.post.text).text} " for example in examples]
    # Character n-grams, since Chinese has no spaces between its words.
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), max_features=20_000).fit_transform(texts)
    return KMeans(min(TEXT_CLUSTERS, len(set(texts))), random_state=0).fit_predict(vectors).tolist()


@dataclass
class Batcher(Dataset[Row]):
    """The DataLoader's dataset and collate function. Rows act as their own indices, so workers outlive an epoch."""

    encoders: Sequence[Encoder]
    cache: FeatureCache
    reposts: Mapping[Photo, Photo] = field(default_factory=dict)

    def __getitem__(self, row: Row) -> Row:
        return row

    def __call__(self, rows: Sequence[Row]) -> Batch:
        """Collate captioned rows, then a copy of each whose photo has a repost. `original` indexes those rows."""
        copied = [index for index, (example, _) in enumerate(rows) if example.post.photo in self.reposts]
        examples, events = zip(*rows, *(rows[index] for index in copied), strict=True)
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
    """Deduplicate by network input. Return the distinct examples, and each original example's index among them.

    Retweets are then scored once. The result is sorted by length, which reduces padding.
    """
    keys = [" ".join(encoder.key(example.post) for encoder in encoders) for example in examples]
    by_key = dict(zip(keys, examples, strict=True))
    indices = {key: index for index, key in enumerate(sorted(by_key, key=len))}
    return [by_key[key] for key in indices], [indices[key] for key in keys]


@lru_cache(maxsize=4096)
def mask_grid(mask: Photo | None) -> Tensor:
    """Downsample an edit mask to (MASK_SIDE, MASK_SIDE): the edited fraction of each cell."""
    if mask is None:
        return torch.zeros(MASK_SIDE, MASK_SIDE)
    return torch.from_numpy(np.array(binary_mask(mask).resize((MASK_SIDE, MASK_SIDE), Image.Resampling.BOX))) / 255


class Loader:
    """Loads batches onto the device. In distributed training, each process gets its shard of every batch."""

    def __init__(self, batcher: Batcher, batch_size: int, workers: int | None, accelerator: Accelerator) -> None:
        self.batcher, self.batch_size, self.accelerator = batcher, batch_size, accelerator
        self.planned: list[list[Row]] = []
        workers = default_workers(batcher.encoders, accelerator) if workers is None else workers
        self.loader = DataLoader(
            batcher,
            batch_sampler=self.planned,
            collate_fn=batcher,
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=accelerator.device.type == "cuda",
            generator=torch.Generator(),  # Otherwise starting the workers would advance the RNG that dropout uses.
        )

    def batches(self, rows: Sequence[Row]) -> Iterator[Batch]:
        """The last batch is padded with the first rows, so that it divides evenly among the processes."""
        processes, process = self.accelerator.num_processes, self.accelerator.process_index
        padded = [*rows, *(rows[index % len(rows)] for index in range(-len(rows) % processes))]
        starts = range(0, len(padded), self.batch_size)
        self.planned[:] = [padded[start : start + self.batch_size][process::processes] for start in starts]
        for inputs, targets in self.loader:
            yield self._to_device(inputs), self._to_device(targets)

    def gathered(self, values: Sequence[Tensor], rows: int) -> Tensor:
        """Gather every process's per-batch `values` into one value per row, in the original order."""
        by_process = self.accelerator.gather(torch.cat(list(values))[None])
        return by_process.T.flatten()[:rows]

    def _to_device(self, tensors: Features) -> Features:
        return {name: values.to(self.accelerator.device, non_blocking=True) for name, values in tensors.items()}


def default_workers(encoders: Sequence[Encoder], accelerator: Accelerator) -> int:
    """On a GPU, workers decode photos meanwhile; cached features need few. On a CPU, the network needs the cores."""
    if accelerator.device.type == "cpu":
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = MAX_WORKERS if any(encoder.private for encoder in encoders) else MAX_WORKERS_IF_FROZEN
    return min(max(cores // accelerator.num_processes - 1, 1), limit)
