import re
import shutil

import pytest

from postlens.detectors.checkpoint import Checkpoint
from postlens.render.exports import training_charts


def test_the_training_curves_show_what_each_epoch_logged_and_mark_the_saved_one(trained, logged, tmp_path):
    logged.set_level("INFO", "postlens")
    checkpoint = Checkpoint.open(trained("bsean", "epochs=3", "monitor=macro_f1"))
    for chart, name in zip(training_charts(checkpoint), ("loss", "macro_f1"), strict=True):
        curve, saved = chart.series
        printed = [float(value) for value in re.findall(rf"Epoch \d:.*?{name} ([\d.]+\d)", logged.text)]
        assert (curve.x, curve.y) == ([1, 2, 3], pytest.approx(printed, abs=1e-3))
    assert (saved.x, saved.y) == ([checkpoint.config.learned.epoch], [max(curve.y)])
    assert list(training_charts(Checkpoint.open(shutil.copytree(checkpoint.folder, tmp_path / "without-log")))) == []
