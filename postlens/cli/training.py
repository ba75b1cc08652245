"""The commands that train: `train` and `reproduce`, and `figures` for what they stored."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from postlens.cli.options import Datasets, FakeLabel, Overrides, Titles, check_folder, disk_cache
from postlens.cli.output import echo
from postlens.errors import PostlensError

REPORT_FOLDER = "report"


def train(
    recipe: Annotated[str, Argument(help="A shipped recipe, such as bsean-twitter, or a YAML file.")],
    data: Datasets,
    out: Annotated[Path, Option(help="The checkpoint folder to make.")],
    overrides: Overrides = None,
    fake_label: FakeLabel = None,
) -> None:
    """Train a detector, calibrate it, and save it with its model card. Run it again to resume."""
    from postlens.data import read_datasets
    from postlens.training.card import closing_report
    from postlens.training.recipe import load_recipe
    from postlens.training.run import train_checkpoint

    settings = load_recipe(recipe, overrides or [])
    if checkpoint := train_checkpoint(settings, read_datasets(data, fake_label), out, disk_cache()):
        echo(f"Saved the checkpoint in '{checkpoint.folder}'.", err=True)
        echo(closing_report(checkpoint))


def reproduce(
    data: Datasets,
    recipe: Annotated[
        Literal["laptop", "paper"], Option(help="`paper` has the published settings, for a GPU.")
    ] = "laptop",
    only: Annotated[
        list[str] | None,
        Option(help="A row's name, a pattern such as 'bsean-*', or a recipe file of your own. May be repeated."),
    ] = None,
    seeds: Annotated[
        int | None, Option(min=1, help="Seeds per network.", show_default="5 on the ladder, 3 for main rows, else 1")
    ] = None,
    folds: Annotated[
        int | None,
        Option(
            min=0,
            help="Folds for cross-validating the claims; 0 for none.",
            show_default="5 for a set under 5,000 posts",
        ),
    ] = None,
    out: Annotated[
        Path, Option(help="The folder for results.json, the predictions, and the tables and figures.")
    ] = Path("results"),
    overrides: Overrides = None,
    fake_label: FakeLabel = None,
    titles: Titles = True,
) -> None:
    """Run the rows of both papers' tables on each data set, judge their claims, and write their tables and figures.

    Run it again to resume."""
    from postlens.data import read_each
    from postlens.experiments.reproduce import Reproduction
    from postlens.render.exports import results_exhibits, write_files
    from postlens.render.papers.tables import all_tables
    from postlens.render.table import tables_markdown

    check_folder(out)
    if folds == 1:
        raise PostlensError("--folds needs at least 2, or 0 for no cross-validation.")
    datasets = read_each(data, fake_label)
    Reproduction(out, disk_cache(), recipe, overrides or ()).run(datasets, only or [], seeds, folds)
    echo(tables_markdown(all_tables(out)))
    if count := write_files(results_exhibits(out, datasets), out / REPORT_FOLDER, titles):
        echo(f"Wrote tables and figures to '{out / REPORT_FOLDER}', {count} in all.", err=True)


def figures(
    out: Annotated[Path, Option(help="The folder to write them to.")],
    results: Annotated[
        Path | None, Option(help="A folder from `postlens reproduce`.", show_default="the shipped results")
    ] = None,
    data: Annotated[
        list[Path] | None, Option(help="A data set, for the figures that show its posts. May be repeated.")
    ] = None,
    titles: Titles = True,
) -> None:
    """Write the papers' tables and figures from stored results. It needs no data set and no model."""
    from postlens.data import read_each
    from postlens.experiments.results import check_results, shipped_results
    from postlens.render.exports import results_exhibits, write_files

    check_folder(out)
    folder, datasets = check_results(results or shipped_results()), read_each(data) if data else []
    count = write_files(results_exhibits(folder, datasets), out, titles)
    echo(f"Wrote tables and figures to '{out}', {count} in all.", err=True)
