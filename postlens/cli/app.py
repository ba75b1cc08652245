import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Option

from postlens.cli.options import Archives, FakeLabel, Indexes
from postlens.cli.output import echo


def app(
    port: Annotated[int | None, Option(min=1, max=65535, show_default="7860, or the next that is free")] = None,
    checkpoint: Annotated[
        list[str] | None, Option(help="A folder or a Hub repo to add to the picker. May be repeated.")
    ] = None,
    data: Annotated[
        Path | None, Option(help="A data set's folder, or a labelled table, to browse and evaluate.")
    ] = None,
    results: Annotated[Path | None, Option(help="A folder from `postlens reproduce`, to show on Evaluate.")] = None,
    indexes: Indexes = None,
    archives: Archives = None,
    fetch_factchecks: Annotated[
        bool, Option("--fetch-factchecks", help="Get or update the public fact checks, in the background.")
    ] = False,
    cases: Annotated[Path | None, Option(help="A table of your own cases: text, image and lesson.")] = None,
    classroom: Annotated[bool, Option("--classroom", help="Lead a quiz for phones on the local network.")] = False,
    host: Annotated[
        str | None, Option(help="The address to listen on.", show_default="127.0.0.1; every one with --classroom")
    ] = None,
    fake_label: FakeLabel = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open the web app."""
    from postlens.data import read_dataset
    from postlens.detectors.library import Library, offered_checkpoints
    from postlens.encoders.loading import serving_precision
    from postlens.experiments.studies import check_results
    from postlens.factchecks.archive import with_fetched
    from postlens.photos.index import with_shipped
    from postlens.teaching.cases import Casebook
    from postlens.teaching.quiz import Lesson
    from postlens.ui import start
    from postlens.ui.server.addresses import EVERY_INTERFACE

    if results:
        results = check_results(results)
    checkpoints = offered_checkpoints(checkpoint or [])
    library = Library(checkpoints, with_shipped(indexes or []), serving_precision(), with_fetched(archives or []))
    book = Casebook(read_dataset(data, fake_label) if data else None, cases, fake_label)
    lesson = Lesson(lambda: book.quiz) if classroom else None
    host = host or (EVERY_INTERFACE if classroom else None)
    running = start(library, book, lesson, host, port, fetch_factchecks, results)
    address = f"{running.local_url}?teacher={lesson.key}" if lesson else str(running.local_url)
    echo(f"Postlens is running on {running.local_url} (Ctrl-C stops it).", err=True)
    if lesson:
        echo(
            f"Pupils join at {' or '.join(lesson.addresses) or 'no address: this computer is on no network'}.", err=True
        )
        echo(f"The teacher's view, with the QR code, is {address} (keep this address to yourself).", err=True)
    if browser:
        webbrowser.open(address)
    running.block_thread()
