"""The tables of the Evaluate tab."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from postlens.checks.registry import all_checks
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.registry import model_class
from postlens.evaluation.comparison import measure, paired_difference, same_posts
from postlens.evaluation.metrics import confusion
from postlens.evaluation.scores import Scores
from postlens.evaluation.warnings import shipped_counts, warnings_table
from postlens.evaluation.wording import ranged, short
from postlens.experiments.reported import reported
from postlens.experiments.results import best_baseline, read_results
from postlens.experiments.tables import Table, all_tables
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
            rows.append([f"Reported for {model_class(paper).title}", figure, "", "", "", "The paper's own"])

    notes = ["In brackets are 95% intervals from resampling photos. “Per photo” counts a much-shared photo once."]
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
    return render(
        "matrices", matrices={name: confusion(each.table, threshold).tolist() for name, each in chosen.items()}
    )


def warnings() -> Markup:
    notes = [
        "From “postlens checks”. A warning on a true post is a false alarm, and a false post with none got through. "
        "n/a means that the check could run on none of these posts: most had their files' labels and dates stripped, "
        "and MediaEval's photos are the lookup's own index.",
        " ".join(f"{check.title}: {check.question}" for check in all_checks() if check.warns),
    ]
    return render("tables", tables=[Table("", warnings_table(shipped_counts()))], notes=notes)


def reproduction() -> Markup:
    notes = [
        "Test figures from “postlens reproduce”, with the standard deviation over seeds. A claim held, or failed, "
        "where its 95% interval, in brackets, leaves no doubt. It is not tested where training was too short to show "
        "it either way. Our backbones are frozen and our data is smaller than the papers'."
    ]
    return render("tables", tables=all_tables(read_results()), notes=notes)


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
        value, interval = paired_difference([first], [second], measure(name))
        if interval:
            parts.append(f"{title} {value:+.3f} ({interval[0]:+.3f} to {interval[1]:+.3f})")
    return f"Compared with {names[1]}, and paired on the same photos, {names[0]} has {' and '.join(parts)}."
