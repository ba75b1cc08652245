"""Check an NVIDIA card, with nothing to download: the `paper` recipes' memory and speed, then the GPU's tests.

From the root of a clone: .venv/bin/python -m benchmarks.gpu_check [--set KEY=VALUE]... [--no-tests] [--toy]
The backbones are of full size with random weights, and the posts are made up. It fails if a target is missed.
"""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import torch

from postlens import PostlensError
from postlens.data import read_dataset
from postlens.data.dataset import Example
from postlens.encoders.cache import DiskCache
from postlens.encoders.loading import device, training_precision
from postlens.training.recipe import Recipe
from postlens.training.run import train_checkpoint
from tests import made_up

from .training_rate import EPOCH_SECONDS, PHOTOS, examples_in, paper_recipes, step_rates, trainer_for

MAX_GIB = 14  # A card of 16 GB offers about 15 GiB, of which CUDA itself takes some.
MIN_RATE_SHARE = 0.8
TOY = ["backbones.image.id=timm/test_resnet", "preprocessing={image_size: 64, max_tokens: 16}", "batch_size=8"]


class Result(NamedTuple):
    text: str
    met: bool | None  # `None` where there is no GPU to judge

    def __str__(self) -> str:
        return f"{ {True: 'ok', False: 'FAILED', None: '-'}[self.met]:7}{self.text}"


def memory(recipe: Recipe, folder: Path) -> Result:
    """Train and finish a checkpoint in the worst case: every text has the most tokens, and nothing is in bfloat16."""
    settings, tokens = recipe.training, recipe.preprocessing.max_tokens
    rows = made_up.labelled_rows(folder, 3 * settings.batch_size)  # two training steps
    table = made_up.write_table(folder / "posts.csv", [row | {"text": f"{row['text']} " * tokens} for row in rows])
    if on_gpu := device().type == "cuda":
        torch.cuda.reset_peak_memory_stats()
    with patch.dict(os.environ, POSTLENS_PRECISION="float32", POSTLENS_CACHE=str(folder / "cache")):
        train_checkpoint(recipe, read_dataset(table), folder / "checkpoint", DiskCache(folder / "cache"))
    text = f"{recipe.architecture}: trained on {settings.batch_size} posts of {tokens} tokens a step, in float32"
    if not on_gpu:
        return Result(text, None)
    peak, reserved = torch.cuda.max_memory_allocated() / 2**30, torch.cuda.max_memory_reserved() / 2**30
    return Result(f"{text}, with a peak of {peak:.1f} GiB, {reserved:.1f} reserved (aim: {MAX_GIB})", peak <= MAX_GIB)


def speed(recipe: Recipe, posts: Sequence[Example], folder: Path, seconds: float) -> Result:
    rates = step_rates(*trainer_for(recipe, posts, folder), seconds)
    share = rates["with_workers"] / rates["resident"]
    text = (
        f"{recipe.architecture}: {rates['with_workers']:,} posts a second, {share:.0%} of the {rates['resident']:,} "
        f"on a batch that is already on the device (aim: {MIN_RATE_SHARE:.0%})"
    )
    return Result(text, share >= MIN_RATE_SHARE if device().type == "cuda" else None)


def gpu_tests() -> Result:
    """They are spread over the cores, since most of their time goes to starting Python."""
    spread = "--dist=load", "--numprocesses=logical", "--maxprocesses=4"
    command = [sys.executable, "-m", "pytest", "tests/test_gpu.py", "-m", "gpu", "-q", *spread]
    status = subprocess.call(command, cwd=Path(__file__).parents[1], stdout=sys.stderr)
    return Result("the GPU's tests", status == 0)


def results(folder: Path, overrides: Sequence[str], toy: bool) -> Iterator[Result]:
    posts = list(examples_in(folder, 8 if toy else PHOTOS))
    for recipe in paper_recipes(folder, ["epochs=1", *(TOY if toy else []), *overrides], tiny_bert=toy):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:  # A full-size run writes gigabytes.
            yield memory(recipe, Path(scratch))
            yield speed(recipe, posts, Path(scratch), 0.01 if toy else EPOCH_SECONDS)
        gc.collect()
        torch.cuda.empty_cache()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as for `postlens train`")
    parser.add_argument("--no-tests", action="store_true", help="only measure")
    parser.add_argument("--toy", action="store_true", help="use tiny backbones, which a CPU can train")
    options, on_gpu, failed = parser.parse_args(arguments), device().type == "cuda", False
    if not (on_gpu or options.toy):
        raise PostlensError("There is no GPU that torch can use; --toy tries this script on the CPU.")
    print(f"{torch.cuda.get_device_name() if on_gpu else 'CPU'}, torch {torch.__version__}, {training_precision()}")
    with tempfile.TemporaryDirectory() as folder:
        for result in results(Path(folder), options.set, options.toy):
            print(result, flush=True)
            failed |= result.met is False
    if on_gpu and not options.no_tests:
        print(result := gpu_tests())
        failed |= not result.met
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except PostlensError as error:
        sys.exit(str(error))
