from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from postlens.cli.options import Datasets, FakeLabel, Overrides, disk_cache
from postlens.cli.output import echo


def train(
    recipe: Annotated[str, Argument(help="A shipped recipe, such as bsean-twitter, or a YAML file.")],
    data: Datasets,
    out: Annotated[Path, Option(help="The checkpoint folder to make.")],
    overrides: Overrides = None,
    fake_label: FakeLabel = None,
) -> None:
    """Train a detector, calibrate it, and save it with its model card. Run it again to resume."""
    from postlens.data import read_datasets
    from postlens.training.card import closing_report
    from postlens.training.recipe import load_recipe
    from postlens.training.run import train_checkpoint

    settings = load_recipe(recipe, overrides or [])
    if made := train_checkpoint(settings, read_datasets(data, fake_label), out, disk_cache()):
        echo(f"Saved the checkpoint in '{made.folder}'.", err=True)
        echo(closing_report(made))
