"""The papers' charts for one data set, and the ladder from our BSEAN to the paper's.

The papers draw bars on a truncated axis; we draw points with intervals, which show what is noise. The ladder changes
our recipe into the paper's one step at a time, to find what explains the gap between the two accuracies.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from postlens.evaluation.comparison import (
    Measure,
    Runs,
    mean_of,
    measure,
    one_answer_note,
    paired_difference,
    same_posts,
)
from postlens.evaluation.wording import counted, short
from postlens.experiments import reported, rows
from postlens.experiments.results import Study
from postlens.experiments.rows import FIXED_GATES, ROWS
from postlens.render.papers.tables import mean_and_std
from postlens.render.plots.chart import ACCENTS, NEUTRAL, Chart, Series
from postlens.render.plots.evaluation import confusion_figure
from postlens.render.table import Table

SCORE_MEASURES = {"Accuracy": measure("accuracy"), "Macro-F1": measure("macro_f1")}
ECE_MEASURES = {"Before calibration": measure("ece"), "After calibration": measure("ece", column="calibrated")}
MARKERS = ("circle", "square")
INTERVALS_NOTE = "Intervals are 95%, over photos and, where there are several, seeds."
GATE_OFFSET = 0.008  # x offset, so that the two error bars at one gate value do not overlap
STEPS = {
    "bsean": "1. Our recipe: frozen backbones, a narrow network",
    "bsean-with-swin": "2. Step 1 with the paper's backbones",
    "ladder-validation": "3. Step 2 with the paper's validation, on random posts",
    "ladder-widths": "4. Step 3 with the paper's layer widths",
    "gpu-ladder-fine-tuning": "5. Step 4 with the paper's fine-tuning",
    "ladder-leaky-test-epoch": "Leak: step 3, epoch chosen on test",
    "ladder-leaky-random-split": "Leak: step 3, on a random split",
}
LADDER_TITLE = "From our BSEAN to the paper's, one change at a time"
NOT_RUN = "not run"
LADDER_METHOD = (
    "Outputs are uncalibrated. Steps 1 and 2 validate on unseen events, with one vote per photo. From step 3 on, "
    "validation posts are drawn at random, so training has seen their photos. The random split has other test posts. "
    "Intervals cover the variance over both photos and seeds."
)


def bsean_figure_5(study: Study) -> Chart | None:
    return _variants("BSEAN without each module (after its Fig. 5)", rows.BSEAN_ABLATIONS, study)


def mfffnd_figure_4(study: Study) -> Chart | None:
    return _variants("MFFFND-Co by fusion method (after its Fig. 4)", rows.FUSIONS, study)


def mfffnd_figure_5(study: Study) -> Chart | None:
    return _variants("MFFFND-Co by frequency branch (after its Fig. 5)", rows.FREQUENCY_READERS, study)


def bsean_figure_6(study: Study) -> Chart | None:
    fixed = {gate: study.runs[row] for gate in FIXED_GATES if (row := f"bsean-gate-{gate}") in study.runs}
    if not (fixed and (adaptive := study.runs.get("bsean"))):
        return None
    series = []
    for index, (name, metric) in enumerate(SCORE_MEASURES.items()):
        gates, colour = [gate + GATE_OFFSET * (2 * index - 1) for gate in fixed], ACCENTS[index]
        values, low, high = _estimates(fixed.values(), metric)
        series.append(Series(f"{name}, fixed gate", gates, values, colour, low, high, marker=MARKERS[index]))
        values, low, high = _estimates([adaptive, adaptive], metric)
        band = (low, high) if name == "Accuracy" else ((), ())  # Two bands would overlap.
        series.append(Series(f"{name}, adaptive gates", [0.05, 0.95], values, colour, band[0], band[1], "dashed"))
    seeds = counted(len(adaptive), "seed"), counted(min(map(len, fixed.values())), "seed")
    about = f"{study.about} The adaptive gates have {seeds[0]}, and each fixed gate {seeds[1]}. {INTERVALS_NOTE}"
    about += " The band is that of the adaptive gates' accuracy."
    reading = "A fixed gate only rescales what the classifier reads, which training can undo; a small one slows that."
    title = "Fixed gates against adaptive ones (after BSEAN's Fig. 6)"
    return Chart(title, reading, "Fixed gate", "Accuracy or macro-F1", series, about=about)


def bsean_figure_7(study: Study) -> Chart | None:
    if not (compared := study.compared(rows.BSEAN_MODULES)):
        return None
    series, paper_eces = _row_series(compared, ECE_MEASURES), reported.for_set(reported.ECE, study.data)
    paper = {_label(name, runs): paper_eces.get(rows.BSEAN_MODULES[name]) for name, runs in compared.items()}
    if paper := {label: value for label, value in paper.items() if value}:
        name = f"Paper, on its {reported.PAPER_SETS[study.data]}"
        series.append(Series(name, list(paper.values()), list(paper), NEUTRAL, marker="diamond"))
    reading = "Further left is better; the paper does not calibrate, so its claim is about the uncalibrated ECE."
    title, about = "Calibration error by variant (after BSEAN's Fig. 7)", f"{study.about} {INTERVALS_NOTE}"
    return Chart(title, reading, "ECE (lower is better)", "", series, "rows", mark=0, about=about)


def bsean_figure_8(study: Study) -> Figure | None:
    if not (runs := study.runs.get("bsean")):
        return None
    about = f"{study.about} Outputs are uncalibrated, and counts are means over {counted(len(runs), 'seed')}."
    about += one_answer_note(runs)
    title = "BSEAN's confusion matrix (after its Fig. 8)"
    return confusion_figure({"BSEAN": pd.concat(runs)}, 0.5, about, title, seeds=len(runs))


def claims_chart(study: Study) -> Chart | None:
    claims = [
        claim
        for claim in study.results["claims"]
        if claim.get("figure") == "accuracy" and claim["finding"] != "not tested"
    ]
    if not claims:
        return None
    bases = list(dict.fromkeys(claim["basis"] for claim in claims))
    names = [claim["claim"] for claim in claims]
    gains, margins, detectable = (
        100 * np.array([claim[key] for claim in claims]) for key in ("effect", "margin", "detectable")
    )
    low, high = (gains - margins).tolist(), (gains + margins).tolist()
    series = [
        Series("Measured, with its 95% interval", gains.tolist(), names, ACCENTS[0], low, high, marker="circle"),
        Series("Minimum detectable effect", detectable.tolist(), names, NEUTRAL, marker="diamond"),
    ]
    reading = (
        "A claim held if its whole line lies right of zero. A line that crosses zero could be luck. The grey diamond "
        "is the smallest true gain that this test would usually find."
    )
    about = f"{study.title}: {'; '.join(bases)}. A seed is one training run, scored on the test split."
    about += " A fold is one that holds out another part of the data." if "folds" in " ".join(bases) else ""
    title, axis = "The gain in accuracy behind each claim", "Accuracy gain, percentage points"
    return Chart(title, reading, axis, "", series, "rows", mark=0, about=about)


def _variants(title: str, names: Mapping[str, str], study: Study) -> Chart | None:
    if not (compared := study.compared(names)):
        return None
    series, about = _row_series(compared, SCORE_MEASURES), f"{study.about} {INTERVALS_NOTE}"
    about += " The dotted line is the whole model's accuracy."
    reading = (
        "A variant far left of the dotted line has lost something; a gap that is small beside its interval may be luck."
    )
    return Chart(title, reading, "Accuracy or macro-F1", "", series, "rows", mark=series[0].x[0], about=about)


def _row_series(compared: Mapping[str, Runs], metrics: Mapping[str, Measure]) -> list[Series]:
    series, labels = [], [_label(*each) for each in compared.items()]
    for (name, metric), colour, marker in zip(metrics.items(), ACCENTS, MARKERS, strict=True):
        values, low, high = _estimates(compared.values(), metric)
        series.append(Series(name, values, labels, colour, low, high, marker=marker))
    return series


def _estimates(rows: Iterable[Runs], metric: Measure) -> Any:
    """Three lists with one entry per row: the means, and the lower and the upper ends of their intervals."""
    estimates = [mean_of(runs, metric) for runs in rows]
    return np.clip([[each.value, each.low, each.high] for each in estimates], 0, 1).T.tolist()


def _label(name: str, runs: Runs) -> str:
    return f"{name} ({counted(len(runs), 'seed')})"


def ladder_table(study: Study) -> Table | None:
    if not _has_ladder(study):
        return None
    metrics = {"Validation: Accuracy": "validation_accuracy", "Test: Accuracy": "raw_accuracy", "Test: AUC": "auc"}
    change = "Change in test accuracy from the earlier step, in points (95% interval)"
    header = ["Step", "Seeds", "Epochs chosen", *metrics, change]
    rows = []
    for row, name in STEPS.items():
        if (seeds := study.metrics(row)).empty:
            rows.append([name, "0", "", "", NOT_RUN, "", ""])
        else:
            cells = [mean_and_std(seeds, metric) for metric in metrics.values()]
            epochs = ", ".join(f"{epoch:.0f}" for epoch in seeds.epoch.dropna())
            rows.append([name, str(len(seeds)), epochs, *cells, _change(study, row)])
    if paper := _reported_accuracy(study):
        rows.append(["Reported in the paper", "", "", "", short(paper), "", ""])
    note = f"{study.about} Values are the mean and standard deviation over seeds. {LADDER_METHOD} Step 5 needs a GPU."
    return Table(LADDER_TITLE, [header, *rows], note + _one_answer_notes(study))


def ladder_chart(study: Study) -> Chart | None:
    if not _has_ladder(study):
        return None
    names = {row: name if row in study.runs else f"{name}: {NOT_RUN}" for row, name in STEPS.items()}
    tested = {row: mean_of(study.runs[row], measure("accuracy")) for row in STEPS if row in study.runs}
    estimates = [(each.value, each.low, each.high) if (each := tested.get(row)) else [np.nan] * 3 for row in STEPS]
    means, low, high = np.clip(estimates, 0, 1).T.tolist()
    seeds = pd.concat(study.metrics(row) for row in tested).replace({"row": names})
    validation = seeds.groupby("row").validation_accuracy.mean().dropna()
    series = [
        Series("Test: mean and 95% interval", means, list(names.values()), ACCENTS[0], low, high, marker="circle"),
        Series("Test: one seed", seeds.raw_accuracy.tolist(), seeds.row.tolist(), NEUTRAL, marker="tick"),
        Series("Validation: mean", validation.tolist(), validation.index.tolist(), ACCENTS[1], marker="diamond"),
    ]
    paper = _reported_accuracy(study)
    about = f"{study.about} {LADDER_METHOD}{_one_answer_notes(study)}"
    about += f" The dotted line is the paper's {short(paper)}." if paper else ""
    reading = (
        "The paper reports a higher accuracy than we get. A step that explained this would move the test accuracy to "
        "the dotted line. The two leaks raise it without making the model any better."
    )
    return Chart(LADDER_TITLE, reading, "Accuracy", "", series, "rows", mark=paper, about=about)


def _has_ladder(study: Study) -> bool:
    return "ladder-validation" in study.runs


def _one_answer_notes(study: Study) -> str:
    notes = (one_answer_note(study.runs.get(row, [])) for row in STEPS if "-leaky-" not in row)
    return "".join(f"{note.removesuffix('.')} of step {step}." for step, note in enumerate(notes, 1) if note)


def _reported_accuracy(study: Study) -> float | None:
    metrics = reported.for_set(reported.TABLE_1, study.data).get("BSEAN")
    return metrics[0] if metrics else None


def _change(study: Study, row: str) -> str:
    """The change in accuracy from the step that `row` builds on. Only runs on the same posts get an interval."""
    if not (before := study.runs.get(ROWS[row].base)):
        return ""
    if not same_posts(study.runs[row][0], before[0]):
        after, start = (study.metrics(name).raw_accuracy.mean() for name in (row, ROWS[row].base))
        return f"{100 * (after - start):+.1f} (on other test posts, so no interval)"
    change = paired_difference(study.runs[row], before, "accuracy")
    return f"{100 * change.value:+.1f} ({100 * change.low:+.1f} to {100 * change.high:+.1f})"
