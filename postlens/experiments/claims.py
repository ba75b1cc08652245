"""The papers' claims, each judged on the runs at hand: held, failed, within noise, or not tested."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from postlens.evaluation.comparison import Difference, measure, paired_difference
from postlens.evaluation.wording import short


class Module(NamedTuple):
    name: str  # as it follows "With"
    whole: str  # the row that has it
    ablated: str  # and the row that does not


MODULES = {
    "BMMN helps": Module("BMMN", "bsean", "bsean-without-bmmn"),
    "SIE helps": Module("SIE", "bsean", "bsean-without-sie"),
    "SDC helps": Module("SDC", "bsean", "bsean-without-sdc"),
    "DAL helps": Module("DAL", "bsean", "bsean-without-dal"),
    "Co-attention beats concatenation": Module("co-attention", "mfffnd", "mfffnd-without-ca"),
    "The frequency branch helps": Module("the frequency branch", "mfffnd", "mfffnd-without-frequency"),
    "Semantic consistency helps": Module("semantic consistency", "mfffnd", "mfffnd-without-semantic"),
}
LEAST_GATE_MOVEMENT = 0.01

Seeds = Sequence[pd.DataFrame]
"""A row's test predictions, one table a seed."""
Runs = Mapping[str, Seeds]


class Claim(NamedTuple):
    claim: str
    finding: str
    evidence: str
    seeds: int


def judge_claims(runs: Runs) -> Iterator[Claim]:
    for claim, module in MODULES.items():
        if module.whole in runs and module.ablated in runs:
            yield _module_claim(claim, module.name, runs[module.whole], runs[module.ablated])
    if "bsean" in runs and "bsean-without-sdc" in runs:
        yield _calibration_claim(runs["bsean"], runs["bsean-without-sdc"])
    if "bsean" in runs:
        yield _gate_claim(runs["bsean"])


def _module_claim(claim: str, module: str, whole: Seeds, ablated: Seeds) -> Claim:
    gain = paired_difference(whole, ablated, measure("accuracy"))

    def points(difference: float, unit: str = "") -> str:
        return f"{100 * abs(difference):.1f} {unit}{'lower' if difference < 0 else 'higher'}"

    evidence = f"With {module}, accuracy is {points(gain.value, 'points ')}"
    if gain.interval:
        evidence += f" (from {' to '.join(map(points, gain.interval))})"
    return Claim(claim, _finding(gain), evidence, min(len(whole), len(ablated)))


def _calibration_claim(whole: Seeds, ablated: Seeds) -> Claim:
    margin = paired_difference(ablated, whole, measure("raw_ece", scale=0.5), measure("raw_ece"))
    with_it, without = (
        float(np.mean([measure("raw_ece")(run)(np.ones(len(run))) for run in seeds])) for seeds in (whole, ablated)
    )
    evidence = f"Before calibration, ECE is {short(with_it)} with SDC and {short(without)} without it"
    return Claim("SDC halves ECE", _finding(margin), evidence, min(len(whole), len(ablated)))


def _finding(in_favour: Difference) -> str:
    low, high = in_favour.interval or (-np.inf, np.inf)
    if low > 0:
        return "held"
    return "failed" if high < 0 else "within noise"


def _gate_claim(runs: Seeds) -> Claim:
    """The gates start flat. Where they stay so, training may have been too short to move them either way."""
    ordered = [run.sort_values("deviation") for run in runs]
    changes = np.array(
        [run[gate].iloc[-1] - run[gate].iloc[0] for run in ordered for gate in ("gate_text", "gate_image")]
    )
    falls, rises = changes < -LEAST_GATE_MOVEMENT, changes > LEAST_GATE_MOVEMENT
    evidence = f"As deviation rises, the gates move by {changes.min():+.4f} to {changes.max():+.4f}"
    if falls.any():
        finding = "held" if falls.all() else "within noise"
    elif rises.any():
        finding = "failed"
    else:
        finding = "not tested"
        evidence = f"The gates start flat, and training moved them by at most {np.abs(changes).max():.4f}"
    return Claim("The gates fall as deviation rises", finding, evidence, len(runs))
