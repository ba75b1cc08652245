"""The papers' claims, each judged on the runs at hand: held, failed, within noise, or not tested.

All are judged on uncalibrated outputs, as the papers make them.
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
    part: str  # as it follows "With"
    whole: str  # the row that has it
    other: str  # and the row that does not
    figure: Literal["accuracy", "raw_ece"] = "accuracy"


COMPARISONS = {
    "BMMN helps": Comparison("BMMN", "bsean", "bsean-without-bmmn"),
    "SIE helps": Comparison("SIE", "bsean", "bsean-without-sie"),
    "SDC helps": Comparison("SDC", "bsean", "bsean-without-sdc"),
    "DAL helps": Comparison("DAL", "bsean", "bsean-without-dal"),
    # The middle of the paper's best range. The best of our nine would have been chosen on test posts.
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
LEAST_GATE_MOVEMENT = 0.01
# A test that would miss even these has no say. The largest gain that either paper reports is 7.5 points.
LARGEST_EFFECTS = {"accuracy": 0.1, "raw_ece": 0.1, "gate": 0.9, "misses": 0.2}

ByRow = Mapping[str, Runs]


class Claim(NamedTuple):
    claim: str
    finding: str
    evidence: str
    seeds: int  # runs of each row, be they seeds or folds
    basis: str
    figure: str  # what the next three are measured in
    effect: float  # above zero in the claim's favour
    margin: float | None  # half its 95% interval
    detectable: float | None
    auc: tuple[float, float] | None = None  # the gain in that, which no threshold's luck touches, and its margin


def comparisons(extended: Mapping[str, str]) -> dict[str, Comparison]:
    """The papers', and one of each of a user's rows with the row that it has `extended`."""
    own = {f"{row} beats {base}": Comparison(f"{row} in place of {base}", row, base) for row, base in extended.items()}
    return own | COMPARISONS


def compared_rows(rows: Collection[str], extended: Mapping[str, str]) -> set[str]:
    """Those that a claim compares with another of them."""
    pairs = ({each.whole, each.other} for each in comparisons(extended).values())
    return {row for pair in pairs if pair <= set(rows) for row in pair}


def judge_claims(seeds: ByRow, folds: Sequence[ByRow], extended: Mapping[str, str]) -> Iterator[Claim]:
    """On the first of the cross-validations that has both rows, if any, and on the test split."""
    for claim, comparison in comparisons(extended).items():
        pair = comparison.whole, comparison.other
        if folded := next((each for each in folds if each.keys() >= set(pair)), None):
            # Training's luck outweighs the posts', so each seed on the test split is worth another fold.
            paired = min(len(seeds.get(row, [])) for row in pair)
            whole, other = ([*folded[row], *seeds.get(row, [])[:paired]] for row in pair)
            posts = sum(map(len, folded[comparison.whole]))
            basis = f"{len(whole) - paired} folds and {counted(paired, 'seed')}, {posts:,} posts"
            yield _comparison_claim(claim, comparison, whole, other, over_folds, basis)
        elif seeds.keys() >= set(pair):
            whole, other = (list(seeds[row]) for row in pair)
            basis = f"{counted(min(len(whole), len(other)), 'seed')}, {len(whole[0]):,} test posts"
            yield _comparison_claim(claim, comparison, whole, other, over_seeds, basis)
    if gated := [run for each in (seeds, *folds) for run in each.get("bsean", []) if GATES[0] in run]:
        yield _gate_claim(gated)
    if "bsean" in seeds:
        yield _misses_claim(seeds["bsean"])


def _comparison_claim(
    claim: str, comparison: Comparison, whole: Runs, other: Runs, estimate: Callable[..., Estimate], basis: str
) -> Claim:
    figure, runs = comparison.figure, min(len(whole), len(other))
    if figure == "accuracy":
        effect = estimate((whole, measure(figure)), (other, measure(figure, scale=-1)))
        ends = " to ".join(map(_points, (effect.low, effect.high)))
        evidence = f"With {comparison.part}, accuracy is {_points(effect.value, 'points ')} (from {ends})"
    else:
        effect = estimate((other, measure("ece", scale=0.5)), (whole, measure("ece", scale=-1)))
        with_it, without = (short(estimate((each, measure("ece"))).value) for each in (whole, other))
        evidence = f"Before calibration, ECE is {with_it} with {comparison.part} and {without} without it"
    if len(whole) + len(other) == 2:  # One run on each side cannot tell a part's worth from the luck of training.
        return Claim(claim, "not tested", evidence, runs, basis, figure, round(effect.value, 6), None, None)
    ranking = estimate((whole, measure("auc")), (other, measure("auc", scale=-1)))
    auc = (round(ranking.value, 6), round(ranking.margin, 6)) if figure == "accuracy" and ranking.margin < 1 else None
    return Claim(claim, _finding(effect, figure), evidence, runs, basis, figure, *_stored(effect), auc)


def _misses_claim(runs: Runs) -> Claim:
    """Of BSEAN's confusion matrix on the test split (Sec. 4.8)."""
    (_, false_alarms), (misses, _) = np.mean([confusion(run) for run in runs], axis=0)
    excess = over_seeds((runs, measure("misses")))
    evidence = (
        f"On average, BSEAN misses {misses:.0f} fake posts and calls {false_alarms:.0f} real posts fake. "
        f"The difference is {excess.value:+.1%} of all posts (from {excess.low:+.1%} to {excess.high:+.1%})"
    )
    basis = f"{counted(len(runs), 'seed')}, {len(runs[0]):,} test posts"
    if (note := one_answer_note(runs)) or len(runs) == 1:  # Such a run's errors are all of one kind.
        evidence, effect = f"{evidence}.{note}".removesuffix("."), round(excess.value, 6)
        return Claim(MISSES_CLAIM, "not tested", evidence, len(runs), basis, "misses", effect, None, None)
    return Claim(MISSES_CLAIM, _finding(excess, "misses"), evidence, len(runs), basis, "misses", *_stored(excess))


def _gate_claim(runs: Runs) -> Claim:
    """The claim is as strong as the gate that falls least. They start flat, and a short training leaves them so."""
    changes = np.array([[_change(run, gate) for gate in GATES] for run in runs])
    text, image = (f"{each.min():+.2f} to {each.max():+.2f}" for each in changes.T)
    evidence = f"From low to high deviation, the text gate moves by {text} and the image gate by {image}"
    if np.abs(changes).max() < LEAST_GATE_MOVEMENT:
        evidence = f"The gates start flat, and training moved them by at most {np.abs(changes).max():.4f}"
    basis = counted(len(runs), "run")
    if len(runs) == 1 or np.abs(changes).max() < LEAST_GATE_MOVEMENT:
        least = round(-float(changes.mean(axis=0).max()), 6)
        return Claim(GATE_CLAIM, "not tested", evidence, len(runs), basis, "gate", least, None, None)
    fall = min((mean_of_samples(-each) for each in changes.T), key=lambda each: (each.high >= 0, each.low))
    return Claim(GATE_CLAIM, _finding(fall, "gate"), evidence, len(runs), basis, "gate", *_stored(fall))


def _change(run: pd.DataFrame, gate: str) -> float:
    """From the 5th to the 95th percentile of deviation."""
    ordered = run.sort_values("deviation")
    low, high = np.interp(ordered.deviation.quantile([0.05, 0.95]), ordered.deviation, ordered[gate])
    return high - low


def _finding(in_favour: Estimate, figure: str) -> str:
    if in_favour.low > 0 or in_favour.high < 0:
        return "held" if in_favour.low > 0 else "failed"
    return "within noise" if in_favour.detectable < LARGEST_EFFECTS[figure] else "not tested"


def _stored(effect: Estimate) -> tuple[float, float, float]:
    return round(effect.value, 6), round(effect.margin, 6), round(effect.detectable, 6)


def _points(difference: float, unit: str = "") -> str:
    return f"{100 * min(abs(difference), 1):.1f} {unit}{'lower' if difference < 0 else 'higher'}"
