"""What a release wrote opens, whole, today. The folders beside this file were written by releases, and never change."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import ImageOps

from benchmarks.edits import crop, shrink
from postlens import Detector, Lookups, Photo, Post, analyse
from postlens.app.analyse.examples import EXAMPLES
from postlens.checks.fact_checks.archive import FILE, Archive
from postlens.checks.fact_checks.matching import leading, matches
from postlens.experiments.results import check_results
from postlens.explain.explanation import explain
from postlens.photos.index import PhotoIndex
from postlens.render.papers.tables import all_tables
from postlens.render.views.evidence import shares
from tests.fact_checks import GARLIC, SHARK, SHARK_POST
from tests.made_up import encoded, picture

HERE = Path(__file__).parent
PROBABILITIES = {
    "bsean-plus": [0.042496, 0.842171, 0.138535, 0.060507],
    "bsean-reddit": [0.288080, 0.190397, 0.135817, 0.091201],
    "mfffnd-reddit": [0.444293, 0.656562, 0.482850, 0.136236],
}


@pytest.mark.parametrize("name", PROBABILITIES)
def test_a_checkpoint_of_format_2_gives_its_released_probabilities(name):
    posts = [replace(EXAMPLES[place].post(), caption="a photo") for place in (0, 3, 5, 6)]
    predictions = Detector.from_pretrained(HERE / "checkpoint_2" / name).predict_many(posts)
    assert [each.p_fake for each in predictions] == pytest.approx(PROBABILITIES[name], abs=1e-4)


def test_bsean_plus_of_format_4_opens_as_the_linear_baseline_with_its_released_probabilities():
    detector = Detector.from_pretrained(HERE / "checkpoint_4" / "bsean-plus")
    predictions = detector.predict_many([EXAMPLES[place].post() for place in (0, 3, 5, 6)])
    assert [each.p_fake for each in predictions] == pytest.approx([0.058889, 0.718315, 0.165345, 0.11084], abs=1e-4)
    assert (detector.checkpoint.config.architecture, predictions[0].signs) == ("linear", None)


def test_a_checkpoint_with_no_neutral_post_is_explained_from_a_blank_one():
    explanation = explain(Detector.from_pretrained(HERE / "checkpoint_2" / "bsean-plus"), EXAMPLES[0].post())
    assert list(explanation.shares) == ["text", "image", "fit"]
    assert "It starts from a blank post" in shares(explanation)


def test_a_checkpoint_of_format_1_gives_the_answers_that_it_stored(tmp_path, real_set):
    folder = shutil.copytree(HERE / "checkpoint_1", tmp_path / "old")
    shutil.copy(HERE / "checkpoint_2" / "bsean-reddit" / "model.safetensors", folder)
    detector = Detector.from_pretrained(folder)
    posts = {example.post.id: example.post for example in real_set("fakeddit").examples}
    stored = detector.checkpoint.predictions.groupby("verdict").head(2)
    fresh = detector.predict_many([posts[id] for id in stored.id])
    assert detector.checkpoint.config.format_version == 1
    assert [each.verdict for each in fresh] == stored.verdict.tolist()
    assert [each.p_fake for each in fresh] == pytest.approx(stored.p_fake.tolist(), abs=1e-3)


def test_results_keep_a_row_that_is_no_longer_offered(postlens, table, tmp_path):
    postlens("reproduce", "--data", table, "--only", "larger-class", "--out", tmp_path)
    stored = tmp_path / "results.json"
    stored.write_bytes(stored.read_bytes().replace(b'"row": "larger-class"', b'"row": "bsean-plus-without-cues"'))
    printed = postlens("reproduce", "--data", table, "--only", "larger-class", "--out", tmp_path).out
    assert printed.index("larger-class") < printed.index("bsean-plus-without-cues")
    assert printed.count("outdated") == 1


def test_an_index_of_format_1_finds_a_mirrored_copy(tiny_checkpoints):
    detector, lookups = Detector.from_pretrained(tiny_checkpoints["bsean"]), Lookups.open([HERE / "index_1"])
    [match] = analyse(Post("storm", encoded(ImageOps.mirror(picture(1, (480, 360))))), detector, lookups).seen_before
    assert match.keys() >= {"image_id", "dataset", "sha256", "event", "year", "label", "similarity"}
    assert [match[key] for key in ("image_id", "event", "year", "label")] == ["1.jpg", "the flood", 2015, "fake"]


def test_an_index_of_format_1_finds_a_cropped_and_a_shrunk_copy_of_its_picture_and_of_no_other():
    index = PhotoIndex.open(HERE / "index_1")
    edited = [edit(picture(seed, (480, 360))) for seed in (1, 50) for edit in (crop(0.1, 0.1, 0.9, 0.9), shrink(240))]
    assert [len(index.matches(Photo.from_image(each))) for each in edited] == [1, 1, 0, 0]


def test_reproduce_adds_to_results_of_format_1_and_loses_none_of_them(postlens, table, tmp_path):
    out = shutil.copytree(HERE / "results_1", tmp_path / "results")
    stored = json.loads((out / "results.json").read_bytes())
    printed = postlens("reproduce", "--data", table, "--only", "larger-class", "--out", out).out
    rows = {line.split("|")[1].strip(): line for line in printed.splitlines() if line.startswith("|")}
    assert "larger-class" in rows
    for run in stored["runs"]:
        assert f"{run['ece']:.3f}".removeprefix("0") in rows[run["row"]]
    for run in stored["ablations"]:
        first, second = (f"{each['real_called_fake']:.3f}".removeprefix("0") for each in run["figures"].values())
        assert f"{first} / {second}" in rows[run["row"]]
        assert run["title"].partition(" on ")[2].removesuffix(" epochs=1") in printed
    assert {claim["claim"] for claim in stored["claims"]} <= rows.keys()


@pytest.mark.parametrize("name", ["results_1", "results_2", "results_3"])
def test_released_results_open_for_the_app_with_every_run_and_claim(name):
    stored = json.loads((HERE / name / "results.json").read_bytes())
    cells = {row[0]: row for table in all_tables(check_results(HERE / name)) for row in table.rows}
    for run in stored["runs"]:
        assert f"{run['accuracy']:.3f}".removeprefix("0") in cells[run["row"]]
    assert stored["claims"]
    for claim in stored["claims"]:
        outcome = claim["finding"].replace("not tested", "inconclusive")
        assert cells[claim["claim"]][1:3] == [outcome, claim["evidence"]]


def test_results_of_format_3_gain_uncalibrated_figures_and_say_that_their_claims_were_judged_after_calibration():
    rows, claims = all_tables(HERE / "results_3")
    probe = dict(zip(rows.rows[0], next(row for row in rows.rows if row[0] == "image-only"), strict=True))
    assert (probe["Test: Accuracy"], probe["Test, calibrated: Accuracy"]) == (".794", ".424")
    assert {row[0]: row[-1].endswith("after calibration") for row in claims.rows[1:]} == {
        "MFFFND-Co beats MCAN": True,
    }


def test_fact_checks_of_format_1_are_searched_unchanged_and_stay_whole_when_added_to(tmp_path):
    archive = Archive.open(shutil.copytree(HERE / "fact_checks_1", tmp_path / "archive"))
    stored = (archive.folder / FILE).read_bytes()
    assert leading(matches([SHARK_POST], [archive])).check == SHARK
    assert (archive.folder / FILE).read_bytes() == stored
    corrected = archive.get(1)._replace(verdict="False")
    assert archive.add([corrected, GARLIC], source="a table") == 1
    assert [archive.get(place) for place in range(len(archive))] == [SHARK, corrected, GARLIC]
