"""What the Evaluate tab shows. A checkpoint goes by its nickname, as in the picker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from postlens.experiments.results import Entry, Study, best_baseline, read_results, runs_of
from postlens.render.papers.exhibits import Exhibit
from postlens.render.papers.tables import CLAIM_MEANINGS, CLASSES, FINDINGS, OUTCOME_NAMES, mean_and_std
from postlens.render.plots.chart import Chart, inline_svg
from postlens.render.plots.evaluation import Scored, all_charts, reliability_chart
from postlens.render.table import Table
from postlens.render.views.templating import render

BASELINES = {  # The others go by their papers' names.
    "larger-class": "always the commoner label",
    "tf-idf": "a linear model of the text's letters",
    "text-only": "a linear model of the text alone",
    "image-only": "a linear model of the photo alone",
    "concatenation": "a linear model of text and photo",
    "clip-style": "a linear model of SigLIP 2's embeddings",
}


def headline(chosen: Mapping[str, Scores]) -> Markup:
    """The main table: our metrics, the best baseline's and the paper's, with a note comparing two checkpoints."""
    rows = [["", "Accuracy", "Accuracy (one vote per photo)", "AUC", "ECE", "Posts"]]
    for scores in chosen.values():
        posts = f"{scores.summary['posts']:,} of {scores.data}"
        rows += [_row(_with_stage(scores, stage), posts, metrics) for stage, metrics in scores.stages.items()]
    first, *others = chosen.values()
    results = read_results() if first.split == "test" and first.stored else {"runs": []}
    papers = sorted({(scores.data, _paper_of(scores.checkpoint)) for scores in chosen.values()})
    for data, paper in papers:
        if len(runs := runs_of(results, data, paper)) > 1:
            rows.append(_row_of_runs(f"Our {model_class(paper).title}, mean of {len(runs)} runs, uncalibrated", runs))
    if run := best_baseline(results, first.data):
        rows.append(_row_of_runs(f"Best baseline: {BASELINES.get(run['row'], run['row'])}, uncalibrated", [run]))
    elif "probe" in first.summary:
        rows.append(_row("Baseline: a linear model of the same inputs, calibrated", first.data, first.summary["probe"]))
    for data, paper in papers:
        if first.split == "test" and (value := reported(data, paper)):
            posts = f"The paper's {PAPER_SETS[data]} set"
            rows.append([f"Reported in the {model_class(paper).title} paper", value, "", "", "", posts])

    notes = [_difference(first, other) for other in others] + _notes(chosen)
    notes += [
        "Accuracy is the share of posts predicted correctly at a threshold of 0.5. Many posts repeat one photo, so the "
        "next column counts each photo once. AUC is the chance that a fake post scores higher than a real one: .5 is "
        "guessing, and 1 is perfect. ECE is the average gap between confidence and accuracy: 0 is best.",
        "“Uncalibrated” is the network's own output, which is what the papers report. “Calibrated” is that output "
        "rescaled on validation posts. A baseline is a simpler model to beat. Brackets hold 95% intervals, and ± gives "
        "the standard deviation over training runs. The papers used other posts, so compare with care.",
    ]
    return render("tables", tables=[Table("Accuracy, AUC and ECE", rows)], notes=notes)


def per_class(chosen: Mapping[str, Scores]) -> Markup:
    rows = [
        [_with_stage(scores, stage), f"{label} posts", *map(short, metrics.values()), short(summary["macro_f1"])]
        for scores in chosen.values()
        for stage, summary in scores.stages.items()
        for label, metrics in summary["per_class"].items()
    ]
    header = ["", "Class", "Precision", "Recall", "F1", "Macro-F1"]
    note = (
        "Precision is the share of a class's predictions that are correct, and recall the share of its posts that are "
        "found. F1 combines the two, and macro-F1 is its mean over the classes. n/a: there was nothing to count."
    )
    return render("tables", tables=[Table("The papers' metrics", [header, *rows], note, keys=1)], notes=[])


def matrices(chosen: Mapping[str, Scores], threshold: float) -> Markup:
    counts = {_with_stage(scores): confusion(scores.shown, threshold) for scores in chosen.values()}
    return render(
        "matrices",
        matrices={name: (matrix.tolist(), short(matrix.trace() / matrix.sum())) for name, matrix in counts.items()},
        cell_words=cell_words,
    )


def cell_words(count: int, label: str, predicted: str) -> str:
    return f"{counted(count, f'{label} post')} predicted {predicted}"


def charts_of(chosen: Mapping[str, Scores], about: str = "") -> dict[str, Chart]:
    signals = {name: signal for scores in chosen.values() for name, signal in scores.checkpoint.signals.items()}
    return all_charts(tables_of(chosen), signals, about)


def reliability_at(chosen: Mapping[str, Scores], temperature: float | None) -> Chart:
    """The reliability diagram, with the first checkpoint at `temperature` in place of its own, and its fitted bias."""
    name, first = next(iter(chosen.items()))
    fitted = first.checkpoint.config.calibration
    if temperature in (None, round(fitted.temperature, 2)):
        return reliability_chart(tables_of(chosen))
    p_fake = fitted.model_copy(update={"temperature": temperature}).probability(first.table.logit)
    rescaled = {**chosen, name: replace(first, table=first.table.assign(p_fake=p_fake))}
    return reliability_chart(tables_of(rescaled), f"temperature {temperature:g}, bias {fitted.bias:+.2g}")


def claims(study: Study) -> Markup:
    """The papers' claims in plain words, grouped by what their retest found."""
    found = {name: [claim for claim in study.results["claims"] if claim["finding"] == name] for name in FINDINGS}
    return render("claims", study=study, found=found, findings=FINDINGS, names=OUTCOME_NAMES, meanings=CLAIM_MEANINGS)


def what_was_scored(dataset: Dataset, scores: Scores) -> str:
    """Says how many rows of a user's table were scored, and what happened to all the others."""
    rows, name = len(dataset.examples) + dataset.dropped.total(), dataset.source.name
    scored, others = len(scores.table), len(dataset.examples) - len(scores.table) - len(scores.failures)
    sentences = [f"Scored {scored:,} of the {counted(rows, 'post')} in {name}."]
    if others:
        sentences.append(f"That leaves out {counted(others, 'usable post')} outside its {scores.split} split.")
    elif scores.split == ALL:
        sentences.append("It names no splits, so all that are usable count.")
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
    notes = _notes(chosen)
    if raw := [scores.checkpoint.nickname for scores in chosen.values() if scores.leads_with_output]:
        notes.append(f"Unless marked, the outputs of {' and '.join(raw)} are uncalibrated.")
    if all(same_posts(first.table, other.table) for other in others):
        return " ".join([f"{_posts(first)}.", *notes])
    descriptions = "; ".join(f"{scores.checkpoint.nickname} on {_posts(scores)}" for scores in chosen.values())
    return " ".join([f"These are different posts, and do not compare: {descriptions}.", *notes])


def tables_of(chosen: Mapping[str, Scores]) -> Scored:
    return {scores.checkpoint.nickname: scores.shown for scores in chosen.values()}


def _notes(chosen: Mapping[str, Scores]) -> list[str]:
    return [f"{scores.checkpoint.nickname}: {scores.note}" for scores in chosen.values() if scores.note]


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


def _with_stage(scores: Scores, stage: str = "") -> str:
    return f"{scores.checkpoint.nickname}, {stage or next(iter(scores.stages))}"


def _difference(first: Scores, other: Scores) -> str:
    if not same_posts(first.table, other.table):
        return "These two were scored on different posts, so their metrics are not comparable."
    parts = []
    for name, title in ("accuracy", "accuracy"), ("auc", "AUC"):
        if not np.isnan((gap := paired_difference([first.shown], [other.shown], name)).value):
            parts.append(f"{title} {gap.value:+.3f} ({gap.low:+.3f} to {gap.high:+.3f})")
    return f"{_with_stage(first)}, minus {_with_stage(other)}, paired on the same photos: {' and '.join(parts)}."
