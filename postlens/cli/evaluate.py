import json
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from postlens.cli.options import Checkpoint, FakeLabel, Json


def evaluate(
    data: Annotated[
        Path | None,
        Option(help="A data set's folder, or a labelled table.", show_default="the checkpoint's stored predictions"),
    ] = None,
    split: Annotated[str | None, Option(help="train, validation, test or all.", show_default="test")] = None,
    checkpoint: Checkpoint = None,
    as_json: Json = False,
    fake_label: FakeLabel = None,
) -> None:
    """Measure a detector, per post and per photo."""
    from postlens.evaluation.wording import figures_table
    from postlens.workflows import evaluation

    scores = evaluation.evaluate(checkpoint, data, split, fake_label)
    if scores.note:
        echo(scores.note, err=True)
    if as_json:
        echo(
            json.dumps(
                {"checkpoint": scores.checkpoint.name, "data": scores.data, "split": scores.split, **scores.summary}
            )
        )
    else:
        echo(f"{scores.checkpoint.name} on {scores.data}, split: {scores.split}\n{figures_table(scores.summary)}")
