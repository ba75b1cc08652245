from pathlib import Path
from typing import Annotated, Literal

from typer import Option, echo

from postlens.cli.options import Datasets, FakeLabel, Overrides, disk_cache


def reproduce(
    data: Datasets,
    recipe: Annotated[
        Literal["laptop", "paper"], Option(help="`paper` has the published settings, for a GPU.")
    ] = "laptop",
    only: Annotated[
        list[str] | None, Option(help="A row's name, or a pattern such as 'bsean-*'. May be repeated.")
    ] = None,
    seeds: Annotated[int, Option(min=1)] = 3,
    out: Annotated[Path, Option(help="The folder of results.json and each run's predictions.")] = Path("results"),
    overrides: Overrides = None,
    fake_label: FakeLabel = None,
) -> None:
    """Run the rows of both papers' tables on each data set, and judge their claims. Run it again to resume."""
    from postlens.data import read_each
    from postlens.experiments.reproduce import Reproduction
    from postlens.experiments.results import read_results
    from postlens.experiments.tables import all_tables, tables_markdown

    datasets = read_each(data, fake_label)
    Reproduction(out, disk_cache(), recipe, overrides or ()).run(datasets, only or [], seeds)
    echo(tables_markdown(all_tables(read_results(out))))
