import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from postlens.evaluation import metrics
from postlens.evaluation.comparison import measure, over_folds, over_seeds, paired_difference
from postlens.experiments.claims import GATE_CLAIM, MISSES_CLAIM, judge_claims

FAKE = np.arange(400) % 2 == 1


def run(wrong, confidence=2.0, slopes=(0, 0), fold=0):
    """Wrong on the posts at these places."""
    logit = np.where(FAKE ^ np.isin(np.arange(400), wrong), confidence, -confidence)
    deviation, ids = np.linspace(0, 1, 400), np.arange(400) + 400 * fold
    gates = {name: 0.5 + slope * deviation for name, slope in zip(["gate_text", "gate_image"], slopes, strict=True)}
    columns = {"id": ids, "label": np.where(FAKE, "fake", "real"), "photo_group": ids, "deviation": deviation}
    return pd.DataFrame({"logit": logit, "p_fake": expit(logit), **columns, **gates})


def judged(seeds, folds=None):
    return {claim.claim: claim for claim in judge_claims(seeds, [folds] if folds else [], {})}


def test_pairing_sees_a_small_steady_gain():
    gain = paired_difference([run(range(100))], [run(range(110))], "accuracy")
    assert gain.value == pytest.approx(10 / 400)
    assert 0 < gain.low < gain.high < 0.045  # Unpaired, the interval would be .06 either way.


@pytest.mark.parametrize(
    ("wrong_without", "words"), [(110, "2.5 points higher (from 0.9 higher"), (90, "2.5 points lower (from 4.")]
)
def test_the_evidence_says_which_way_accuracy_went(wrong_without, words):
    claim = judged({"bsean": [run(range(100))], "bsean-without-bmmn": [run(range(wrong_without))]})["BMMN helps"]
    assert claim.evidence.startswith(f"With BMMN, accuracy is {words}")


def test_a_module_is_judged_by_its_interval_over_photos_and_seeds():
    claims = judged(
        {
            "bsean": [run(range(100))] * 2,
            "bsean-without-bmmn": [run(range(140))] * 2,
            "bsean-without-sie": [run(range(60))] * 2,
            "bsean-without-dal": [run(range(99)), run(range(106))],
            "mcan": [run(range(60)), run(range(220))],
        }
    )
    assert [claims[f"{each} helps"].finding for each in ("BMMN", "SIE", "DAL")] == ["held", "failed", "within noise"]
    assert claims["BSEAN beats MCAN"].finding == "not tested"  # Its seeds differ too much for any effect to show.


def test_one_run_on_each_side_tests_nothing():
    claim = judged({"bsean": [run(range(10))], "bsean-without-sie": [run(range(200))]})["SIE helps"]
    assert (claim.finding, claim.detectable) == ("not tested", None)


def test_folds_show_a_gain_that_is_too_small_for_the_test_split():
    def rows(folds):
        whole, ablated = ([run(wrong, fold=fold) for fold in folds] for wrong in (range(40), range(10, 57)))
        return {"bsean": whole, "bsean-without-sie": ablated}

    on_test, on_folds = (judged(rows([0, 0, 0]), folds)["SIE helps"] for folds in (None, rows(range(5))))
    assert (on_test.finding, on_folds.finding, on_folds.basis) == (
        "within noise",
        "held",
        "5 folds and 3 seeds, 2,000 posts",
    )
    # The test posts stand in four of the eight runs, and count as no more than they are.
    assert on_folds.detectable == pytest.approx(on_test.detectable * (4**2 + 4) ** 0.5 / 8, rel=0.1)


@pytest.mark.parametrize("luck_of_training", [0, 0.03])
@pytest.mark.parametrize(("estimate", "runs"), [(over_folds, 5), (over_seeds, 3)])
@pytest.mark.slow
def test_a_false_claim_seldom_holds_and_the_smallest_detectable_effect_mostly_does(
    estimate, runs, luck_of_training, monkeypatch
):
    monkeypatch.setattr(metrics, "RESAMPLES", 100)
    random, base = np.random.default_rng(0), [run([], fold=fold * (estimate is over_folds)) for fold in range(runs)]

    def side(errors):
        chances = random.normal(errors, luck_of_training, runs)
        return [
            each.assign(p_fake=1.0 * (FAKE ^ (random.random(400) < p))) for each, p in zip(base, chances, strict=True)
        ]

    def trials(gain):
        terms = [(0.15, measure("accuracy")), (0.15 + gain, measure("accuracy", scale=-1))]
        return [estimate(*((side(errors), of) for errors, of in terms)) for _ in range(60)]

    without_effect = trials(0)
    assert np.mean([abs(each.value) > each.margin for each in without_effect]) <= 0.07
    smallest = np.mean([each.detectable for each in without_effect])
    assert np.mean([each.low > 0 for each in trials(smallest)]) >= 0.7
    assert np.mean([each.low > 0 for each in trials(smallest / 2)]) < 0.5


@pytest.mark.parametrize(("confidence", "finding"), [(np.log(3), "held"), (6, "failed")])
def test_halving_ece_is_judged_before_calibration(confidence, finding):
    runs = {"bsean": [run(range(100), confidence)] * 2, "bsean-without-sdc": [run(range(100), 9)] * 2}
    assert judged(runs)["SDC halves ECE"].finding == finding


@pytest.mark.parametrize(
    ("text", "image", "finding"),
    [
        ([-0.2, -0.22, -0.25], [-0.3, -0.3, -0.35], "held"),
        ([0.2, 0.22, 0.25], [-0.4, 0.4, 0], "failed"),
        ([-0.2, -0.22, -0.25], [-0.1, 0.1, 0], "within noise"),
        ([-0.001, -0.001], [-0.002, -0.002], "not tested"),
        ([-0.3], [-0.3], "not tested"),
    ],
)
def test_both_gates_must_fall_visibly_and_in_run_after_run(text, image, finding):
    runs = [run([], slopes=slopes) for slopes in zip(text, image, strict=True)]
    assert judged({"bsean": runs})[GATE_CLAIM].finding == finding


@pytest.mark.parametrize(
    ("wrong", "finding", "counts"),
    [
        (range(1, 120, 2), "held", "misses 60 fake posts and calls 0 real"),
        (range(0, 120, 2), "failed", "misses 0 fake posts and calls 60 real"),
        (range(60), "within noise", "misses 30 fake posts and calls 30 real"),
    ],
)
def test_misses_are_weighed_against_false_alarms(wrong, finding, counts):
    claim = judged({"bsean": [run(wrong)] * 2})[MISSES_CLAIM]
    assert claim.finding == finding
    assert counts in claim.evidence


def test_a_run_that_calls_every_post_fake_leaves_the_misses_untested():
    claim = judged({"bsean": [run(range(0, 400, 2)), run(range(0, 380, 2))]})[MISSES_CLAIM]
    assert claim.finding == "not tested"
    assert claim.evidence.endswith("Every post got the same answer in 1 of 2 runs")
