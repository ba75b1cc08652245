"""The tables of all the stored rows and claims, which need no predictions."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from postlens.evaluation.wording import short
from postlens.experiments.reported import reported
from postlens.experiments.results import Entry, Results, read_results, table_of, title_of
from postlens.experiments.studies import Study, studies
from postlens.plots.table import Table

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
            reported(study.data, str(row)),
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
