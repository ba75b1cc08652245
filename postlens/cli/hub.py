from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from postlens.cli.output import echo

Public = Annotated[bool, Option("--public", help="Let anyone see it. It is private otherwise.")]


def publish(
    folder: Annotated[Path, Argument(metavar="DIR", help="A checkpoint's folder.")],
    repo_id: Annotated[str, Argument(help="The model repo, as user/name.")],
    public: Public = False,
) -> None:
    """Upload a checkpoint and its model card to the Hugging Face Hub."""
    from postlens.hub.publishing import publish_checkpoint

    echo(publish_checkpoint(folder, repo_id, public))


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
    from postlens.errors import PostlensError
    from postlens.hub import space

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
