from typing import Annotated

from typer import Option, echo

from postlens.cli.options import Mirror


def download(
    checkpoint: Annotated[list[str] | None, Option(help="Another checkpoint to prepare. May be repeated.")] = None,
    mirror: Mirror = None,
) -> None:
    """Fetch all that a room with no network needs: every backbone, and the real posts of the cases and the quiz."""
    from postlens.detectors.library import offered_checkpoints
    from postlens.hub.offline import download_all

    download_all(offered_checkpoints(checkpoint or []), mirror)
    echo("Postlens now works with no network.")
