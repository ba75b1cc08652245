"""The commands that serve or share Postlens: `app`, `download`, `publish` and `deploy`."""

import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from postlens.cli.options import Archives, FakeLabel, Feed, Indexes, Mirror
from postlens.cli.output import echo

Public = Annotated[bool, Option("--public", help="Let anyone see it. It is private otherwise.")]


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
    from postlens.analysis import Lookups
    from postlens.app.cases.casebook import Casebook
    from postlens.app.classroom.quiz import Lesson
    from postlens.app.library import Library, offered_checkpoints
    from postlens.app.page import start
    from postlens.app.server.hosting import EVERY_INTERFACE
    from postlens.data import read_dataset
    from postlens.encoders.loading import serving_precision
    from postlens.experiments.results import check_results

    if results:
        results = check_results(results)
    checkpoints = offered_checkpoints(checkpoint or [])
    library = Library(checkpoints, Lookups.open(indexes or (), archives or ()), serving_precision())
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


def download(
    checkpoint: Annotated[list[str] | None, Option(help="Another checkpoint to prepare. May be repeated.")] = None,
    mirror: Mirror = None,
    feed: Feed = None,
    factchecks: Annotated[bool, Option(help="Also get the public fact checks.")] = True,
) -> None:
    """Download everything for offline use: every backbone, the real posts of the quiz, and the fact checks."""
    from postlens.app.library import offered_checkpoints
    from postlens.app.offline import download_all

    download_all(offered_checkpoints(checkpoint or []), mirror, feed, factchecks)
    echo("Postlens now works with no network.")


def publish(
    checkpoint: Annotated[str, Argument(help="A checkpoint's folder, a shipped name, or `all` for every shipped one.")],
    repo_id: Annotated[str, Argument(help="The model repo, as user/name. With `all`, only the user.")],
    public: Public = False,
) -> None:
    """Upload a checkpoint and its model card to the Hugging Face Hub."""
    from postlens.training.publishing import publish_checkpoint, publish_shipped

    if checkpoint != "all":
        echo(publish_checkpoint(checkpoint, repo_id, public))
        return
    for published in publish_shipped(repo_id, public):
        echo(published)


def deploy(
    space_id: Annotated[str, Argument(help="The Space, as user/name.")],
    public: Public = False,
    checkpoint: Annotated[
        list[str] | None, Option(help="A public Hub repo, user/repo[@revision], to add to the picker. May be repeated.")
    ] = None,
    hardware: Annotated[
        str | None, Option(help="Such as cpu-basic or t4-small, which need a paid plan.", show_default="ZeroGPU")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the files, and upload nothing.")] = False,
    out: Annotated[Path | None, Option(help="With --dry-run: write the files to this folder, to try them.")] = None,
) -> None:
    """Put the app in a Hugging Face Space, wait for its first verdict, and print its address."""
    from postlens.app import space
    from postlens.errors import PostlensError

    if out and not dry_run:
        raise PostlensError("--out goes with --dry-run.")
    plan = space.Plan.of(space_id, public, checkpoint or [], hardware)
    if not dry_run:
        echo(space.deploy(plan))
        return
    if out:
        plan.write(out)
    echo("\n".join(plan.files))
    echo(f"These would go to {plan}. Nothing was uploaded.", err=True)
