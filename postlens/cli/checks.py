import json
from pathlib import Path
from typing import Annotated

from typer import Option

from postlens.cli.options import FakeLabel, Indexes, Json, disk_cache
from postlens.cli.output import echo


def checks(
    data: Annotated[
        list[Path] | None,
        Option(help="A data set's folder, or a labelled table. May be repeated.", show_default="our stored counts"),
    ] = None,
    as_json: Json = False,
    indexes: Indexes = None,
    fake_label: FakeLabel = None,
) -> None:
    """Count how many true and how many false posts each check warns of."""
    from postlens.data import read_each
    from postlens.evaluation.warnings import count_warnings, shipped_counts, warnings_table
    from postlens.evaluation.wording import markdown_table
    from postlens.photos.index import with_shipped

    rows = [] if data else shipped_counts()
    for dataset in read_each(data or [], fake_label):
        rows += count_warnings(dataset, with_shipped(indexes or []), disk_cache())
    echo(json.dumps(rows) if as_json else markdown_table(warnings_table(rows)))
