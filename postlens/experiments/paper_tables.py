"""The papers' tables, in their layouts and with their names for the rows. Each has a block for each data set."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from postlens.evaluation.comparison import Runs, mean_of, measure, one_answer_note, paired_difference
from postlens.evaluation.metrics import per_class
from postlens.evaluation.wording import counted, short
from postlens.experiments import reported, variants
from postlens.experiments.reported import for_set
from postlens.experiments.studies import Study
from postlens.plots.table import Table
from postlens.post import Label

CLASSES = {"Fake news": Label.FAKE, "True news": Label.REAL}
METRICS = ["Accuracy", "Macro-F1", *(f"{name}: {each}" for name in CLASSES for each in ("Precision", "Recall", "F1"))]
INTERVAL = ["Accuracy, 95%: From", "Accuracy, 95%: To"]
ONE_ANSWER = "†"
ONE_ANSWER_MEANS = "† A run gave every post the same answer."
OTHER_POSTS = "The paper's posts and training are not ours, so its figures stand beside ours and do not compare."


def bsean_table_1(studies: Sequence[Study]) -> Table | None:
    rows, used = [], [study for study in studies if study.own_rows or study.runs.keys() & reported.METHODS.values()]
    for study in used:
        theirs = for_set(reported.TABLE_1, study.data)
        for method, row in (reported.METHODS | {own: own for own in study.own_rows}).items():
            if runs := study.runs.get(row or ""):
                ours = f"Ours, {counted(len(runs), 'seed')}{_flag(runs)}"
                rows.append([study.data, method, ours, *_metrics(runs), *_interval(runs)])
            if row not in study.own_rows and method in theirs:
                paper = f"Paper, on its {reported.PAPER_SETS[study.data]}"
                rows.append([study.data, method, paper, *map(short, theirs[method]), "", ""])
    note = OTHER_POSTS if any(row[2].startswith("Paper") for row in rows) else ""
    header = ["Dataset", "Method", "Source", *METRICS, *INTERVAL]
    return _table("BSEAN and its baselines (after its Table 1)", header, rows, used, note, keys=2)


def mfffnd_table_3(studies: Sequence[Study]) -> Table | None:
    rows = []
    for study in studies:
        for method, row in (variants.MFFFND_BASELINES | {own: own for own in study.own_rows}).items():
            if runs := study.runs.get(row):
                figures = [*_metrics(runs), *_interval(runs), for_set(reported.F1, study.data).get(row, "")]
                rows.append([study.data, method + _flag(runs), str(len(runs)), *figures])
    note = "Of the paper's baselines, we lack Bi-LSTM, att-RNN, MKEMN and CAFE."
    if any(row[-1] for row in rows):
        note += f" {OTHER_POSTS} Its abstract swaps its two F1 scores, .90 on Weibo and .94 on Twitter."
    header = ["Dataset", "Method", "Seeds", *METRICS, *INTERVAL, "Paper's F1"]
    return _table("MFFFND-Co and its baselines (after its Table 3)", header, rows, studies, note)


def mfffnd_table_4(studies: Sequence[Study]) -> Table | None:
    return _ablations("MFFFND-Co without each part (after its Table 4)", variants.MFFFND_ABLATIONS, studies)


def bsean_ablations(studies: Sequence[Study]) -> Table | None:
    return _ablations("BSEAN without each module (the figures of its Fig. 5)", variants.BSEAN_ABLATIONS, studies)


def _ablations(title: str, names: Mapping[str, str], studies: Sequence[Study]) -> Table | None:
    """The first of `names` is the whole model."""
    rows, whole = [], next(iter(names.values()))
    for study in studies:
        for name, runs in study.compared(names).items():
            change = paired_difference(runs, study.runs[whole], "accuracy")
            points = [f"{100 * each:+.1f}" for each in (change.value, change.low, change.high)]
            theirs = for_set(reported.CHANGES, study.data).get(names[name], "")
            cells = [*_metrics(runs), *(["", "", ""] if names[name] == whole else points), theirs]
            rows.append([study.data, name + _flag(runs), str(len(runs)), *cells])
    changes = [f"Change (points): {each}" for each in ("Ours", "From", "To", "Paper's")]
    note = "A change is in accuracy, against the whole model on the same posts, with its 95% interval."
    return _table(title, ["Dataset", "Method", "Seeds", *METRICS, *changes], rows, studies, note)


def _table(
    title: str, header: list[str], rows: list[list[str]], studies: Sequence[Study], note: str, keys: int = 1
) -> Table | None:
    """Less the columns in which it has nothing."""
    if not rows:
        return None
    notes = [study.about for study in studies if study.data in {row[0] for row in rows}]
    notes += ["Ours are means over the seeds, of uncalibrated outputs.", note]
    if any(cell.endswith(ONE_ANSWER) for row in rows for cell in row):
        notes.append(ONE_ANSWER_MEANS)
    filled = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    return Table(title, [list(row) for row in zip(*filled, strict=True)], " ".join(filter(None, notes)), keys)


def _metrics(runs: Runs) -> list[str]:
    def of(run: pd.DataFrame) -> list[float]:
        classes = per_class(run)
        overall = [float(measure(name)(run)(np.ones(len(run)))) for name in ("accuracy", "macro_f1")]
        return [*overall, *(value for label in CLASSES.values() for value in classes[label].values())]

    return list(map(short, np.mean([of(run) for run in runs], axis=0).round(6)))  # as results.json rounds


def _interval(runs: Runs) -> list[str]:
    accuracy = mean_of(runs, measure("accuracy"))
    return [short(max(accuracy.low, 0)), short(min(accuracy.high, 1))]


def _flag(runs: Runs) -> str:
    return f" {ONE_ANSWER}" if one_answer_note(runs) else ""
