import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from postlens.evaluation.metrics import auc, coverage_curve, is_fake, reliability_curve, roc_curve, share_interval

SCORED = pd.DataFrame(
    {"p_fake": [0.9375, 0.25, 0.75, 0.5625], "label": ["fake", "real", "real", "fake"], "photo_group": [*"abcd"]}
)


def test_answering_the_most_confident_first_gives_the_curve_worked_by_hand():
    curve = coverage_curve(SCORED)
    assert (curve.x.tolist(), curve.y.tolist()) == ([0.25, 0.75, 1], [1, pytest.approx(2 / 3), 0.75])


@pytest.mark.parametrize(("right", "photos"), [(0, 3), (7, 10), (50, 50)])
def test_the_interval_of_a_share_is_wilsons(right, photos):
    expected = binomtest(right, photos).proportion_ci(method="wilson")
    assert share_interval(right / photos, photos) == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize(
    "curve_of", [coverage_curve, roc_curve, lambda scored: reliability_curve(scored, scored.p_fake.to_numpy())[0]]
)
def test_reposts_of_the_same_photos_narrow_no_band(curve_of):
    assert np.array(curve_of(pd.concat([SCORED] * 30, ignore_index=True))) == pytest.approx(np.array(curve_of(SCORED)))


def test_three_posts_in_the_right_order_leave_the_roc_band_wide():
    assert roc_curve(SCORED.head(3)).low.max() == pytest.approx(share_interval(1, 1)[0])


def test_the_area_under_the_drawn_roc_curve_is_the_auc():
    random = np.random.default_rng(0)
    fake = random.random(500) < 0.4
    p_fake = (random.random(500) + 0.4 * fake).round(1)
    scored = pd.DataFrame({"p_fake": p_fake, "label": np.where(fake, "fake", "real"), "photo_group": range(500)})
    curve = roc_curve(scored)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(auc(is_fake(scored), p_fake, np.ones(500)), abs=0.003)
    assert curve.low[40] < curve.y[40] < curve.high[40]
