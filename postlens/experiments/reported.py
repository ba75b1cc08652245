"""The results that the papers report, for display beside ours. Their data and splits differ from ours."""

from collections.abc import Mapping
from typing import TypeVar

from postlens.evaluation.wording import short

Value = TypeVar("Value")

PAPER_SETS = {"MediaEval 2016": "Twitter", "Weibo": "Weibo", "Weibo (MFAN)": "Weibo"}

# BSEAN's Table 1, and the row of ours that stands for each of its methods.
METHODS = {
    "Visual-Only": "bsean-image-only",
    "Text-Only": "bsean-text-only",
    "CLIP": "clip-style",
    "EANN": "eann-style",
    "MVAE": "mvae",
    "MCNN": None,
    "ENRoBERTa": None,
    "MCAN": "mcan",
    "BSEAN": "bsean",
}
# Accuracy and macro-F1; then precision, recall and F1 of fake news, and of true news.
TABLE_1 = {
    "Weibo": {
        "Visual-Only": (0.528, 0.528, 0.540, 0.520, 0.530, 0.515, 0.538, 0.526),
        "Text-Only": (0.661, 0.658, 0.685, 0.610, 0.645, 0.630, 0.715, 0.670),
        "CLIP": (0.771, 0.771, 0.769, 0.778, 0.773, 0.773, 0.764, 0.768),
        "EANN": (0.782, 0.780, 0.827, 0.697, 0.756, 0.752, 0.863, 0.804),
        "MVAE": (0.824, 0.823, 0.854, 0.769, 0.809, 0.802, 0.875, 0.837),
        "MCNN": (0.846, 0.845, 0.809, 0.857, 0.832, 0.879, 0.837, 0.858),
        "ENRoBERTa": (0.812, 0.799, 0.851, 0.784, 0.816, 0.744, 0.826, 0.782),
        "MCAN": (0.899, 0.899, 0.913, 0.889, 0.901, 0.884, 0.909, 0.897),
        "BSEAN": (0.901, 0.905, 0.925, 0.870, 0.897, 0.890, 0.935, 0.912),
    },
    "Twitter": {
        "Visual-Only": (0.534, 0.534, 0.550, 0.480, 0.513, 0.520, 0.595, 0.555),
        "Text-Only": (0.592, 0.591, 0.610, 0.530, 0.567, 0.575, 0.660, 0.615),
        "CLIP": (0.788, 0.785, 0.770, 0.760, 0.765, 0.790, 0.820, 0.805),
        "EANN": (0.648, 0.639, 0.810, 0.498, 0.617, 0.584, 0.759, 0.660),
        "MVAE": (0.745, 0.744, 0.801, 0.719, 0.758, 0.689, 0.777, 0.730),
        "MCNN": (0.784, 0.784, 0.778, 0.781, 0.779, 0.790, 0.787, 0.788),
        "ENRoBERTa": (0.853, 0.849, 0.821, 0.943, 0.877, 0.913, 0.745, 0.820),
        "MCAN": (0.809, 0.809, 0.889, 0.765, 0.822, 0.732, 0.871, 0.795),
        "BSEAN": (0.883, 0.876, 0.905, 0.845, 0.874, 0.911, 0.846, 0.877),
    },
}
# BSEAN, Sec. 4.7.
ECE = {"Weibo": {"bsean": 0.034, "bsean-without-sdc": 0.076}, "Twitter": {"bsean": 0.042, "bsean-without-sdc": 0.085}}
# MFFFND-Co, Sec. 4.4. Its abstract gives the two scores the other way round.
F1 = {"Weibo": {"mfffnd": ".90"}, "Twitter": {"mfffnd": ".94"}}
# MFFFND-Co, Sec. 4.5: the change in accuracy, in points.
CHANGES = {
    "Weibo": {"mfffnd-without-text": "-4.6", "mfffnd-without-ca": "-2.8 or worse"},
    "Twitter": {"mfffnd-without-text": "-7.5", "mfffnd-without-ca": "-2.8 or worse"},
}


def for_set(values: Mapping[str, Mapping[str, Value]], data: str) -> Mapping[str, Value]:
    """The entry for the papers' counterpart of our data set `data`; empty if there is none."""
    return values.get(PAPER_SETS.get(data, ""), {})


def reported(data: str, row: str) -> str:
    for method, values in for_set(TABLE_1, data).items():
        if METHODS[method] == row:
            return f"accuracy {short(values[0])}"
    return f"F1 {f1}" if (f1 := for_set(F1, data).get(row)) else ""
