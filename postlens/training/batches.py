"""Sampling an epoch's posts, and loading them as batches.

Which posts an epoch sees, so that a photo with a thousand retweets teaches no more than any other.

From rows to batches on the device. For a GPU, worker processes decode the photos while it computes.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pandas as pd
import torch
from accelerate import Accelerator
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from postlens.data.dataset import Example, places_by_photo
from postlens.encoders.base import Encoder, Features
from postlens.encoders.cache import FeatureCache
from postlens.encoders.preprocessing import Preprocessing
from postlens.photos.augmentation import white_part
from postlens.post import Label, Photo
from postlens.training.recipe import Training

TEXT_CLUSTERS = 10

Row = tuple[Example, int]  # with the number of its event


def epoch_rows(examples: Sequence[Example], events: Sequence[int], settings: Training, epoch: int) -> list[Row]:
    """Filled up to whole batches. They depend on the seed and the epoch alone, so a resumed run draws the same."""
    random = np.random.default_rng([settings.seed, epoch])
    photos = list(places_by_photo(examples))
    draws = np.array([settings.draws_per_photo or len(places) for places in photos])
    if settings.balance_events:
        draws = (_balanced(draws, [examples[places[0]] for places in photos]) + random.random(len(draws))).astype(int)
    drawn = np.concatenate([np.resize(random.permutation(each), n) for each, n in zip(photos, draws, strict=True)])
    order = np.resize(random.permutation(drawn), len(drawn) + -len(drawn) % settings.batch_size)
    donors = np.where(random.random(len(order)) < settings.photo_swap, random.permutation(order), order)
    return [
        (replace(examples[place], post=replace(examples[place].post, image=examples[donor].post.image)), events[place])
        for place, donor in zip(order, donors, strict=True)
    ]


def _balanced(draws: np.ndarray, examples: Sequence[Example]) -> np.ndarray:
    """Each event keeps its number of draws, and shares them equally between the labels that it has."""
    table = pd.DataFrame({"event": [each.event for each in examples], "label": [each.label for each in examples]})
    by_event, by_label = (table.assign(draws=draws).groupby(keys) for keys in ("event", ["event", "label"]))
    wanted = by_event.draws.transform("sum") / by_event.label.transform("nunique")
    return draws * (wanted / by_label.draws.transform("sum")).to_numpy()


def event_numbers(examples: Sequence[Example], preprocessing: Preprocessing) -> list[int]:
    """What an event discriminator has to name: the data's events or, where it has none, clusters of its texts."""
    events = [example.event for example in examples]
    if len(set(events)) > 1:
        return np.unique(events, return_inverse=True)[1].tolist()
    texts = [f" {preprocessing.clean(example.post.text).text} " for example in examples]
    # Characters, since Chinese has no spaces between its words.
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), max_features=20_000).fit_transform(texts)
    return KMeans(min(TEXT_CLUSTERS, len(set(texts))), random_state=0).fit_predict(vectors).tolist()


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
