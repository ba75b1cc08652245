import json
from pathlib import Path
from typing import Annotated

from typer import Option

from postlens.cli.options import CheckpointName, FakeLabel, Json, Titles, check_folder, disk_cache
from postlens.cli.output import echo


def evaluate(
    data: Annotated[
        Path | None,
        Option(help="A data set's folder, or a labelled table.", show_default="the checkpoint's stored predictions"),
    ] = None,
    split: Annotated[str | None, Option(help="train, validation, test or all.", show_default="test")] = None,
    checkpoint: CheckpointName = None,
    as_json: Json = False,
    out: Annotated[Path | None, Option(help="A folder to write its figures to, for a paper or a slide.")] = None,
    fake_label: FakeLabel = None,
    titles: Titles = True,
) -> None:
    """Measure a detector, per post and per photo."""
    from postlens.data import read_dataset
    from postlens.detectors.checkpoint import Checkpoint
    from postlens.detectors.detector import Detector
    from postlens.evaluation.scores import score_dataset, split_named, stored_scores
    from postlens.evaluation.wording import figures_table

    check_folder(out)
    split, opened = split and split_named(split), Checkpoint.open(checkpoint)
    if data is None:
        scores = stored_scores(opened, split)
    else:
        dataset = read_dataset(data, fake_label)
        echo(dataset.report(), err=True)
        scores = score_dataset(Detector(opened, disk_cache()), dataset, split)
    for sentence in filter(None, [*scores.failures, scores.note]):
        echo(sentence, err=True)
    if as_json:
        echo(
            json.dumps(
                {"checkpoint": scores.checkpoint.name, "data": scores.data, "split": scores.split, **scores.summary}
            )
        )
    else:
        echo(f"{scores.checkpoint.name} on {scores.data}, split: {scores.split}\n{figures_table(scores.summary)}")
    if out:
        from postlens.views.exports import of_checkpoint, write_files

        count = write_files(of_checkpoint(scores), out, titles)
        echo(f"Wrote tables and figures to '{out}', {count} in all.", err=True)
