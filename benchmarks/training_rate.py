"""Posts a second that the loader feeds to the two `paper` recipes, whose backbones see every photo at every step.

From the root of a clone: .venv/bin/python -m benchmarks.training_rate [--json]
The backbones are of full size with random weights, and the posts are made up. The real step is timed only on a GPU.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from postlens import Label, Post
from postlens.data.dataset import Example
from postlens.detectors.registry import build_model
from postlens.encoders.cache import DiskCache
from postlens.training.batches import Batch, Loader
from postlens.training.fitting import prepare_examples, sized
from postlens.training.loop import Trainer, make_accelerator
from postlens.training.recipe import Recipe, load_recipe
from tests import made_up

from .reporting import print_rows

PHOTOS, SIZE, WORDS = 256, (800, 600), 24
BATCHES_PER_WORKER = 6
EPOCH_SECONDS = 10
MULTILINGUAL_VOCABULARY = 119_547


def paper_recipes(folder: Path, overrides: Sequence[str] = (), tiny_bert: bool = False) -> Iterator[Recipe]:
    bert = made_up.save_tiny_bert(folder / "bert")
    if not tiny_bert:  # Only its tokenizer is kept.
        transformers.BertModel(transformers.BertConfig(vocab_size=MULTILINGUAL_VOCABULARY)).save_pretrained(bert)
    for name in "bsean-paper", "mfffnd-paper":
        yield load_recipe(name, [f"backbones.text.id={bert}", "backbones.image.pretrained=false", *overrides])


def examples_in(folder: Path, photos: int = PHOTOS) -> Iterator[Example]:
    """The grain makes a file as slow to decode as a photograph."""
    random = np.random.default_rng(0)
    for number in range(photos):
        grainy = np.asarray(made_up.picture(number, SIZE)) + random.integers(-12, 12, (*SIZE[::-1], 3))
        Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(path := folder / f"{number}.jpg", quality=85)
        text, caption = (" ".join(random.choice(made_up.WORDS, count)) for count in (WORDS, WORDS // 2))
        yield Example(Post(text, path, caption), list(Label)[number % 2])


def rate(batches: Callable[[], Iterable[Batch]], step: Callable[..., object]) -> float:
    """Of the second epoch, when the workers are running."""
    for _ in range(2):
        start, posts = perf_counter(), 0
        for inputs, targets in batches():
            step(inputs, targets)
            posts += len(targets["label"])
        if torch.cuda.is_available():
            torch.cuda.synchronize()
    return posts / (perf_counter() - start)


def epoch(loader: Loader, examples: Sequence[Example], batches: int) -> Callable[[], Iterable[Batch]]:
    rows = [(examples[index % len(examples)], index % 2) for index in range(batches * loader.batch_size)]
    return lambda: loader.batches(rows)


def trainer_for(recipe: Recipe, examples: Sequence[Example], folder: Path) -> tuple[Trainer, list[Example]]:
    """A trainer with a new model, and the `examples` as it needs them."""
    accelerator, cache = make_accelerator(folder), DiskCache(folder / "cache")
    model = build_model(sized(recipe, examples[0].post, events=2)).to(accelerator.device)
    return Trainer(model.train(), recipe.training, accelerator, cache, {}), prepare_examples(model, examples, cache)


def loader_with(workers: int, trainer: Trainer) -> Loader:
    return Loader(trainer.train_loader.batcher, trainer.settings.batch_size, workers, trainer.accelerator)


def step_rates(trainer: Trainer, examples: Sequence[Example], seconds: float = EPOCH_SECONDS) -> dict[str, int]:
    """The real step's rate on one batch that stays on the device, and on the loader's. An epoch takes `seconds`."""
    alone = loader_with(0, trainer)
    resident = list(epoch(alone, examples, 1)())
    batches = ceil(seconds * rate(lambda: resident * 2, trainer.step) / alone.batch_size)
    epochs = {
        "resident": lambda: resident * batches,
        "with_workers": epoch(trainer.train_loader, examples, batches),
        "without_workers": epoch(alone, examples, ceil(batches / 10)),
    }
    return {name: ceil(rate(each, trainer.step)) for name, each in epochs.items()}


def rates(recipe: Recipe, posts: Sequence[Example], folder: Path) -> dict[str, Any]:
    trainer, examples = trainer_for(recipe, posts, folder)

    def idle_rate(workers: int) -> int:
        batches = epoch(loader_with(workers, trainer), examples, BATCHES_PER_WORKER * max(workers, 1))
        return round(rate(batches, lambda *_: None))

    idle = {workers: idle_rate(workers) for workers in (0, 1, 2, 4, 8, 12) if workers <= (os.cpu_count() or 1)}
    found = {"model": trainer.model.title, "idle_step": idle, "gpu": None}
    if trainer.accelerator.device.type == "cpu":
        return found
    return found | {"gpu": torch.cuda.get_device_name()} | step_rates(trainer, examples)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        posts = list(examples_in(Path(name)))
        print_rows((rates(recipe, posts, Path(name)) for recipe in paper_recipes(Path(name))), lambda **row: str(row))
