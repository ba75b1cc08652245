import json

import pytest

from benchmarks import models


@pytest.mark.parametrize(("fast", "value", "met"), [(1, 0.05, True), (3, 0.15, False)])
def test_bench_sets_our_time_against_the_baselines(postlens, tiny_checkpoints, monkeypatch, fast, value, met):
    def seconds(work, *arguments):
        """A clock on which a verdict and integrated gradients take 20 seconds. The work is still done."""
        work(*arguments)
        return fast if work is models.explained else 20

    monkeypatch.setattr(models, "seconds", seconds)
    printed = postlens("bench", "--checkpoint", tiny_checkpoints["bsean"], "--only", "explanation", "--json").out
    *against_verdicts, row = json.loads(printed)
    assert [(each["value"], each["target"]) for each in against_verdicts] == [(value, 5)] * 2
    assert (row["value"], row["target"], row["met"]) == (value, 0.1, met)
    assert "tiny-bsean" in row["name"]


@pytest.mark.parametrize("architecture", ["bsean", "bsean-plus"])
def test_a_verdict_is_timed_against_its_bare_backbones(tiny_checkpoints, monkeypatch, architecture):
    monkeypatch.setattr(models, "REPEATS", 2)
    [row] = models.verdicts(str(tiny_checkpoints[architecture]))
    assert min(row["seconds"], row["baseline_seconds"]) > 0
