"""The papers' charts, for one data set. Theirs are bars on a cut axis; points with intervals show what is noise."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from postlens.evaluation.comparison import Measure, Runs, mean_of, measure, one_answer_note
from postlens.evaluation.wording import counted
from postlens.experiments import reported, variants
from postlens.experiments.rows import FIXED_GATES
from postlens.experiments.studies import Study
from postlens.plots.chart import Chart, Series
from postlens.plots.evaluation import confusion_figure
from postlens.plots.style import ACCENTS, NEUTRAL

SCORES = {"Accuracy": measure("accuracy"), "Macro-F1": measure("macro_f1")}
ECES = {"Before calibration": measure("ece"), "After calibration": measure("ece", column="calibrated")}
MARKERS = ("circle", "square")
INTERVALS = "Intervals are 95%, over photos and, where there are several, seeds."
APART = 0.008  # so that two error bars at one gate do not hide each other


def bsean_figure_5(study: Study) -> Chart | None:
    return _variants("BSEAN without each module (after its Fig. 5)", variants.BSEAN_ABLATIONS, study)


def mfffnd_figure_4(study: Study) -> Chart | None:
    return _variants("MFFFND-Co by way of fusion (after its Fig. 4)", variants.FUSIONS, study)


def mfffnd_figure_5(study: Study) -> Chart | None:
    return _variants("MFFFND-Co by frequency branch (after its Fig. 5)", variants.FREQUENCY_READERS, study)


def bsean_figure_6(study: Study) -> Chart | None:
    fixed = {gate: study.runs[row] for gate in FIXED_GATES if (row := f"bsean-gate-{gate}") in study.runs}
    if not (fixed and (adaptive := study.runs.get("bsean"))):
        return None
    series = []
    for place, (name, figure) in enumerate(SCORES.items()):
        gates, colour = [gate + APART * (2 * place - 1) for gate in fixed], ACCENTS[place]
        values, low, high = _estimates(fixed.values(), figure)
        series.append(Series(f"{name}, fixed gate", gates, values, colour, low, high, marker=MARKERS[place]))
        values, low, high = _estimates([adaptive, adaptive], figure)
        band = (low, high) if name == "Accuracy" else ((), ())  # Two would cover each other.
        series.append(Series(f"{name}, adaptive gates", [0.05, 0.95], values, colour, band[0], band[1], "dashed"))
    seeds = counted(len(adaptive), "seed"), counted(min(map(len, fixed.values())), "seed")
    about = f"{study.about} The adaptive gates have {seeds[0]}, and each fixed gate {seeds[1]}. {INTERVALS}"
    about += " The band is that of the adaptive gates' accuracy."
    reading = "A fixed gate only rescales what the classifier reads, which training can undo; a small one slows that."
    title = "Fixed gates against adaptive ones (after BSEAN's Fig. 6)"
    return Chart(title, reading, "Fixed gate", "Accuracy or macro-F1", series, about=about)


def bsean_figure_7(study: Study) -> Chart | None:
    if not (compared := study.compared(variants.BSEAN_MODULES)):
        return None
    series, theirs = _row_series(compared, ECES), reported.for_set(reported.ECE, study.data)
    paper = {_label(name, runs): theirs.get(variants.BSEAN_MODULES[name]) for name, runs in compared.items()}
    if paper := {label: value for label, value in paper.items() if value}:
        name = f"Paper, on its {reported.PAPER_SETS[study.data]}"
        series.append(Series(name, list(paper.values()), list(paper), NEUTRAL, marker="diamond"))
    reading = "Further left is better; the paper does not calibrate, so its claim is about the figures before that."
    title, about = "Calibration error by variant (after BSEAN's Fig. 7)", f"{study.about} {INTERVALS}"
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
        each for each in study.results["claims"] if each.get("figure") == "accuracy" and each["finding"] != "not tested"
    ]
    if not claims:
        return None
    bases = list(dict.fromkeys(each["basis"] for each in claims))
    names = [
        f"{each['claim']} ({each['basis'].partition(', ')[0]})" if len(bases) > 1 else each["claim"] for each in claims
    ]
    gains, margins, least = (
        100 * np.array([each[key] for each in claims]) for key in ("effect", "margin", "detectable")
    )
    low, high = (gains - margins).tolist(), (gains + margins).tolist()
    series = [
        Series("Measured, with its 95% interval", gains.tolist(), names, ACCENTS[0], low, high, marker="circle"),
        Series("Smallest gain that would have shown", least.tolist(), names, NEUTRAL, marker="diamond"),
    ]
    reading = (
        "A claim holds where its whole interval lies right of zero; a gain past the grey mark is unlikely to be missed."
    )
    folded = "Folds cross-validate the whole set, and seeds" if "folds" in " ".join(bases) else "Seeds"
    about = f"{study.title}: {'; '.join(bases)}. {folded} are on the test split."
    return Chart("The papers' claims", reading, "Gain in accuracy (points)", "", series, "rows", mark=0, about=about)


def _variants(title: str, names: Mapping[str, str], study: Study) -> Chart | None:
    if not (compared := study.compared(names)):
        return None
    series, about = _row_series(compared, SCORES), f"{study.about} {INTERVALS}"
    about += " The dotted line is the whole model's accuracy."
    reading = (
        "A variant far left of the dotted line has lost something; a gap that is small beside its interval may be luck."
    )
    return Chart(title, reading, "Accuracy or macro-F1", "", series, "rows", mark=series[0].x[0], about=about)


def _row_series(compared: Mapping[str, Runs], figures: Mapping[str, Measure]) -> list[Series]:
    series, labels = [], [_label(*each) for each in compared.items()]
    for (name, figure), colour, marker in zip(figures.items(), ACCENTS, MARKERS, strict=True):
        values, low, high = _estimates(compared.values(), figure)
        series.append(Series(name, values, labels, colour, low, high, marker=marker))
    return series


def _estimates(rows: Iterable[Runs], figure: Measure) -> Any:
    """Each row's value, then each one's low end, then each one's high end."""
    estimates = [mean_of(runs, figure) for runs in rows]
    return np.clip([[each.value, each.low, each.high] for each in estimates], 0, 1).T.tolist()


def _label(name: str, runs: Runs) -> str:
    return f"{name} ({counted(len(runs), 'seed')})"
