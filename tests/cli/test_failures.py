"""One post's failure costs that post alone."""

import json
import subprocess
import sys

import pytest

from postlens import Detector, PostlensError
from postlens.checks.date import DateCheck
from postlens.files import replacing
from tests.made_up import picture, write_table


@pytest.fixture
def run(postlens, tiny_checkpoints, tmp_path):
    def run(command, rows, *options):
        for seed in range(len(rows)):
            picture(seed).save(tmp_path / f"{seed}.png")
        rows = [{"image": f"{seed}.png"} | row for seed, row in enumerate(rows)]
        table = "--table" if command == "predict" else "--data", write_table(tmp_path / "posts.csv", rows)
        return postlens(command, *table, "--checkpoint", tiny_checkpoints["bsean"], *options)

    return run


def test_a_detector_that_raises_costs_one_row_and_logs_where_but_not_the_post(run, failing_detector, caplog):
    with caplog.at_level("ERROR", "postlens.errors"), pytest.MonkeyPatch.context() as patch:
        patch.setattr("postlens.errors.log.handlers", [caplog.handler])
        status, out = run("predict", [{"text": text} for text in ("a storm", "crash secret", "a river")], "--json")
    first, failed, last = map(json.loads, out.splitlines())
    assert (status, failed.keys(), failed["id"]) == (1, {"id", "error"}, "2")
    assert "failed" in failed["error"]
    assert first["p_fake"] and last["p_fake"]
    assert ("Traceback" in caplog.text, "in features" in caplog.text, "secret" in caplog.text) == (True, True, False)


def test_a_check_that_raises_is_named_in_its_row_which_keeps_its_verdict(run, monkeypatch):
    monkeypatch.setattr(DateCheck, "run", lambda check, context: check.clear(str(1 / int(context.post.text))))
    failed, fine, _ = run("predict", [{"text": "0"}, {"text": "1"}]).out.splitlines()
    assert "The check “Date” failed on this post." in failed
    assert "Its probability of fake" in failed
    assert "failed" not in fine


def test_a_detector_that_cannot_load_ends_the_table_with_one_sentence(run, monkeypatch):
    def features(*_):
        raise PostlensError("The backbone cannot be fetched.")

    monkeypatch.setattr(Detector, "features", features)
    assert run("predict", [{"text": "a"}, {"text": "b"}]) == ("The backbone cannot be fetched.", "")


def test_evaluation_loses_only_the_post_that_fails_and_the_one_with_an_unknown_label(run, failing_detector):
    labels = {"a storm": "real", "crash": "fake", "a hoax": "fake", "a joke": "satire"}
    status, out = run("evaluate", [{"text": text, "label": label} for text, label in labels.items()], "--json")
    assert (status, json.loads(out)["posts"]) == (0, 2)


def test_control_characters_in_a_table_do_not_reach_the_terminal(run):
    rows = [{"id": "\x1b]0;x\x07\nb\x9b", "text": "a"}, {"id": "2", "text": "a", "image": "\x1b[2J\u202e.png"}]
    lines = run("predict", rows).out.split("\n")
    assert (len(lines), all(map(str.isprintable, lines))) == (4, True)


KILLED = """
import os, sys
from pathlib import Path
from postlens.files import replacing
with replacing(Path(sys.argv[1])) as folder:
    folder.mkdir()
    os._exit(9)
"""


def test_a_killed_runs_partial_folder_goes_at_the_next_run_and_a_live_ones_stays(postlens, tmp_path):
    (tmp_path / "photos").mkdir()
    picture(0).save(tmp_path / "photos" / "a.png")
    with replacing(tmp_path / "other") as live:
        subprocess.run([sys.executable, "-c", KILLED, tmp_path / "index"])
        assert len([path for path in tmp_path.glob(".partial-*") if path.is_dir()]) == 2
        assert postlens("index", tmp_path / "photos", "--out", tmp_path / "index").status == 0
        live.touch()
    assert {path.name for path in tmp_path.iterdir()} == {"photos", "index", "other"}
