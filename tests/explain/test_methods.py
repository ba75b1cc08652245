import json
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from postlens import PostlensError
from postlens.explain import methods
from postlens.explain.attribution import regridded
from postlens.explain.explanation import explain

FLAT = """
import torch
from postlens.explain.attribution import Attribution, Method

ONES = Attribution(lambda: torch.ones(2), torch.ones(4, 4))
METHOD = Method("All ones", "counting", lambda subject, progress: ONES)
"""


def test_a_new_module_is_a_method_of_the_command_and_the_report(
    postlens, tiny_checkpoints, table, tmp_path, monkeypatch
):
    (tmp_path / "all_ones.py").write_text(FLAT, encoding="utf-8")
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    post = "--checkpoint", tiny_checkpoints["bsean"], "--text", "hoax city", "--image", table.parent / "0.jpg"
    printed = json.loads(postlens("explain", *post, "--method", "all-ones", "--json", "--out", tmp_path / "a.html").out)
    del sys.modules[f"{methods.__name__}.all_ones"]
    assert methods.method_names()[:2] == ["fast", "all-ones"]
    assert (printed["method"], printed["regions"]) == ("all-ones", [[1] * 4] * 4)
    assert "Method: counting." in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_misspelt_method_lists_the_others(detector, post):
    with pytest.raises(PostlensError, match="choose from fast, grad-cam, integrated-gradients, occlusion"):
        explain(detector, post, "gradcam")


@given(st.integers(1, 16), st.integers(1, 16))
def test_scores_keep_their_sum_and_their_corner_on_another_grid(given_side, side):
    scores = torch.zeros(given_side, given_side)
    scores[0, -1] = 3
    moved = regridded(scores.flatten(), side)
    assert float(moved.sum()) == pytest.approx(3, abs=1e-4)
    assert float(moved[0, -1]) == pytest.approx(float(moved.max()))
