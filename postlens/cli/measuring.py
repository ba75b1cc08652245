"""The commands that measure: `evaluate`, `checks`, `faithfulness`, `stress` and `bench`."""

import json
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from postlens.cli.options import CheckpointName, Datasets, FakeLabel, Indexes, Json, Titles, check_folder, disk_cache
from postlens.cli.output import echo

PHOTO_PAIRINGS = {"own": "their own photo", "swapped": "another post's photo", "other_event": "another event's photo"}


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
    from postlens.evaluation.wording import metrics_table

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
        echo(f"{scores.checkpoint.name} on {scores.data}, split: {scores.split}\n{metrics_table(scores.summary)}")
    if out:
        from postlens.render.exports import checkpoint_exhibits, write_files

        count = write_files(checkpoint_exhibits(scores), out, titles)
        echo(f"Wrote tables and figures to '{out}', {count} in all.", err=True)


def checks(
    data: Annotated[
        list[Path] | None,
        Option(help="A data set's folder, or a labelled table. May be repeated.", show_default="our stored counts"),
    ] = None,
    as_json: Json = False,
    indexes: Indexes = None,
    fake_label: FakeLabel = None,
) -> None:
    """Count how many true and how many false posts each check warns of."""
    from postlens.data import read_each
    from postlens.evaluation.warnings import count_warnings, shipped_counts, warnings_table
    from postlens.evaluation.wording import markdown_table
    from postlens.photos.index import open_indexes

    rows = [] if data else shipped_counts()
    for dataset in read_each(data or [], fake_label):
        rows += count_warnings(dataset, open_indexes(indexes or []), disk_cache())
    echo(json.dumps(rows) if as_json else markdown_table(warnings_table(rows)))


def faithfulness(
    data: Annotated[Path, Option(help="A data set's folder, or a labelled table.")],
    checkpoint: CheckpointName = None,
    posts: Annotated[int, Option(min=2, help="How many validation posts, each with a different photo.")] = 50,
    as_json: Json = False,
    fake_label: FakeLabel = None,
) -> None:
    """Measure whether the default explanations are faithful to a detector."""
    from postlens.data import read_dataset
    from postlens.data.dataset import Split
    from postlens.detectors.checkpoint import Checkpoint
    from postlens.detectors.detector import Detector
    from postlens.evaluation.scores import examples_of
    from postlens.explain.faithfulness import PARTS, measure_faithfulness

    detector = Detector(Checkpoint.open(checkpoint))
    examples = examples_of(read_dataset(data, fake_label), Split.VALIDATION, detector.checkpoint)
    result = measure_faithfulness(detector, examples, posts)
    if as_json:
        echo(json.dumps(result))
        return
    echo(f"{result['checkpoint']}, on {result['posts']} validation posts with different photos:")
    for part, action in PARTS.items():
        if not (metrics := result[part])["posts"]:
            continue
        low, high = metrics["interval"]
        echo(
            f"{action.capitalize()}: the top-ranked move the log-odds {metrics['advantage']:.3f} further than random "
            f"ones (95% interval {low:.3f} to {high:.3f}; on {metrics['posts_better']} of {metrics['posts']} posts). "
            f"Rank correlation with the scores of random weights: {metrics['correlation_with_random_weights']:.2f}."
        )


def stress(
    data: Datasets, checkpoint: CheckpointName = None, as_json: Json = False, fake_label: FakeLabel = None
) -> None:
    """Swap photos, shrink them and retype texts, on validation posts, and see how the predictions change."""
    from postlens.data import read_dataset
    from postlens.data.dataset import Split
    from postlens.detectors.checkpoint import Checkpoint
    from postlens.detectors.detector import Detector
    from postlens.evaluation.scores import examples_of, split_or_all
    from postlens.evaluation.stress import stress_test

    detector, results = Detector(Checkpoint.open(checkpoint), disk_cache()), {}
    for dataset in [read_dataset(path, fake_label) for path in data]:
        examples = examples_of(dataset, split_or_all(dataset, Split.VALIDATION), detector.checkpoint)
        results[dataset.source.name] = stress_test(detector, examples)
    echo(json.dumps(results) if as_json else "\n".join(_stress_line(name, result) for name, result in results.items()))


def _stress_line(name: str, result: dict[str, Any]) -> str:
    moved = ", ".join(f"{change.replace('_', ' ')} {share:.1%}" for change, share in result["moved"].items())
    lines = [f"{name}, {result['photos']:,} photos. The probability moves by more than .1: {moved}."]
    for pairing, means in result["real_posts"].items():
        metrics = ", ".join(f"{key.replace('_', ' ')} {value:.3f}" for key, value in means.items())
        lines.append(f"  Real posts with {PHOTO_PAIRINGS[pairing]}: {metrics}.")
    return "\n".join(lines)


def bench(
    checkpoint: CheckpointName = None,
    only: Annotated[
        list[str] | None,
        Option(
            help="verdict, answer, lookup, large, explanation, table, edit, cold, start, memory or class; repeatable."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure speed against its targets, as ratios within this one run. All of it takes about 15 minutes."""
    # Like the assets, the benchmarks lie inside the package in a wheel, and beside it in a clone.
    package = "postlens.benchmarks" if find_spec("postlens.benchmarks") else "benchmarks"
    rows = import_module(f"{package}.suite").bench(checkpoint, only or [])
    for line in [json.dumps(list(rows))] if as_json else map(_benchmark_line, rows):
        echo(line)


def _benchmark_line(row: dict[str, Any]) -> str:
    times = ", ".join(f"{key.replace('_', ' ')} {value:.3g}" for key, value in row.items() if key.endswith("seconds"))
    outcome = f"target {row['target']}, {'met' if row['met'] else 'missed'}"
    return f"{row['name']}: {row['value']:.3g}; {outcome}{f' ({times})' if times else ''}"
