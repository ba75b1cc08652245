import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest

from postlens.evaluation.calibration import calibrate
from postlens.evaluation.metrics import (
    accuracy,
    auc,
    ece,
    figures,
    macro_f1,
    per_class,
    photo_interval,
    resampled_auc,
    resampled_macro_f1,
    summarise,
)


def test_ece_matches_a_case_worked_by_hand():
    # Confidence .95: one of two right, a gap of .45. Confidence .65: three of three right, a gap of .35.
    fake, p_fake = np.array([True, True, True, False, False]), np.array([0.95, 0.05, 0.65, 0.35, 0.35])
    assert ece(fake, p_fake, np.ones(5)) == pytest.approx(2 / 5 * 0.45 + 3 / 5 * 0.35)


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0.1, 0.4, 0.5, 0.9]), st.integers(0, 3)), min_size=1))
def test_the_auc_of_a_resample_is_scikit_learns(posts):
    columns = [np.array(column) for column in zip(*posts, strict=True)]
    assert resampled_auc(*columns) == pytest.approx(auc(*columns), nan_ok=True)


@given(st.lists(st.tuples(st.booleans(), st.floats(0, 1), st.integers(0, 3), st.integers(0, 3))))
@pytest.mark.slow
def test_many_resamples_at_once_give_each_ones_own_figure(posts):
    both_labels = [(True, 0.3, 1, 2), (False, 0.4, 2, 1)]
    fake, p_fake, *draws = (np.array(column) for column in zip(*posts, *both_labels, strict=True))
    for at_once, alone in (accuracy, accuracy), (ece, ece), (resampled_auc, auc), (resampled_macro_f1, macro_f1):
        assert at_once(fake, p_fake, np.array(draws)) == pytest.approx([alone(fake, p_fake, each) for each in draws])


def test_a_much_shared_photo_counts_once_per_photo():
    scored = pd.DataFrame(
        [("fake", 0.9, "fake", "viral")] * 8 + [("real", 0.55, "unsure", "rare"), ("real", 0.1, "real", "other")],
        columns=["label", "p_fake", "verdict", "photo_group"],
    ).assign(event="storm", logit=0.0)
    summary = summarise(scored)
    assert summary["per_event"] == {
        "storm": {"posts": 10, "accuracy": 0.9, "verdicts": {"real": 0.1, "unsure": 0.1, "fake": 0.8}}
    }
    assert (summary["accuracy"], summary["per_photo"]["accuracy"]) == pytest.approx((9 / 10, 2 / 3))
    assert summary["confusion"] == [[1, 1], [0, 8]]
    assert summary["per_class"]["fake"] == pytest.approx({"precision": 8 / 9, "recall": 1, "f1": 16 / 17})
    assert (summary["answered"], summary["accuracy_when_answered"]) == (0.9, 1)


def test_posts_of_one_label_have_no_auc():
    scored = pd.DataFrame(
        {"label": "real", "p_fake": [0.2, 0.7], "verdict": "unsure", "event": "", "photo_group": ["a", "b"]}
    ).assign(logit=0.0)
    assert (summarise(scored)["auc"], summarise(scored)["accuracy"]) == (None, 0.5)


def posts_scored(fakes, reals):
    p_fake = [*fakes, *reals]
    labels = ["fake"] * len(fakes) + ["real"] * len(reals)
    return pd.DataFrame({"label": labels, "p_fake": p_fake, "photo_group": range(len(p_fake))})


@pytest.mark.parametrize(
    ("fakes", "reals", "expected"),
    [
        ([], [0.2, 0.3], [None, None, None]),
        ([], [0.2, 0.7], [None, None, None]),
        ([0.2], [0.3], [None, 0, 0]),
        ([0.2], [0.7], [0, 0, 0]),
    ],
)
def test_precision_recall_and_f1_are_missing_and_not_zero_where_nothing_was_measured(fakes, reals, expected):
    assert list(per_class(posts_scored(fakes, reals))["fake"].values()) == expected


@pytest.mark.parametrize(("fakes", "reals", "reposts"), [(1, 2, 1), (1, 2, 40), (60, 90, 1)])
@pytest.mark.parametrize("right", [True, False])
def test_posts_that_are_all_right_or_all_wrong_get_wilsons_interval_over_their_photos(fakes, reals, reposts, right):
    scored = pd.concat([posts_scored([float(right)] * fakes, [float(not right)] * reals)] * reposts)
    intervals = figures(scored, np.ones(len(scored)))["intervals"]
    for name, photos in ("accuracy", fakes + reals), ("auc", fakes):
        expected = binomtest(photos * right, photos).proportion_ci(method="wilson")
        assert intervals[name] == pytest.approx(list(expected), abs=1e-4)
        assert 0 <= intervals[name][0] < intervals[name][1] <= 1


def test_repeating_each_photos_posts_does_not_narrow_an_interval():
    def interval(repeats):
        right = np.repeat(np.arange(20) % 2, repeats)
        return photo_interval(lambda counts: counts @ right / counts.sum(axis=1), np.repeat(np.arange(20), repeats))

    assert interval(50) == pytest.approx(interval(1))
    assert interval(1) == pytest.approx([0.28, 0.72], abs=0.05)


def test_calibration_recovers_a_known_temperature_and_bias():
    random = np.random.default_rng(0)
    logits = random.normal(0, 5, 20_000)
    fitted = calibrate(random.random(20_000) < expit(logits / 4 - 1), logits, np.ones(20_000))
    assert (fitted.temperature, fitted.bias) == pytest.approx((4, -1), rel=0.06)


def test_calibration_neither_turns_a_model_around_nor_makes_it_certain():
    fake, logits = np.array([False, False, True, True]), np.array([-2.0, -1, 1, 2])
    assert calibrate(fake, -logits, np.ones(4)).probability(2.0) == pytest.approx(0.5, abs=0.01)
    assert 0.7 < calibrate(fake, logits, np.ones(4)).probability(2.0) < 0.9
