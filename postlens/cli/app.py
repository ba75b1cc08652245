from pathlib import Path
from typing import Annotated

from typer import Option, echo

from postlens.cli.options import FakeLabel


def app(
    port: Annotated[int | None, Option(min=1, max=65535, show_default="7860, or the next that is free")] = None,
    checkpoint: Annotated[
        list[str] | None, Option(help="A folder or a Hub repo to add to the picker. May be repeated.")
    ] = None,
    data: Annotated[Path | None, Option(help="A data set's folder, or a labelled table, for the Evaluate tab.")] = None,
    fake_label: FakeLabel = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open the web app."""
    from postlens.data import read_dataset
    from postlens.ui import start
    from postlens.workflows.library import Library

    dataset = read_dataset(data, fake_label) if data else None
    running = start(Library.with_shipped(checkpoint or []), dataset, port, browser)
    echo(f"Postlens is running on {running.local_url} (Ctrl-C stops it).", err=True)
    running.block_thread()
