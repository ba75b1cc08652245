"""The papers' tables in their own layouts, and the tables of all stored rows and claims.

The papers' tables, in their layouts and with their names for the rows. Each has a block for each data set.

The tables of all the stored rows and claims, which need no predictions.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from postlens.evaluation.comparison import Runs, mean_of, measure, one_answer_note, paired_difference
from postlens.evaluation.metrics import per_class
from postlens.evaluation.wording import counted, short
from postlens.experiments import reported
from postlens.experiments.results import Entry, Results, Study, read_results, studies, table_of, title_of
from postlens.experiments.rows import BSEAN_ABLATIONS, MFFFND_ABLATIONS, MFFFND_BASELINES
from postlens.post import Label
from postlens.render.table import Table

CLASSES = {"Fake news": Label.FAKE, "True news": Label.REAL}
METRICS = ["Accuracy", "Macro-F1", *(f"{name}: {each}" for name in CLASSES for each in ("Precision", "Recall", "F1"))]
INTERVAL = ["Accuracy, 95%: From", "Accuracy, 95%: To"]
ONE_ANSWER = "†"
ONE_ANSWER_MEANS = "† A run gave every post the same answer."
OTHER_POSTS = "The paper's posts and training are not ours, so its figures stand beside ours and do not compare."


def bsean_table_1(studies: Sequence[Study]) -> Table | None:
    rows, used = [], [study for study in studies if study.own_rows or study.runs.keys() & reported.METHODS.values()]
    for study in used:
        theirs = reported.for_set(reported.TABLE_1, study.data)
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
        for method, row in (MFFFND_BASELINES | {own: own for own in study.own_rows}).items():
            if runs := study.runs.get(row):
                figures = [*_metrics(runs), *_interval(runs), reported.for_set(reported.F1, study.data).get(row, "")]
                rows.append([study.data, method + _flag(runs), str(len(runs)), *figures])
    note = "Of the paper's baselines, we lack Bi-LSTM, att-RNN, MKEMN and CAFE."
    if any(row[-1] for row in rows):
        note += f" {OTHER_POSTS} Its abstract swaps its two F1 scores, .90 on Weibo and .94 on Twitter."
    header = ["Dataset", "Method", "Seeds", *METRICS, *INTERVAL, "Paper's F1"]
    return _table("MFFFND-Co and its baselines (after its Table 3)", header, rows, studies, note)


def mfffnd_table_4(studies: Sequence[Study]) -> Table | None:
    return _ablations("MFFFND-Co without each part (after its Table 4)", MFFFND_ABLATIONS, studies)


def bsean_ablations(studies: Sequence[Study]) -> Table | None:
    return _ablations("BSEAN without each module (the figures of its Fig. 5)", BSEAN_ABLATIONS, studies)


def _ablations(title: str, names: Mapping[str, str], studies: Sequence[Study]) -> Table | None:
    """The first of `names` is the whole model."""
    rows, whole = [], next(iter(names.values()))
    for study in studies:
        for name, runs in study.compared(names).items():
            change = paired_difference(runs, study.runs[whole], "accuracy")
            points = [f"{100 * each:+.1f}" for each in (change.value, change.low, change.high)]
            theirs = reported.for_set(reported.CHANGES, study.data).get(names[name], "")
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


FIGURES = {
    "validation_accuracy": "Validation: Accuracy",
    "validation_auc": "Validation: AUC",
    "raw_accuracy": "Test: Accuracy",
    "auc": "Test: AUC",
    "raw_macro_f1": "Test: Macro-F1",
    "raw_accuracy_per_photo": "Test: Accuracy (one vote per photo)",
    "raw_ece": "Test: ECE",
    "accuracy": "Test, calibrated: Accuracy",
    "ece": "Test, calibrated: ECE",
}
FIGURES_PER_SOURCE = {
    "validation_auc": "Validation AUC",
    "real_called_fake": "Real posts over .5",
    "swapped_called_real": "Swaps called real",
    "moved_by_halving": "Moved by halving",
    "accuracy": "Test accuracy, calibrated",
    "auc": "Test AUC",
}
ON_ROWS = (
    "The mean and standard deviation over seeds. Outputs are uncalibrated, as in the papers, unless a column says "
    "otherwise. Choose between variants by their validation figures, and keep the test figures for the record. "
    "A reported figure is on the paper's own posts."
)
ON_CLAIMS = (
    "A claim held, or failed, where its 95% interval leaves no doubt. “Would have shown” is the smallest true effect "
    "that this test finds four times in five: “within noise” speaks against larger effects, and says nothing of "
    "smaller ones. “Not tested” means that the runs are too few or too unlike to show even a large effect. "
    "Accuracy is that of the uncalibrated outputs, unless “Judged on” says otherwise."
)


def all_tables(folder: Path) -> list[Table]:
    results = read_results(folder)
    return [*single_set_tables(folder, results), *joint_tables(results)]


def single_set_tables(folder: Path, results: Results) -> Iterator[Table]:
    """Each table of runs, and then that of the claims judged on it."""
    for study in studies(folder, results):
        yield from filter(None, (rows_table(study), claims_table(study)))


def rows_table(study: Study) -> Table | None:
    if not study.results["runs"]:
        return None
    runs = pd.DataFrame(study.results["runs"])
    figures = {figure: heading for figure, heading in FIGURES.items() if figure in runs}
    rows = [
        [
            *(str(row), str(len(seeds))),
            *(mean_and_deviation(seeds, figure) for figure in figures),
            reported.reported(study.data, str(row)),
        ]
        for row, seeds in runs.groupby("row", sort=False)
    ]
    return Table(study.title, [["Row", "Seeds", *figures.values(), "Reported"], *rows], ON_ROWS)


def claims_table(study: Study) -> Table | None:
    """Earlier releases stored neither a basis nor a smallest effect."""
    rows = [
        [
            each["claim"],
            each["finding"],
            each["evidence"],
            _detectable(each),
            _auc_gain(each),
            each.get("basis", f"{each['seeds']} seeds") + (", after calibration" if each.get("calibrated") else ""),
        ]
        for each in study.results["claims"]
    ]
    header = ["Claim", "Finding", "Evidence", "Would have shown", "Gain in AUC", "Judged on"]
    return Table(f"The claims on {study.title}", [header, *rows], ON_CLAIMS) if rows else None


def joint_tables(results: Results) -> Iterator[Table]:
    """The rows that train on the sets together. A cell has one figure for each set."""
    joint = [run for run in results["runs"] if "per_source" in run]
    for table in dict.fromkeys(map(table_of, joint)):
        runs = [run for run in joint if table_of(run) == table]
        rows = [[run["row"], *(_per_source(run, figure) for figure in FIGURES_PER_SOURCE)] for run in runs]
        yield Table(f"Trained together on {title_of(*table)}", [["Row", *FIGURES_PER_SOURCE.values()], *rows])


def _detectable(claim: Entry) -> str:
    if not (least := claim.get("detectable")):
        return short(None)
    if least >= 1:
        return "nothing: the runs differ too much"
    return {
        "accuracy": f"{100 * least:.1f} points",
        "raw_ece": f"{short(least)} off the half",
        "misses": f"{least:.1%} of all posts",
        "gate": f"a fall of {short(least)}",
    }[claim["figure"]]


def _auc_gain(claim: Entry) -> str:
    return "{:+.3f} ± {:.3f}".format(*claim["auc"]).replace("0.", ".") if claim.get("auc") else ""


def _per_source(run: Entry, figure: str) -> str:
    return " / ".join(short(figures.get(figure)) for figures in run["per_source"].values())


def mean_and_deviation(seeds: pd.DataFrame, figure: str) -> str:
    if (values := seeds[figure]).isna().any():
        return short(None)
    return f"{short(values.mean())} ± {short(values.std())}" if len(values) > 1 else short(values.mean())
