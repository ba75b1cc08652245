"""Posts a second that the loader feeds to the two `paper` recipes, whose backbones see every photo at every step.

From the root of a clone: .venv/bin/python -m benchmarks.training_rate [--json]
The backbones are of full size with random weights, and the posts are made up. The real step is timed only on a GPU.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from postlens.training.batches import Batch, Batcher, Loader
from postlens.training.fitting import prepare_examples, sized
from postlens.training.loop import Trainer, make_accelerator
from postlens.training.recipe import Recipe, load_recipe
from tests import made_up

from .reporting import print_rows

PHOTOS, SIZE, WORDS = 256, (800, 600), 24
BATCHES_PER_WORKER, GPU_BATCHES = 6, 100
MULTILINGUAL_VOCABULARY = 119_547


def paper_recipes(folder: Path) -> Iterator[Recipe]:
    bert = made_up.save_tiny_bert(folder / "bert")  # for its tokenizer
    transformers.BertModel(transformers.BertConfig(vocab_size=MULTILINGUAL_VOCABULARY)).save_pretrained(bert)
    for name in "bsean-paper", "mfffnd-paper":
        yield load_recipe(name, [f"backbones.text.id={bert}", "backbones.image.pretrained=false"])


def examples_in(folder: Path) -> Iterator[Example]:
    """The grain makes a file as slow to decode as a photograph."""
    random = np.random.default_rng(0)
    for number in range(PHOTOS):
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
    return round(posts / (perf_counter() - start))


def rates(recipe: Recipe, examples: Sequence[Example], folder: Path) -> dict[str, Any]:
    accelerator, cache, size = make_accelerator(folder), DiskCache(folder / "cache"), recipe.training.batch_size
    model = build_model(sized(recipe, examples[0].post, events=2)).to(accelerator.device)
    examples = prepare_examples(model, examples, cache)

    def epoch(loader: Loader, batches: int) -> Callable[[], Iterable[Batch]]:
        return lambda: loader.batches([(examples[place % PHOTOS], place % 2) for place in range(batches * size)])

    def idle_rate(workers: int) -> float:
        loader = Loader(Batcher(model.encoders, cache), size, workers, accelerator)
        return rate(epoch(loader, BATCHES_PER_WORKER * max(workers, 1)), lambda *_: None)

    idle = {workers: idle_rate(workers) for workers in (0, 1, 2, 4, 8, 12) if workers <= (os.cpu_count() or 1)}
    found = {"model": model.title, "idle_step": idle, "gpu": None}
    if accelerator.device.type == "cpu":
        return found
    trainer = Trainer(model.train(), recipe.training, accelerator, cache, {})
    alone = Loader(Batcher(model.encoders, cache), size, 0, accelerator)
    resident = list(epoch(alone, 1)()) * GPU_BATCHES
    return found | {
        "gpu": torch.cuda.get_device_name(),
        "resident": rate(lambda: resident, trainer.step),
        "with_workers": rate(epoch(trainer.train_loader, GPU_BATCHES), trainer.step),
        "without_workers": rate(epoch(alone, GPU_BATCHES // 10), trainer.step),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        posts = list(examples_in(Path(name)))
        print_rows((rates(recipe, posts, Path(name)) for recipe in paper_recipes(Path(name))), lambda **row: str(row))
