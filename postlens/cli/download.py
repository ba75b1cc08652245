from typing import Annotated

from typer import Option

from postlens.cli.options import Feed, Mirror
from postlens.cli.output import echo


def download(
    checkpoint: Annotated[list[str] | None, Option(help="Another checkpoint to prepare. May be repeated.")] = None,
    mirror: Mirror = None,
    feed: Feed = None,
    factchecks: Annotated[bool, Option(help="Also get the public fact checks.")] = True,
) -> None:
    """Fetch all that a room with no network needs: every backbone, the real posts of the quiz, and the fact checks."""
    from postlens.detectors.library import offered_checkpoints
    from postlens.hub.offline import download_all

    download_all(offered_checkpoints(checkpoint or []), mirror, feed, factchecks)
    echo("Postlens now works with no network.")
