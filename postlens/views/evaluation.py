"""The tables of the Evaluate tab."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from postlens.checks.registry import all_checks
from postlens.data.dataset import MAX_NAMED, Dataset
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.registry import model_class
from postlens.evaluation.comparison import paired_difference, same_posts
from postlens.evaluation.metrics import confusion
from postlens.evaluation.scores import ALL, Scores
from postlens.evaluation.warnings import shipped_counts, warnings_table
from postlens.evaluation.wording import counted, ranged, short
from postlens.experiments.exhibits import Exhibit
from postlens.experiments.paper_tables import CLASSES
from postlens.experiments.reported import PAPER_SETS, reported
from postlens.experiments.results import best_baseline, read_results
from postlens.plots.chart import Chart
from postlens.plots.evaluation import Scored
from postlens.plots.table import Table
from postlens.views.rendering import render


def headline(chosen: Mapping[str, Scores]) -> Markup:
    """Ours, the best baseline and the reported figure, and how two checkpoints differ."""
    rows = [["", "Accuracy", "Accuracy per photo", "AUC", "ECE", "Posts"]]
    for name, scores in chosen.items():
        rows.append(_row(name, f"{scores.summary['posts']:,} of {scores.data}", scores.summary))
    first, *others = chosen.values()
    if first.split == "test" and first.stored and (run := best_baseline(read_results(), first.data)):
        figures = (short(run[figure]) for figure in ("accuracy", "accuracy_per_photo", "auc", "ece"))
        rows.append([f"Best baseline: {run['row']}", *figures, first.data])
    elif "probe" in first.summary:
        rows.append(_row("Linear probe on the same backbones", first.data, first.summary["probe"]))
    for data, paper in sorted({(each.data, _paper_of(each.checkpoint)) for each in chosen.values()}):
        if first.split == "test" and (figure := reported(data, paper)):
            rows.append(
                [f"Reported for {model_class(paper).title}", figure, "", "", "", f"The paper's {PAPER_SETS[data]} set"]
            )

    notes = [
        "Accuracy here cuts the scores at 50%, and counts a post with no verdict by the way that it leans. "
        "In brackets are 95% intervals from resampling photos. “Per photo” counts a much-shared photo once."
    ]
    notes += [_difference(list(chosen), first.table, other.table) for other in others]
    notes += [f"{name}: {scores.note}" for name, scores in chosen.items() if scores.note]
    return render("tables", tables=[Table("", rows)], notes=notes)


def per_class(chosen: Mapping[str, Scores]) -> Markup:
    rows = [
        [name, f"{label} posts", *map(short, figures.values()), short(scores.summary["macro_f1"])]
        for name, scores in chosen.items()
        for label, figures in scores.summary["per_class"].items()
    ]
    header = ["", "Class", "Precision", "Recall", "F1", "Macro-F1"]
    return render("tables", tables=[Table("The papers' metrics", [header, *rows])], notes=[])


def matrices(chosen: Mapping[str, Scores], threshold: float) -> Markup:
    counts = {name: confusion(each.table, threshold) for name, each in chosen.items()}
    return render(
        "matrices",
        matrices={name: (each.tolist(), short(each.trace() / each.sum())) for name, each in counts.items()},
        threshold=threshold,
        cell_words=cell_words,
    )


def cell_words(count: int, label: str, side: str, threshold: float) -> str:
    """Not "called fake", since the verdict on many of them is "Can't tell"."""
    scored = f"{threshold:.0%} or more" if side == "above" else f"under {threshold:.0%}"
    return f"{counted(count, f'{label} post')} scored {scored}"


def what_was_scored(dataset: Dataset, scores: Scores, wanted_split: str) -> str:
    """It accounts for every row of a user's table."""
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
    """Of a chart, the words that go above it."""
    if isinstance(item, Table):
        return render("tables", tables=[item.without_constant_key()], notes=[])
    return render("caption", chart=item) if isinstance(item, Chart) else render("gallery", gallery=item)


def figures_table(scores: Scores) -> Table:
    """For a thesis, in the columns of the papers' tables."""
    summary = scores.summary
    classes = {
        f"{heading}: {name.capitalize()}": short(value)
        for heading, label in CLASSES.items()
        for name, value in summary["per_class"][label].items()
    }
    cells = {"Checkpoint": scores.checkpoint.name, "Accuracy": short(summary["accuracy"])}
    cells |= {
        "Macro-F1": short(summary["macro_f1"]),
        **classes,
        "AUC": short(summary["auc"]),
        "ECE": short(summary["ece"]),
    }
    for figure, name in ("accuracy", "Accuracy"), ("auc", "AUC"):
        low, high = summary["intervals"][figure] or (None, None)
        cells |= {f"{name}, 95%: From": short(low), f"{name}, 95%: To": short(high)}
    title = f"{scores.checkpoint.title} on {scores.data}"
    return Table(title, [[*cells], [*cells.values()]], about({scores.checkpoint.name: scores}))


def about(chosen: Mapping[str, Scores]) -> str:
    """The data set and the split, for a saved figure."""
    first, *others = chosen.values()
    notes = [f"{name}: {scores.note}" for name, scores in chosen.items() if scores.note]
    if all(same_posts(first.table, other.table) for other in others):
        return " ".join([f"{_posts(first)}.", *notes])
    each = "; ".join(f"{name} on {_posts(scores)}" for name, scores in chosen.items())
    return " ".join([f"These are different posts, and do not compare: {each}.", *notes])


def tables_of(chosen: Mapping[str, Scores]) -> Scored:
    return {name: scores.table for name, scores in chosen.items()}


def _posts(scores: Scores) -> str:
    split = "all posts" if scores.split == ALL else f"{scores.split} split"
    posts, photos = (counted(scores.summary[f"{noun}s"], noun) for noun in ("post", "photo"))
    return f"{scores.data}, {split}: {posts} on {photos}"


def _paper_of(checkpoint: Checkpoint) -> str:
    return checkpoint.model_class.builds_on or checkpoint.config.architecture


def _row(name: str, posts: str, figures: dict[str, Any]) -> list[str]:
    accuracies = (ranged(each, "accuracy") for each in (figures, figures["per_photo"]))
    return [name, *accuracies, ranged(figures, "auc"), short(figures["ece"]), posts]


def _difference(names: list[str], first: pd.DataFrame, second: pd.DataFrame) -> str:
    if not same_posts(first, second):
        return "These two were scored on different posts, so their figures do not compare."
    parts = []
    for name, title in ("accuracy", "accuracy"), ("auc", "AUC"):
        if not np.isnan((gap := paired_difference([first], [second], name)).value):
            parts.append(f"{title} {gap.value:+.3f} ({gap.low:+.3f} to {gap.high:+.3f})")
    return f"Compared with {names[1]}, and paired on the same photos, {names[0]} has {' and '.join(parts)}."
