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
    from postlens.evaluation.results import ablation_tables, read_results, result_tables, tables_markdown
    from postlens.workflows.ablations import run_ablations
    from postlens.workflows.experiments import chosen_plus_rows
    from postlens.workflows.reproduce import Reproduction

    datasets = [read_dataset(path, fake_label) for path in data]
    for dataset in datasets:
        Reproduction(out, recipe, overrides or ()).run(dataset, only or [], seeds)
    run_ablations(datasets, chosen_plus_rows(only or [], len(datasets), recipe), out, overrides or ())
    results = read_results(out)
    echo(tables_markdown([*result_tables(results), *ablation_tables(results)]))
