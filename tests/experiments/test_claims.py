import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from postlens.evaluation.comparison import measure, paired_difference
from postlens.experiments.claims import judge_claims

FAKE = np.arange(400) % 2 == 1


def run(wrong, confidence=2.0, gate_slope=0.0):
    """Wrong on the posts at these places."""
    logit = np.where(FAKE ^ np.isin(np.arange(400), wrong), confidence, -confidence)
    deviation = np.linspace(0, 1, 400)
    gates = dict.fromkeys(["gate_text", "gate_image"], 0.5 + gate_slope * deviation)
    columns = {"label": np.where(FAKE, "fake", "real"), "photo_group": range(400), "deviation": deviation}
    return pd.DataFrame({"logit": logit, "p_fake": expit(logit), **columns, **gates})


def findings(runs):
    return {claim.claim: claim.finding for claim in judge_claims(runs)}


def test_pairing_sees_a_small_steady_gain():
    value, (low, high) = paired_difference([run(range(100))], [run(range(110))], measure("accuracy"))
    assert value == pytest.approx(10 / 400)
    assert 0 < low < high < 0.045  # Unpaired, the interval would be .06 either way.


@pytest.mark.parametrize(
    ("wrong_without", "words"), [(110, "2.5 points higher (from 1."), (90, "2.5 points lower (from 4.")]
)
def test_the_evidence_says_which_way_accuracy_went(wrong_without, words):
    claim = next(judge_claims({"bsean": [run(range(100))], "bsean-without-bmmn": [run(range(wrong_without))]}))
    assert claim.evidence.startswith(f"With BMMN, accuracy is {words}")


def test_a_module_is_judged_by_its_interval_over_photos_and_seeds():
    judged = findings(
        {
            "bsean": [run(range(100))],
            "bsean-without-bmmn": [run(range(140))],
            "bsean-without-sie": [run(range(60))],
            "bsean-without-dal": [run(range(60)), run(range(180))],
        }
    )
    assert [judged[f"{module} helps"] for module in ("BMMN", "SIE", "DAL")] == ["held", "failed", "within noise"]


@pytest.mark.parametrize(("confidence", "finding"), [(np.log(3), "held"), (6, "failed")])
def test_halving_ece_is_judged_before_calibration(confidence, finding):
    runs = {"bsean": [run(range(100), confidence)], "bsean-without-sdc": [run(range(100), 9)]}
    assert findings(runs)["SDC halves ECE"] == finding


@pytest.mark.parametrize(
    ("slopes", "finding"),
    [([-0.2], "held"), ([0.2], "failed"), ([-0.2, 0.2], "within noise"), ([-0.001, 0.002], "not tested")],
)
def test_gates_must_move_visibly_to_be_judged(slopes, finding):
    assert (
        findings({"bsean": [run([], gate_slope=slope) for slope in slopes]})["The gates fall as deviation rises"]
        == finding
    )
