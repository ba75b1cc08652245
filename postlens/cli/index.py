from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from postlens.cli.options import FakeLabel
from postlens.cli.output import echo


def index(
    path: Annotated[Path, Argument(help="A folder of images, a table with an image column, or MediaEval's folder.")],
    out: Annotated[Path, Option(help="The index folder to make.")],
    fake_label: FakeLabel = None,
) -> None:
    """Index an archive of photos, so that --index finds their copies."""
    from postlens.data.indexing import build_index

    built, left_out = build_index(path, out, fake_label)
    echo(f"Indexed {built}, in '{out}'." + (f" Left out {len(left_out):,}, named above." if left_out else ""))
