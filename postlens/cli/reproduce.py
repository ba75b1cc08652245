from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from postlens.cli.options import Datasets, FakeLabel, Overrides, Titles, check_folder, disk_cache
from postlens.cli.output import echo
from postlens.errors import PostlensError

REPORT = "report"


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
        int | None, Option(min=1, help="For every network.", show_default="5 on the ladder, 3 for main rows, else 1")
    ] = None,
    folds: Annotated[
        int | None,
        Option(min=0, help="To cross-validate the claims; 0 for none.", show_default="5 for a set under 5,000 posts"),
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
    from postlens.experiments.tables import all_tables
    from postlens.views.exports import of_results, write_files
    from postlens.views.table_files import tables_markdown

    check_folder(out)
    if folds == 1:
        raise PostlensError("--folds needs at least 2, or 0 for no cross-validation.")
    datasets = read_each(data, fake_label)
    Reproduction(out, disk_cache(), recipe, overrides or ()).run(datasets, only or [], seeds, folds)
    echo(tables_markdown(all_tables(out)))
    if count := write_files(of_results(out, datasets), out / REPORT, titles):
        echo(f"Wrote tables and figures to '{out / REPORT}', {count} in all.", err=True)
