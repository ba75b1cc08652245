"""Which rows a reproduction runs on which posts, and how often."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from postlens.data import merged
from postlens.data.dataset import Dataset, Source, Split
from postlens.detectors.registry import build_model
from postlens.errors import PostlensError
from postlens.experiments.rows import MAIN_SEEDS, ROWS, Row, recipe_name
from postlens.training.recipe import Training, extended_recipe, load_recipe, recipe_names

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
    patterns = [each for each in only if each not in files]
    if unknown := [pattern for pattern in patterns if not any(fnmatch(name, pattern) for name in ROWS)]:
        raise PostlensError(
            f"There is no row named '{unknown[0]}'; name a recipe file that ends in .yaml, or one of {', '.join(ROWS)}."
        )

    def runs(name: str, row: Row, source: Source) -> bool:
        if only:
            return row.own or any(fnmatch(name, pattern) for pattern in patterns)
        if kind == "paper":
            return not (row.together or row.laptop_only)
        if row.together and len(datasets) == 1:
            return False
        return row.datasets is None or source in row.datasets

    def rows_for(source: Source, together: bool) -> dict[str, Row]:
        rows = ROWS | _own_rows(files, source, kind)
        chosen = [name for name, row in rows.items() if row.together == together and runs(name, row, source)]
        return _with_bases(chosen, rows)

    alone = [dataset for dataset in datasets if len(datasets) == 1 or _can_be_tested(dataset)]
    trained_on = [*((dataset, False) for dataset in alone), (merged(datasets), True)]
    return [Planned(dataset, rows_for(dataset.source, together)) for dataset, together in trained_on]


def seeded(rows: Mapping[str, Row], seeds: int | None) -> Iterator[tuple[str, int]]:
    """Seed by seed, so that an unfinished reproduction already has every row once."""
    counts = {name: 1 if row.fit or row.together else seeds or row.seeds for name, row in rows.items()}
    for seed in range(max(counts.values(), default=0)):
        yield from ((name, seed) for name, count in counts.items() if seed < count)


def usual_folds(dataset: Dataset) -> int:
    photos = {example.post.photo.sha256 for example in dataset.examples}
    return FOLDS if len(photos) >= LEAST_PHOTOS and len(dataset.examples) < FEW_POSTS else 0


def _with_bases(chosen: Sequence[str], rows: Mapping[str, Row]) -> dict[str, Row]:
    """The chosen rows and those that they are compared with, which get as many seeds."""
    seeds = {name: rows[name].seeds for name in chosen}
    for name in chosen:
        base = rows[name].base
        while base:
            seeds[base], base = max(seeds.get(base, 1), rows[name].seeds), rows[base].base
    return {name: replace(row, seeds=seeds[name]) for name, row in rows.items() if name in seeds}


def _own_rows(files: Sequence[str], source: Source, kind: str) -> dict[str, Row]:
    """A row for each of a user's recipe files, and for the recipe that it extends, if no shipped row has that."""
    rows: dict[str, Row] = {}
    shipped = {recipe_name(name, source, kind): name for name in ("bsean", "mfffnd")}

    def add(reference: str, base: str = "") -> str:
        recipe = load_recipe(reference)
        build_model(recipe.as_published())  # A mistaken setting fails now, and not hours later.
        name = _row_name(reference, recipe.training)
        if name in ROWS or (name in rows and rows[name].file != reference):
            raise PostlensError(f"There is a row named '{name}' already; rename the file '{reference}'.")
        if base or name not in rows:
            rows[name] = Row(recipe.architecture, seeds=MAIN_SEEDS, base=base, file=reference, own=True)
        return name

    for file in (str(Path(each).resolve()) for each in files):
        training, extended = load_recipe(file).training, extended_recipe(Path(file))
        if extended and not training.leaks and load_recipe(extended).training.split == training.split:
            add(file, base=shipped.get(extended) or add(extended))
        else:
            add(file)
    return rows


def _row_name(reference: str, training: Training) -> str:
    """After its file, and after its split if that is not the others'. A leak is named as one."""
    parts = {
        f"{reference}-recipe" if reference in recipe_names() else Path(reference).stem: True,
        "leaky": training.leaks,
        "test-epoch": training.choose_epoch_on_test,
        f"{training.split}-split": training.split != "official",
    }
    return "-".join(part for part, applies in parts.items() if applies)


def _can_be_tested(dataset: Dataset) -> bool:
    splits = {example.split for example in dataset.examples}
    only_masks = bool(dataset.textless) and not splits
    return Split.TEST in splits or (splits <= {None} and not only_masks)
