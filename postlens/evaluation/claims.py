"""The papers' claims, each judged on the runs at hand: held, failed, or within noise."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from postlens.evaluation.comparison import Difference, measure, paired_difference

MODULES = {
    "BMMN helps": ("bsean", "bsean-without-bmmn"),
    "SIE helps": ("bsean", "bsean-without-sie"),
    "SDC helps": ("bsean", "bsean-without-sdc"),
    "DAL helps": ("bsean", "bsean-without-dal"),
    "Co-attention beats concatenation": ("mfffnd", "mfffnd-without-ca"),
    "The frequency branch helps": ("mfffnd", "mfffnd-without-frequency"),
    "Semantic consistency helps": ("mfffnd", "mfffnd-without-semantic"),
}
LEAST_GATE_MOVEMENT = 0.01

Runs = Mapping[str, Sequence[pd.DataFrame]]
"""Each row's test predictions, one table a seed."""


class Claim(NamedTuple):
    claim: str
    finding: str
    evidence: str
    seeds: int


def judge_claims(runs: Runs) -> Iterator[Claim]:
    for claim, (whole, ablated) in MODULES.items():
        if whole in runs and ablated in runs:
            gain = paired_difference(runs[whole], runs[ablated], measure("accuracy"))
            yield Claim(
                claim, *_judged("Accuracy with it less without", gain), min(len(runs[whole]), len(runs[ablated]))
            )
    if "bsean" in runs and "bsean-without-sdc" in runs:
        whole_runs, ablated_runs = runs["bsean"], runs["bsean-without-sdc"]
        margin = paired_difference(ablated_runs, whole_runs, measure("raw_ece", scale=0.5), measure("raw_ece"))
        judged = _judged("Half the raw ECE without it, less the raw ECE with it", margin)
        yield Claim("SDC halves ECE", *judged, min(len(whole_runs), len(ablated_runs)))
    if "bsean" in runs:
        yield _gate_claim(runs["bsean"])


def _judged(what: str, difference: Difference) -> tuple[str, str]:
    low, high = difference.interval or (-np.inf, np.inf)
    finding = "held" if low > 0 else "failed" if high < 0 else "within noise"
    return finding, f"{what}: {difference.value:+.3f} ({low:+.3f} to {high:+.3f})"


def _gate_claim(runs: Sequence[pd.DataFrame]) -> Claim:
    ordered = [run.sort_values("deviation") for run in runs]
    changes = np.array(
        [run[gate].iloc[-1] - run[gate].iloc[0] for run in ordered for gate in ("gate_text", "gate_image")]
    )
    falls = changes < -LEAST_GATE_MOVEMENT
    finding = "held" if falls.all() else "within noise" if falls.any() else "failed"
    evidence = (
        f"From the least to the most deviant post, the gates move by {changes.min():+.4f} to {changes.max():+.4f}"
    )
    return Claim("The gates fall as deviation rises", finding, evidence, len(runs))
