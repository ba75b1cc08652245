from pathlib import Path
from typing import Annotated, Literal

from typer import Option, echo

from postlens.cli.options import Datasets, FakeLabel, Overrides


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
    from postlens.data import read_dataset
    from postlens.evaluation.results import read_results, results_markdown
    from postlens.workflows.reproduce import Reproduction

    for dataset in [read_dataset(path, fake_label) for path in data]:
        Reproduction(out, recipe, overrides or ()).run(dataset, only or [], seeds)
    echo(results_markdown(read_results(out)))
