"""Which rows a reproduction runs on which posts, and how often."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from postlens.data import merged
from postlens.data.dataset import Dataset, Source, Split
from postlens.data.splits import LEAKY
from postlens.detectors.registry import build_model
from postlens.errors import PostlensError
from postlens.experiments.rows import ROWS, Row
from postlens.training.recipe import load_recipe

MAIN_SEEDS = 3
FOLDS = 5
FEW_POSTS = 5000  # Above this, a test split is large enough and folds are dear.
LEAST_PHOTOS = 100  # Below this, folds would show nothing either.


class Planned(NamedTuple):
    dataset: Dataset
    rows: dict[str, Row]


def plan(datasets: Sequence[Dataset], only: Sequence[str], kind: str) -> list[Planned]:
    """Each set with the rows that train on it, and last all the sets together with theirs.

    `only` holds names of rows, patterns of them, and recipe files.
    """
    files = [each for each in only if each.lower().endswith((".yaml", ".yml"))]
    own, patterns = _own_rows(files), [each for each in only if each not in files]
    if unknown := [pattern for pattern in patterns if not any(fnmatch(name, pattern) for name in ROWS)]:
        raise PostlensError(
            f"There is no row named '{unknown[0]}'; name a recipe file that ends in .yaml, or one of {', '.join(ROWS)}."
        )

    def runs(name: str, row: Row, source: Source) -> bool:
        if only:
            return name in own or any(fnmatch(name, pattern) for pattern in patterns)
        if kind == "paper":
            return not (row.together or row.laptop_only)
        if row.together and len(datasets) == 1:
            return False
        return row.datasets is None or source in row.datasets

    alone = [dataset for dataset in datasets if len(datasets) == 1 or _can_be_tested(dataset)]
    trained_on, rows = [*((dataset, False) for dataset in alone), (merged(datasets), True)], (ROWS | own).items()
    return [
        Planned(each, {name: row for name, row in rows if row.together == together and runs(name, row, each.source)})
        for each, together in trained_on
    ]


def seeded(rows: Mapping[str, Row], seeds: int | None) -> Iterator[tuple[str, int]]:
    """Seed by seed, so that an unfinished reproduction already has every row once."""
    for seed in range(seeds or MAIN_SEEDS):
        for name, row in rows.items():
            if seed == 0 or row.main or (seeds and not row.fit and not row.together):
                yield name, seed


def usual_folds(dataset: Dataset) -> int:
    photos = {example.post.photo.sha256 for example in dataset.examples}
    return FOLDS if len(photos) >= LEAST_PHOTOS and len(dataset.examples) < FEW_POSTS else 0


def _own_rows(files: Sequence[str]) -> dict[str, Row]:
    """Each is named after its file, and after its split if that is not the others'."""
    rows: dict[str, Row] = {}
    for path in dict.fromkeys(Path(file).resolve() for file in files):
        recipe = load_recipe(str(path))
        build_model(recipe.as_published())  # A mistaken setting fails now, and not hours later.
        split = recipe.training.split
        name = path.stem if split == "official" else f"{path.stem}-{'leaky-' if split in LEAKY else ''}{split}-split"
        if name in ROWS | rows:
            raise PostlensError(f"There is a row named '{name}' already; rename the file '{path}'.")
        rows[name] = Row(recipe.architecture, main=True, file=str(path))
    return rows


def _can_be_tested(dataset: Dataset) -> bool:
    splits = {example.split for example in dataset.examples}
    only_masks = bool(dataset.textless) and not splits
    return Split.TEST in splits or (splits <= {None} and not only_masks)
