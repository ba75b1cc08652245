"""The papers' tables, with their layouts and row names, and summary tables of all stored runs and claims.

The papers' tables have a block of rows for each data set. The summary tables need no stored predictions.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from postlens.evaluation.comparison import Runs, mean_of, measure, one_answer_note, paired_difference
from postlens.evaluation.metrics import per_class
from postlens.evaluation.wording import counted, short
from postlens.experiments import reported
from postlens.experiments.claims import GATE_CLAIM, MISSES_CLAIM
from postlens.experiments.results import Entry, Results, Study, read_results, studies, study_key, title_of
from postlens.experiments.rows import BSEAN_ABLATIONS, MFFFND_ABLATIONS, MFFFND_BASELINES
from postlens.post import Label
from postlens.render.table import Table

CLASSES = {"Fake news": Label.FAKE, "True news": Label.REAL}
PAPER_COLUMNS = [
    "Accuracy",
    "Macro-F1",
    *(f"{name}: {each}" for name in CLASSES for each in ("Precision", "Recall", "F1")),
]
INTERVAL_COLUMNS = ["Accuracy, 95%: From", "Accuracy, 95%: To"]
SAME_ANSWER_MARK = "†"
SAME_ANSWER_NOTE = "† A run gave every post the same answer."
NOT_COMPARABLE_NOTE = "The paper used other posts and training, so its metrics are not comparable with ours."
RUN_METRICS = {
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
PER_SOURCE_METRICS = {
    "validation_auc": "Validation AUC",
    "real_called_fake": "False-positive rate at 0.5",
    "swapped_called_real": "Called real with a swapped photo",
    "moved_by_halving": "Score moves by over 0.1 at half photo size",
    "accuracy": "Test accuracy, calibrated",
    "auc": "Test AUC",
}
ROWS_NOTE = (
    "The mean and standard deviation over seeds. Outputs are uncalibrated, as in the papers, unless a column says "
    "otherwise. Choose between variants by their validation metrics, and use the test metrics only for reporting. "
    "A reported result was measured on the paper's own posts."
)
CLAIMS_NOTE = (
    "A claim held, or failed, if its 95% interval excludes zero. “Minimum detectable effect” is the smallest true "
    "effect that this test detects with 80% power: “within noise” speaks against larger effects, and says nothing of "
    "smaller ones. “Inconclusive” means that the runs are too few or vary too much to detect even a large effect. "
    "Accuracy is that of the uncalibrated outputs, unless “Runs and posts used” says otherwise."
)
FINDINGS = {
    "held": "The effect is there, and is too large to be luck.",
    "failed": "The result contradicts the claim, by too much to be luck.",
    "within noise": "What we measured could be luck. A large effect would have shown; a small one may still exist.",
    "not tested": "Our runs are too few, or vary too much, to show even a large effect. This says nothing either way.",
}
OUTCOME_NAMES = {name: name for name in FINDINGS} | {"not tested": "inconclusive"}  # The keys are what results store.
CLAIM_MEANINGS = {
    "BMMN helps": "BSEAN's BMMN rebuilds each word from the photo's regions, and each region from the words.",
    "SIE helps": "BSEAN's SIE lets the words and the photo's regions attend to each other.",
    "SDC helps": "BSEAN's SDC weighs text and photo with two gates, set by how far the two disagree.",
    "DAL helps": "BSEAN's DAL trains it to ignore which event a post is about.",
    "Adaptive gates beat a fixed one": "BSEAN sets its gates anew for each post, where one value could serve for all.",
    "BSEAN beats MCAN": "MCAN is an earlier detector, which both papers compare with.",
    "Co-attention beats concatenation": "MFFFND-Co lets its inputs attend to each other, and does not just join them.",
    "The text helps": "MFFFND-Co reads the post's words as well as its photo.",
    "The photo's regions help": "MFFFND-Co looks at what each part of the photo shows.",
    "The frequency branch helps": "MFFFND-Co reads the photo's frequencies (DCT) for traces of compression or edits.",
    "Semantic consistency helps": "MFFFND-Co writes its own caption for the photo, and compares it with the text.",
    "MFFFND-Co beats MCAN": "MCAN is an earlier detector, which both papers compare with.",
    "SDC halves ECE": "BSEAN's gates should halve the gap between confidence and accuracy (ECE), not just narrow it.",
    GATE_CLAIM: "BSEAN's gates should close as text and photo disagree more.",
    MISSES_CLAIM: "BSEAN should let more fake posts through than it wrongly flags real ones.",
}


def bsean_table_1(studies: Sequence[Study]) -> Table | None:
    rows, used = [], [study for study in studies if study.user_rows or study.runs.keys() & reported.METHODS.values()]
    for study in used:
        paper_metrics = reported.for_set(reported.TABLE_1, study.data)
        for method, row in (reported.METHODS | {own: own for own in study.user_rows}).items():
            if runs := study.runs.get(row or ""):
                ours = f"Ours, {counted(len(runs), 'seed')}{_same_answer_mark(runs)}"
                rows.append([study.data, method, ours, *_metrics(runs), *_interval(runs)])
            if row not in study.user_rows and method in paper_metrics:
                paper = f"Paper, on its {reported.PAPER_SETS[study.data]}"
                rows.append([study.data, method, paper, *map(short, paper_metrics[method]), "", ""])
    note = NOT_COMPARABLE_NOTE if any(row[2].startswith("Paper") for row in rows) else ""
    header = ["Dataset", "Method", "Source", *PAPER_COLUMNS, *INTERVAL_COLUMNS]
    return _table("BSEAN and its baselines (after its Table 1)", header, rows, used, note, keys=2)


def mfffnd_table_3(studies: Sequence[Study]) -> Table | None:
    rows = []
    for study in studies:
        for method, row in (MFFFND_BASELINES | {own: own for own in study.user_rows}).items():
            if runs := study.runs.get(row):
                cells = [*_metrics(runs), *_interval(runs), reported.for_set(reported.F1, study.data).get(row, "")]
                rows.append([study.data, method + _same_answer_mark(runs), str(len(runs)), *cells])
    note = "Of the paper's baselines, we lack Bi-LSTM, att-RNN, MKEMN and CAFE."
    if any(row[-1] for row in rows):
        note += f" {NOT_COMPARABLE_NOTE} Its abstract swaps its two F1 scores, .90 on Weibo and .94 on Twitter."
    header = ["Dataset", "Method", "Seeds", *PAPER_COLUMNS, *INTERVAL_COLUMNS, "Paper's F1"]
    return _table("MFFFND-Co and its baselines (after its Table 3)", header, rows, studies, note)


def mfffnd_table_4(studies: Sequence[Study]) -> Table | None:
    return _ablations("MFFFND-Co without each part (after its Table 4)", MFFFND_ABLATIONS, studies)


def bsean_ablations(studies: Sequence[Study]) -> Table | None:
    return _ablations("BSEAN without each module (the metrics of its Fig. 5)", BSEAN_ABLATIONS, studies)


def _ablations(title: str, names: Mapping[str, str], studies: Sequence[Study]) -> Table | None:
    """`names` maps each variant's label to its row. The first is the full model."""
    rows, whole = [], next(iter(names.values()))
    for study in studies:
        for name, runs in study.compared(names).items():
            change = paired_difference(runs, study.runs[whole], "accuracy")
            points = [f"{100 * each:+.1f}" for each in (change.value, change.low, change.high)]
            paper_change = reported.for_set(reported.CHANGES, study.data).get(names[name], "")
            cells = [*_metrics(runs), *(["", "", ""] if names[name] == whole else points), paper_change]
            rows.append([study.data, name + _same_answer_mark(runs), str(len(runs)), *cells])
    changes = [f"Change (points): {each}" for each in ("Ours", "From", "To", "Paper's")]
    note = "A change is in accuracy, against the whole model on the same posts, with its 95% interval."
    return _table(title, ["Dataset", "Method", "Seeds", *PAPER_COLUMNS, *changes], rows, studies, note)


def _table(
    title: str, header: list[str], rows: list[list[str]], studies: Sequence[Study], note: str, keys: int = 1
) -> Table | None:
    """Builds a table with its notes and without its empty columns. Returns `None` if there are no rows."""
    if not rows:
        return None
    notes = [study.about for study in studies if study.data in {row[0] for row in rows}]
    notes += ["Ours are means over the seeds, of uncalibrated outputs.", note]
    if any(cell.endswith(SAME_ANSWER_MARK) for row in rows for cell in row):
        notes.append(SAME_ANSWER_NOTE)
    filled = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    return Table(title, [list(row) for row in zip(*filled, strict=True)], " ".join(filter(None, notes)), keys)


def _metrics(runs: Runs) -> list[str]:
    """Means over runs. An undefined precision counts as 0, as in scikit-learn, unless no run has one."""

    def run_metrics(run: pd.DataFrame) -> list[float | None]:
        classes = per_class(run)
        overall = [float(measure(name)(run)(np.ones(len(run)))) for name in ("accuracy", "macro_f1")]
        return [*overall, *(value for label in CLASSES.values() for value in classes[label].values())]

    means = pd.DataFrame(map(run_metrics, runs), dtype=float).sum(min_count=1) / len(runs)
    return [short(None if np.isnan(mean) else mean) for mean in means.round(6)]  # as results.json rounds


def _interval(runs: Runs) -> list[str]:
    accuracy = mean_of(runs, measure("accuracy"))
    return [short(max(accuracy.low, 0)), short(min(accuracy.high, 1))]


def _same_answer_mark(runs: Runs) -> str:
    return f" {SAME_ANSWER_MARK}" if one_answer_note(runs) else ""


def all_tables(folder: Path) -> list[Table]:
    results = read_results(folder)
    return [*single_set_tables(folder, results), *joint_tables(results)]


def single_set_tables(folder: Path, results: Results) -> Iterator[Table]:
    """For each study, the table of its runs and then the table of its claims."""
    for study in studies(folder, results):
        yield from filter(None, (rows_table(study), claims_table(study)))


def rows_table(study: Study) -> Table | None:
    if not study.results["runs"]:
        return None
    runs = pd.DataFrame(study.results["runs"])
    metrics = {metric: heading for metric, heading in RUN_METRICS.items() if metric in runs}
    rows = [
        [
            *(str(row), str(len(seeds))),
            *(mean_and_std(seeds, metric) for metric in metrics),
            reported.reported(study.data, str(row)),
        ]
        for row, seeds in runs.groupby("row", sort=False)
    ]
    return Table(study.title, [["Row", "Seeds", *metrics.values(), "Reported in the paper"], *rows], ROWS_NOTE)


def claims_table(study: Study) -> Table | None:
    """Results stored by earlier releases lack `basis` and `detectable`, so both are optional."""
    rows = [
        [
            claim["claim"],
            OUTCOME_NAMES[claim["finding"]],
            claim["evidence"],
            _min_detectable_effect(claim),
            _auc_gain(claim),
            claim.get("basis", f"{claim['seeds']} seeds") + (", after calibration" if claim.get("calibrated") else ""),
        ]
        for claim in study.results["claims"]
    ]
    auc_gain = "Gain in AUC (± 95% margin)"
    header = ["Claim", "Outcome", "Evidence", "Minimum detectable effect", auc_gain, "Runs and posts used"]
    return Table(f"The claims on {study.title}", [header, *rows], CLAIMS_NOTE) if rows else None


def joint_tables(results: Results) -> Iterator[Table]:
    """Tables of the models trained on several data sets together. A cell has one value per scored data set."""
    joint = [run for run in results["runs"] if "per_source" in run]
    for table in dict.fromkeys(map(study_key, joint)):
        runs = [run for run in joint if study_key(run) == table]
        sources = [source for source, metrics in runs[0]["per_source"].items() if metrics]
        rows = [[run["row"], *(_per_source(run, sources, metric) for metric in PER_SOURCE_METRICS)] for run in runs]
        header = [f"Row (figures on {' / '.join(sources)})", *PER_SOURCE_METRICS.values()]
        yield Table(f"Trained together on {title_of(*table)}", [header, *rows])


def _min_detectable_effect(claim: Entry) -> str:
    if not (effect := claim.get("detectable")):
        return short(None)
    if effect >= 1:
        return "none: the runs vary too much"
    return {
        "accuracy": f"{100 * effect:.1f} points",
        "raw_ece": f"{short(effect)} in ECE",
        "misses": f"{effect:.1%} of all posts",
        "gate": f"{short(effect)} in gate value",
    }[claim["figure"]]


def _auc_gain(claim: Entry) -> str:
    return "{:+.3f} ± {:.3f}".format(*claim["auc"]).replace("0.", ".") if claim.get("auc") else ""


def _per_source(run: Entry, sources: list[str], metric: str) -> str:
    return " / ".join(short(run["per_source"][source].get(metric)) for source in sources)


def mean_and_std(seeds: pd.DataFrame, metric: str) -> str:
    if (values := seeds[metric]).isna().any():
        return short(None)
    return f"{short(values.mean())} ± {short(values.std())}" if len(values) > 1 else short(values.mean())
