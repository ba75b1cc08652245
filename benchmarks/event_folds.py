"""Compare the Twitter recipes' image backbones by cross-validation over MediaEval's development events.

SigLIP 2 was chosen after a comparison of linear probes on test posts. This benchmark checks that choice without them.

From the root of a clone: .venv/bin/python -m benchmarks.event_folds DATA [--json]
A fold's figure is its AUC per photo after the last epoch, so no epoch is chosen on it.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from postlens.data import mediaeval, read_dataset
from postlens.data.dataset import Split
from postlens.data.splits import split_dataset
from postlens.encoders.cache import DiskCache
from postlens.experiments.rows import ROWS
from postlens.files import cache_folder
from postlens.training.fitting import fit_model
from postlens.training.loop import make_accelerator
from postlens.training.run import posts_to_use

from .reporting import print_rows

# Nearly all the real photos are of the first event of each.
FOLDS = (
    {"sandy", "bringback", "livr", "elephant"},
    {"boston", "malaysia", "passport", "underwater"},
    {"nepal", "eclipse", "garissa", "sochi", "columbianChemicals", "pigFish", "samurai"},
)


def rows(data: Path) -> Iterator[dict[str, Any]]:
    dataset, cache = split_dataset(read_dataset(data / "mediaeval2016")), DiskCache(cache_folder())
    for name in "bsean", "bsean-with-swin", "mfffnd", "mfffnd-with-resnet":
        recipe, aucs = ROWS[name].recipe(mediaeval.SOURCE, "laptop", ["monitor=auc"], seed=0), []
        posts = [each for split in (Split.TRAIN, Split.VALIDATION) for each in posts_to_use(dataset, split, recipe)]
        for events in FOLDS:
            train, held_out = ([each for each in posts if (each.event in events) == held] for held in (False, True))
            with tempfile.TemporaryDirectory() as folder:
                _, scores = fit_model(recipe, train, held_out, make_accelerator(Path(folder)), cache, Path(folder, "s"))
            aucs.append(round(scores[-1], 3))
        yield {"row": name, "image": recipe.backbones["image"].id, "aucs": aucs}


if __name__ == "__main__":
    print_rows(rows(Path(sys.argv[1])), "{row} ({image}): {aucs}".format)
