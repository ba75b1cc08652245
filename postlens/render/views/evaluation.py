"""The tables of the Evaluate tab."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from postlens.checks.registry import all_checks
from postlens.data.dataset import MAX_NAMED, Dataset
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.registry import model_class
from postlens.evaluation.comparison import paired_difference, same_posts
from postlens.evaluation.metrics import confusion
from postlens.evaluation.scores import ALL, Scores
from postlens.evaluation.warnings import shipped_counts, warnings_table
from postlens.evaluation.wording import counted, ranged, short
from postlens.experiments.reported import PAPER_SETS, reported
from postlens.experiments.results import Entry, best_baseline, read_results, runs_of
from postlens.render.papers.exhibits import Exhibit
from postlens.render.papers.tables import CLASSES, mean_and_std
from postlens.render.plots.chart import Chart, inline_svg
from postlens.render.plots.evaluation import Scored
from postlens.render.table import Table
from postlens.render.views.templating import render


def headline(chosen: Mapping[str, Scores]) -> Markup:
    """The main table: our metrics, the best baseline's and the paper's, with a note comparing two checkpoints."""
    rows = [["", "Accuracy", "Accuracy (one vote per photo)", "AUC", "ECE", "Posts"]]
    for name, scores in chosen.items():
        posts = f"{scores.summary['posts']:,} of {scores.data}"
        rows += [_row(f"{name}, {stage}", posts, metrics) for stage, metrics in scores.stages.items()]
    first, *others = chosen.values()
    results = read_results() if first.split == "test" and first.stored else {"runs": []}
    papers = sorted({(scores.data, _paper_of(scores.checkpoint)) for scores in chosen.values()})
    for data, paper in papers:
        if len(runs := runs_of(results, data, paper)) > 1:
            rows.append(_row_of_runs(f"Our {model_class(paper).title}, mean of {len(runs)} seeds, uncalibrated", runs))
    if run := best_baseline(results, first.data):
        rows.append(_row_of_runs(f"Best baseline: {run['row']}, uncalibrated", [run]))
    elif "probe" in first.summary:
        rows.append(_row("Linear probe on the same backbones, calibrated", first.data, first.summary["probe"]))
    for data, paper in papers:
        if first.split == "test" and (value := reported(data, paper)):
            posts = f"The paper's {PAPER_SETS[data]} set"
            rows.append([f"Reported for {model_class(paper).title}", value, "", "", "", posts])

    notes = [
        "“Uncalibrated” is the network's own output, which is what the papers report. “Calibrated” is that output "
        "rescaled on validation posts. Accuracy uses a threshold of 50% for every post, including those with no "
        "verdict. In brackets are 95% intervals from resampling photos."
    ]
    notes += [_difference(chosen, other) for other in others]
    notes += [f"{name}: {scores.note}" for name, scores in chosen.items() if scores.note]
    return render("tables", tables=[Table("", rows)], notes=notes)


def per_class(chosen: Mapping[str, Scores]) -> Markup:
    rows = [
        [f"{name}, {stage}", f"{label} posts", *map(short, metrics.values()), short(summary["macro_f1"])]
        for name, scores in chosen.items()
        for stage, summary in scores.stages.items()
        for label, metrics in summary["per_class"].items()
    ]
    header = ["", "Class", "Precision", "Recall", "F1", "Macro-F1"]
    return render("tables", tables=[Table("The papers' metrics", [header, *rows], keys=1)], notes=[])


def matrices(chosen: Mapping[str, Scores], threshold: float) -> Markup:
    counts = {_with_stage(name, scores): confusion(scores.shown, threshold) for name, scores in chosen.items()}
    return render(
        "matrices",
        matrices={name: (matrix.tolist(), short(matrix.trace() / matrix.sum())) for name, matrix in counts.items()},
        threshold=threshold,
        cell_words=cell_words,
    )


def cell_words(count: int, label: str, side: str, threshold: float) -> str:
    """Describes a confusion matrix cell. It avoids "called fake", since many of these posts get "Can't tell"."""
    scored = f"{threshold:.0%} or more" if side == "above" else f"under {threshold:.0%}"
    return f"{counted(count, f'{label} post')} scored {scored}"


def what_was_scored(dataset: Dataset, scores: Scores, wanted_split: str) -> str:
    """Says how many rows of a user's table were scored, and what happened to all the others."""
    rows, name = len(dataset.examples) + dataset.dropped.total(), dataset.source.name
    scored, others = len(scores.table), len(dataset.examples) - len(scores.table) - len(scores.failures)
    sentences = [f"Scored {scored:,} of the {counted(rows, 'post')} in {name}."]
    if others:
        sentences.append(f"The other {others:,} usable ones are not in its {scores.split} split.")
    elif scores.split == ALL:
        sentences.append(f"It names no {wanted_split} split, so all that are usable count.")
    if unusable := dataset.dropped.total() + len(scores.failures):
        sentences.append(f"{unusable:,} could not be used.")
    return " ".join([*sentences, *dataset.losses(), *scores.failures[:MAX_NAMED]])


def warnings() -> Markup:
    notes = [
        "From “postlens checks”. A warning on a true post is a false alarm, and a false post with none got through. "
        "n/a means that the check could run on none of these posts: most had their files' labels and dates stripped, "
        "and MediaEval's photos are the lookup's own index. The made-up posts were written to test known false alarms. "
        "An old photo that is only passed off as news gets a note with its age, which is not counted here.",
        " ".join(f"{check.title}: {check.question}" for check in all_checks() if check.warns),
    ]
    return render("tables", tables=[Table("", warnings_table(shipped_counts()))], notes=notes)


def exhibit(item: Exhibit) -> Markup:
    """An exhibit as HTML. For a `Chart` this is only the caption above it, since plotly draws the chart."""
    if isinstance(item, Table):
        return render("tables", tables=[item.without_constant_key()], notes=[])
    if isinstance(item, Figure):
        return render("figure", plot=Markup(inline_svg(item)))
    return render("caption", chart=item) if isinstance(item, Chart) else render("gallery", gallery=item)


def metrics_table(scores: Scores) -> Table:
    """A checkpoint's metrics for export, with the same columns as the papers' tables."""
    rows = [
        {"Checkpoint": scores.checkpoint.name, "Outputs": stage, **_cells(summary)}
        for stage, summary in scores.stages.items()
    ]
    title, note = f"{scores.checkpoint.title} on {scores.data}", f"{_posts(scores)}. {scores.note}".strip()
    return Table(title, [[*rows[0]], *([*row.values()] for row in rows)], note)


def _cells(summary: Mapping[str, Any]) -> dict[str, str]:
    classes = {
        f"{heading}: {name.capitalize()}": value
        for heading, label in CLASSES.items()
        for name, value in summary["per_class"][label].items()
    }
    cells = {"Accuracy": summary["accuracy"], "Macro-F1": summary["macro_f1"], **classes}
    cells |= {"AUC": summary["auc"], "ECE": summary["ece"]}
    for metric, name in ("accuracy", "Accuracy"), ("auc", "AUC"):
        low, high = summary["intervals"][metric] or (None, None)
        cells |= {f"{name}, 95%: From": low, f"{name}, 95%: To": high}
    return {heading: short(value) for heading, value in cells.items()}


def about(chosen: Mapping[str, Scores]) -> str:
    """The subtitle of a saved figure, which names the data set and the split."""
    first, *others = chosen.values()
    notes = [f"{name}: {scores.note}" for name, scores in chosen.items() if scores.note]
    if raw := [name for name, scores in chosen.items() if scores.leads_with_output]:
        notes.append(f"Unless marked, the outputs of {' and '.join(raw)} are uncalibrated.")
    if all(same_posts(first.table, other.table) for other in others):
        return " ".join([f"{_posts(first)}.", *notes])
    descriptions = "; ".join(f"{name} on {_posts(scores)}" for name, scores in chosen.items())
    return " ".join([f"These are different posts, and do not compare: {descriptions}.", *notes])


def tables_of(chosen: Mapping[str, Scores]) -> Scored:
    return {name: scores.shown for name, scores in chosen.items()}


def _posts(scores: Scores) -> str:
    split = "all posts" if scores.split == ALL else f"{scores.split} split"
    posts, photos = (counted(scores.summary[f"{noun}s"], noun) for noun in ("post", "photo"))
    return f"{scores.data}, {split}: {posts} on {photos}"


def _paper_of(checkpoint: Checkpoint) -> str:
    return checkpoint.model_class.builds_on or checkpoint.config.architecture


def _row(name: str, posts: str, metrics: dict[str, Any]) -> list[str]:
    accuracies = (ranged(each, "accuracy") for each in (metrics, metrics["per_photo"]))
    return [name, *accuracies, ranged(metrics, "auc"), short(metrics["ece"]), posts]


def _row_of_runs(name: str, runs: Sequence[Entry]) -> list[str]:
    seeds = pd.DataFrame(runs)
    cells = (mean_and_std(seeds, key) for key in ("raw_accuracy", "raw_accuracy_per_photo", "auc", "raw_ece"))
    return [name, *cells, runs[0]["data"]]


def _with_stage(name: str, scores: Scores) -> str:
    return f"{name}, {next(iter(scores.stages))}"


def _difference(chosen: Mapping[str, Scores], other: Scores) -> str:
    first, names = next(iter(chosen.values())), [_with_stage(*each) for each in chosen.items()]
    if not same_posts(first.table, other.table):
        return "These two were scored on different posts, so their metrics are not comparable."
    parts = []
    for name, title in ("accuracy", "accuracy"), ("auc", "AUC"):
        if not np.isnan((gap := paired_difference([first.shown], [other.shown], name)).value):
            parts.append(f"{title} {gap.value:+.3f} ({gap.low:+.3f} to {gap.high:+.3f})")
    return f"Compared with {names[1]}, and paired on the same photos, {names[0]}, has {' and '.join(parts)}."
