from pathlib import Path
from typing import Annotated

from typer import Option

from postlens.cli.options import Titles, check_folder
from postlens.cli.output import echo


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
    from postlens.experiments.results import shipped_results
    from postlens.experiments.studies import check_results
    from postlens.views.exports import of_results, write_files

    check_folder(out)
    folder, datasets = check_results(results or shipped_results()), read_each(data) if data else []
    count = write_files(of_results(folder, datasets), out, titles)
    echo(f"Wrote tables and figures to '{out}', {count} in all.", err=True)
