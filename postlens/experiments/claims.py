"""Test each of the papers' claims on the available runs: held, failed, within noise, or not tested.

All tests use uncalibrated outputs, as the papers do.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from postlens.evaluation.comparison import (
    Estimate,
    Runs,
    mean_of_samples,
    measure,
    one_answer_note,
    over_folds,
    over_seeds,
)
from postlens.evaluation.metrics import confusion
from postlens.evaluation.wording import counted, short


class Comparison(NamedTuple):
    part: str  # the component under test, worded to follow "With" in a sentence
    full: str  # the row that has the component
    other: str  # the row that lacks it
    metric: Literal["accuracy", "raw_ece"] = "accuracy"


COMPARISONS = {
    "BMMN helps": Comparison("BMMN", "bsean", "bsean-without-bmmn"),
    "SIE helps": Comparison("SIE", "bsean", "bsean-without-sie"),
    "SDC helps": Comparison("SDC", "bsean", "bsean-without-sdc"),
    "DAL helps": Comparison("DAL", "bsean", "bsean-without-dal"),
    # 0.7 is the middle of the paper's best range. Picking the best of our nine values would be selection on test posts.
    "Adaptive gates beat a fixed one": Comparison("adaptive gates in place of .7", "bsean", "bsean-gate-0.7"),
    "BSEAN beats MCAN": Comparison("BSEAN in place of MCAN", "bsean", "mcan"),
    "Co-attention beats concatenation": Comparison("co-attention", "mfffnd", "mfffnd-without-ca"),
    "The text helps": Comparison("the text", "mfffnd", "mfffnd-without-text"),
    "The photo's regions help": Comparison("the regions", "mfffnd", "mfffnd-without-space"),
    "The frequency branch helps": Comparison("the frequency branch", "mfffnd", "mfffnd-without-frequency"),
    "Semantic consistency helps": Comparison("semantic consistency", "mfffnd", "mfffnd-without-semantic"),
    "MFFFND-Co beats MCAN": Comparison("MFFFND-Co in place of MCAN", "mfffnd", "mcan"),
    "SDC halves ECE": Comparison("SDC", "bsean", "bsean-without-sdc", "raw_ece"),
}
GATE_CLAIM = "The gates fall as deviation rises"
MISSES_CLAIM = "Misses outnumber false alarms"
GATES = ("gate_text", "gate_image")
MIN_GATE_CHANGE = 0.01
# A test too weak to detect these effects counts as "not tested". Neither paper reports a gain above 7.5 points.
LARGEST_EFFECTS = {"accuracy": 0.1, "raw_ece": 0.1, "gate": 0.9, "misses": 0.2}

ByRow = Mapping[str, Runs]


class Claim(NamedTuple):
    claim: str
    finding: str
    evidence: str
    seeds: int  # the number of runs per row, counting both seeds and folds
    basis: str
    figure: str  # the metric that the next three fields are measured in
    effect: float  # positive if it supports the claim
    margin: float | None  # half its 95% interval
    detectable: float | None  # the minimum detectable effect
    auc: tuple[float, float] | None = None  # the gain in AUC, which is threshold-free, and its margin


def comparisons(extended: Mapping[str, str]) -> dict[str, Comparison]:
    """The papers' comparisons, plus each user row against its base. `extended` maps a user's row to that base."""
    own = {f"{row} beats {base}": Comparison(f"{row} in place of {base}", row, base) for row, base in extended.items()}
    return own | COMPARISONS


def compared_rows(rows: Collection[str], extended: Mapping[str, str]) -> set[str]:
    """The subset of `rows` that some claim compares with another of the `rows`."""
    pairs = ({comparison.full, comparison.other} for comparison in comparisons(extended).values())
    return {row for pair in pairs if pair <= set(rows) for row in pair}


def judge_claims(seeds: ByRow, folds: Sequence[ByRow], extended: Mapping[str, str]) -> Iterator[Claim]:
    """Test each claim on the test-split runs, plus the first cross-validation that has both of its rows, if any."""
    for claim, comparison in comparisons(extended).items():
        pair = comparison.full, comparison.other
        if folded := next((by_row for by_row in folds if by_row.keys() >= set(pair)), None):
            # Training variance outweighs test-sample variance, so each seed on the test split counts as another fold.
            paired = min(len(seeds.get(row, [])) for row in pair)
            full, other = ([*folded[row], *seeds.get(row, [])[:paired]] for row in pair)
            posts = sum(map(len, folded[comparison.full]))
            basis = f"{len(full) - paired} folds and {counted(paired, 'seed')}, {posts:,} posts"
            yield _comparison_claim(claim, comparison, full, other, over_folds, basis)
        elif seeds.keys() >= set(pair):
            full, other = (list(seeds[row]) for row in pair)
            basis = f"{counted(min(len(full), len(other)), 'seed')}, {len(full[0]):,} test posts"
            yield _comparison_claim(claim, comparison, full, other, over_seeds, basis)
    if gated := [run for by_row in (seeds, *folds) for run in by_row.get("bsean", []) if GATES[0] in run]:
        yield _gate_claim(gated)
    if "bsean" in seeds:
        yield _misses_claim(seeds["bsean"])


def _comparison_claim(
    claim: str, comparison: Comparison, full: Runs, other: Runs, estimate: Callable[..., Estimate], basis: str
) -> Claim:
    metric, runs = comparison.metric, min(len(full), len(other))
    if metric == "accuracy":
        effect = estimate((full, measure(metric)), (other, measure(metric, scale=-1)))
        ends = " to ".join(map(_points, (effect.low, effect.high)))
        evidence = f"With {comparison.part}, accuracy is {_points(effect.value, 'points ')} (from {ends})"
    else:
        effect = estimate((other, measure("ece", scale=0.5)), (full, measure("ece", scale=-1)))
        with_it, without = (short(estimate((side, measure("ece"))).value) for side in (full, other))
        evidence = f"Before calibration, ECE is {with_it} with {comparison.part} and {without} without it"
    if len(full) + len(other) == 2:  # One run per side cannot separate the effect from training variance.
        return Claim(claim, "not tested", evidence, runs, basis, metric, round(effect.value, 6), None, None)
    auc_gain = estimate((full, measure("auc")), (other, measure("auc", scale=-1)))
    auc = (
        (round(auc_gain.value, 6), round(auc_gain.margin, 6)) if metric == "accuracy" and auc_gain.margin < 1 else None
    )
    return Claim(claim, _finding(effect, metric), evidence, runs, basis, metric, *_rounded(effect), auc)


def _misses_claim(runs: Runs) -> Claim:
    """Test whether BSEAN has more false negatives than false positives on the test split (BSEAN, Sec. 4.8)."""
    (_, false_alarms), (misses, _) = np.mean([confusion(run) for run in runs], axis=0)
    excess = over_seeds((runs, measure("misses")))
    evidence = (
        f"On average, BSEAN misses {misses:.0f} fake posts and calls {false_alarms:.0f} real posts fake. "
        f"The difference is {excess.value:+.1%} of all posts (from {excess.low:+.1%} to {excess.high:+.1%})"
    )
    basis = f"{counted(len(runs), 'seed')}, {len(runs[0]):,} test posts"
    if (note := one_answer_note(runs)) or len(runs) == 1:  # A constant predictor makes only one kind of error.
        evidence, effect = f"{evidence}.{note}".removesuffix("."), round(excess.value, 6)
        return Claim(MISSES_CLAIM, "not tested", evidence, len(runs), basis, "misses", effect, None, None)
    return Claim(MISSES_CLAIM, _finding(excess, "misses"), evidence, len(runs), basis, "misses", *_rounded(excess))


def _gate_claim(runs: Runs) -> Claim:
    """Test whether both gates fall as deviation rises, by the weaker gate. Short training leaves the gates flat."""
    changes = np.array([[_gate_change(run, gate) for gate in GATES] for run in runs])
    text, image = (f"{column.min():+.2f} to {column.max():+.2f}" for column in changes.T)
    evidence = f"Depending on the run, the change from low to high deviation is {text} in the text gate"
    evidence += f" and {image} in the image gate"
    if np.abs(changes).max() < MIN_GATE_CHANGE:
        evidence = f"The gates start flat, and training moved them by at most {np.abs(changes).max():.4f}"
    basis = counted(len(runs), "run")
    if len(runs) == 1 or np.abs(changes).max() < MIN_GATE_CHANGE:
        smallest_fall = round(-float(changes.mean(axis=0).max()), 6)
        return Claim(GATE_CLAIM, "not tested", evidence, len(runs), basis, "gate", smallest_fall, None, None)
    fall = min((mean_of_samples(-column) for column in changes.T), key=lambda drop: (drop.high >= 0, drop.low))
    return Claim(GATE_CLAIM, _finding(fall, "gate"), evidence, len(runs), basis, "gate", *_rounded(fall))


def _gate_change(run: pd.DataFrame, gate: str) -> float:
    """The change in `gate` from the 5th to the 95th percentile of deviation."""
    ordered = run.sort_values("deviation")
    low, high = np.interp(ordered.deviation.quantile([0.05, 0.95]), ordered.deviation, ordered[gate])
    return high - low


def _finding(in_favour: Estimate, metric: str) -> str:
    if in_favour.low > 0 or in_favour.high < 0:
        return "held" if in_favour.low > 0 else "failed"
    return "within noise" if in_favour.detectable < LARGEST_EFFECTS[metric] else "not tested"


def _rounded(effect: Estimate) -> tuple[float, float, float]:
    return round(effect.value, 6), round(effect.margin, 6), round(effect.detectable, 6)


def _points(difference: float, unit: str = "") -> str:
    return f"{100 * min(abs(difference), 1):.1f} {unit}{'lower' if difference < 0 else 'higher'}"
