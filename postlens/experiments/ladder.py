"""From our recipe for BSEAN to the paper's, one change at a time: what explains the gap between the two figures?"""

import numpy as np
import pandas as pd

from postlens.evaluation.comparison import mean_of, measure, one_answer_note, paired_difference, same_posts
from postlens.evaluation.wording import short
from postlens.experiments import reported
from postlens.experiments.rows import ROWS
from postlens.experiments.studies import Study
from postlens.experiments.tables import mean_and_deviation
from postlens.plots.chart import Chart, Series
from postlens.plots.style import ACCENTS, NEUTRAL
from postlens.plots.table import Table

STEPS = {
    "bsean": "1. Our recipe: frozen backbones, a narrow network",
    "bsean-with-swin": "2. Step 1 with the paper's backbones",
    "ladder-validation": "3. Step 2 with the paper's validation",
    "ladder-widths": "4. Step 3 with the paper's layer widths",
    "gpu-ladder-fine-tuning": "5. Step 4 with the paper's fine-tuning",
    "ladder-leaky-test-epoch": "Leak: step 3, epoch chosen on test",
    "ladder-leaky-random-split": "Leak: step 3, on a random split",
}
TITLE = "From our BSEAN to the paper's, one change at a time"
NOT_TESTED = "not tested"
METHOD = (
    "Outputs are uncalibrated. Steps 1 and 2 validate on unseen events, with one vote per photo. From step 3 on, "
    "validation posts are drawn at random, so training has seen their photos. The random split has other test posts. "
    "Intervals count the luck of both photos and seeds."
)


def ladder_table(study: Study) -> Table | None:
    if not _has_ladder(study):
        return None
    figures = {"Validation: Accuracy": "validation_accuracy", "Test: Accuracy": "raw_accuracy", "Test: AUC": "auc"}
    change = "Change from the step named: Test accuracy, in points (95% interval)"
    header = ["Step", "Seeds", "Epochs chosen", *figures, change]
    rows = []
    for row, name in STEPS.items():
        if (seeds := study.figures(row)).empty:
            rows.append([name, "0", "", "", NOT_TESTED, "", ""])
        else:
            cells = [mean_and_deviation(seeds, figure) for figure in figures.values()]
            epochs = ", ".join(f"{epoch:.0f}" for epoch in seeds.epoch.dropna())
            rows.append([name, str(len(seeds)), epochs, *cells, _change(study, row)])
    if paper := _reported_accuracy(study):
        rows.append(["Reported in the paper", "", "", "", short(paper), "", ""])
    note = f"{study.about} Figures are the mean and standard deviation over seeds. {METHOD} Step 5 needs a GPU."
    return Table(TITLE, [header, *rows], note + _one_answer_notes(study))


def ladder_chart(study: Study) -> Chart | None:
    if not _has_ladder(study):
        return None
    names = {row: name if row in study.runs else f"{name}: {NOT_TESTED}" for row, name in STEPS.items()}
    tested = {row: mean_of(study.runs[row], measure("accuracy")) for row in STEPS if row in study.runs}
    estimates = [(each.value, each.low, each.high) if (each := tested.get(row)) else [np.nan] * 3 for row in STEPS]
    means, low, high = np.clip(estimates, 0, 1).T.tolist()
    seeds = pd.concat(study.figures(row) for row in tested).replace({"row": names})
    validation = seeds.groupby("row").validation_accuracy.mean().dropna()
    series = [
        Series("Test: mean and 95% interval", means, list(names.values()), ACCENTS[0], low, high, marker="circle"),
        Series("Test: one seed", seeds.raw_accuracy.tolist(), seeds.row.tolist(), NEUTRAL, marker="tick"),
        Series("Validation: mean", validation.tolist(), validation.index.tolist(), ACCENTS[1], marker="diamond"),
    ]
    paper = _reported_accuracy(study)
    about = f"{study.about} {METHOD}{_one_answer_notes(study)}"
    about += f" The dotted line is the paper's {short(paper)}." if paper else ""
    reading = (
        "The paper reports a higher accuracy than we get. A step that explained this would move the test accuracy to "
        "the dotted line. The two leaks raise it without making the model any better."
    )
    return Chart(TITLE, reading, "Accuracy", "", series, "rows", mark=paper, about=about)


def _has_ladder(study: Study) -> bool:
    return "ladder-validation" in study.runs


def _one_answer_notes(study: Study) -> str:
    notes = (one_answer_note(study.runs.get(row, [])) for row in STEPS if "-leaky-" not in row)
    return "".join(f"{note.removesuffix('.')} of step {step}." for step, note in enumerate(notes, 1) if note)


def _reported_accuracy(study: Study) -> float | None:
    figures = reported.for_set(reported.TABLE_1, study.data).get("BSEAN")
    return figures[0] if figures else None


def _change(study: Study, row: str) -> str:
    """Against the step that it changes. Only on the same posts can the two be paired."""
    if not (before := study.runs.get(ROWS[row].base)):
        return ""
    if not same_posts(study.runs[row][0], before[0]):
        after, start = (study.figures(name).raw_accuracy.mean() for name in (row, ROWS[row].base))
        return f"{100 * (after - start):+.1f} (other posts)"
    change = paired_difference(study.runs[row], before, "accuracy")
    return f"{100 * change.value:+.1f} ({100 * change.low:+.1f} to {100 * change.high:+.1f})"
