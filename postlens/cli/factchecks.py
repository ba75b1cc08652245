from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from postlens.cli.options import Feed
from postlens.cli.output import echo

commands = typer.Typer(help="Get or build an archive of fact checks to look claims up in.", no_args_is_help=True)


@commands.command()
def fetch(
    out: Annotated[
        Path | None, Option(help="The archive's folder.", show_default="in the cache, where every command finds it")
    ] = None,
    feed: Feed = None,
) -> None:
    """Download the public ClaimReview feed. A rerun adds what is new, and removes what was withdrawn."""
    from postlens.data.feed import fetch_feed
    from postlens.factchecks.archive import fetched_archive

    folder = out or fetched_archive().folder
    _report(folder, fetch_feed(folder, feed))


@commands.command()
def build(
    sources: Annotated[list[Path], Argument(help="Tables with a claim column, or ClaimReview JSON files.")],
    out: Annotated[Path, Option(help="The archive's folder, to make or to add to.")],
) -> None:
    """Build an archive for --factchecks from your own files. A file that is given again replaces its old rows."""
    from postlens.data.fact_checks import read_fact_checks

    checks = {source: read_fact_checks(source) for source in sources}

    from postlens.factchecks import models
    from postlens.factchecks.archive import Archive, source_named

    archive = Archive.create(out)
    for backbone in models.BACKBONES:
        backbone.folder()
    _report(out, sum(archive.add(each, source=source_named(source)) for source, each in checks.items()))


def _report(folder: Path, new: int) -> None:
    from postlens.factchecks.archive import Archive

    echo(f"Fact checks in '{folder}': {len(Archive(folder)):,}, of which {new:,} new.")
