import json
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from postlens.cli.options import FakeLabel, Indexes, Json, disk_cache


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
    from postlens.data import read_dataset
    from postlens.evaluation.warnings import count_warnings, shipped_counts, warnings_table
    from postlens.evaluation.wording import markdown_table
    from postlens.photos.index import with_shipped

    rows = [] if data else shipped_counts()
    for path, dataset in [(path, read_dataset(path, fake_label)) for path in data or []]:
        # Tables often share a file name.
        name = (
            dataset.source.name
            if path.is_dir()
            else f"{path.resolve().parent.name}/{path.name}".removesuffix("/posts.csv")
        )
        rows += count_warnings(name, dataset, with_shipped(indexes or []), disk_cache())
    echo(json.dumps(rows) if as_json else markdown_table(warnings_table(rows)))
