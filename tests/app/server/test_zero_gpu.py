import sys
from types import SimpleNamespace

import pytest

from postlens.app.server.hosting import declare_gpu_function
from postlens.encoders.loading import device


def test_on_zero_gpu_nothing_runs_on_the_gpu_that_it_pretends_to_have(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("postlens.encoders.loading._usable_device", lambda: "cuda")
    assert device().type == "cuda"
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    assert device().type == "cpu"


@pytest.mark.parametrize(("setting", "count"), [("true", 1), ("", 0)])
def test_a_function_is_declared_for_the_gpu_on_zero_gpu_alone(monkeypatch, setting, count):
    declared = []
    monkeypatch.setitem(sys.modules, "spaces", SimpleNamespace(GPU=declared.append))
    monkeypatch.setenv("SPACES_ZERO_GPU", setting)
    declare_gpu_function()
    assert len(declared) == count
