import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from postlens import PostlensError, versions
from postlens.data.dataset import Source
from postlens.detectors.checkpoint import Checkpoint
from postlens.experiments import reproduce, rows
from postlens.experiments.reproduce import Reproduction, predictions_file
from postlens.experiments.results import best_baseline, check_results, read_results, studies
from postlens.render.papers.tables import all_tables, bsean_table_1
from tests.own_model import install, write_files


@pytest.fixture
def run(tiny_recipes, dataset, disk_cache, tmp_path):
    def run(*names, datasets=(dataset,), seeds=1, folds=None):
        Reproduction(tmp_path / "results", disk_cache).run(datasets, names, seeds, folds)
        return read_results(tmp_path / "results")

    return run


def forbid_training(monkeypatch):
    monkeypatch.setattr(reproduce, "split_dataset", lambda *_: pytest.fail("A finished run was scored again."))
    monkeypatch.setattr(reproduce, "train_checkpoint", lambda *_, **__: pytest.fail("A finished run was run again."))


def append(path, line):
    with Path(path).open("a", encoding="utf-8") as file:
        file.write(line)


def test_a_reproduction_records_each_run_judges_the_claims_and_resumes(run, monkeypatch):
    names = ["bsean", "larger-class", "tf-idf", "text-only", "concatenation", "clip-style", "bsean-without-sdc"]
    results = run(*names, seeds=2)
    accuracies = {(each["row"], each["seed"]): each["accuracy"] for each in results["runs"]}
    assert [row for row, _ in accuracies] == ["bsean", *names, "bsean-without-sdc"]
    assert (accuracies["larger-class", 0], accuracies["tf-idf", 0]) == (0.5, 1)
    assert best_baseline(results, "posts.csv")["row"] == "tf-idf"
    assert [claim["claim"] for claim in results["claims"]][:2] == ["SDC helps", "SDC halves ECE"]
    assert results["folds"] == []
    forbid_training(monkeypatch)
    assert run(*names, seeds=2) == results


def test_cross_validation_tests_each_post_once_judges_the_claim_and_leaves_the_test_figures_alone(
    run, dataset, tmp_path, monkeypatch
):
    names = "mfffnd", "mcan", "mvae"
    before = run(*names)
    after = run(*names, folds=2)
    assert after["runs"] == before["runs"]
    [study] = studies(tmp_path / "results", after)
    assert list(study.folds[0]) == ["mfffnd", "mcan"]  # No claim is about MVAE.
    assert sorted(pd.concat(study.folds[0]["mcan"]).id) == sorted(example.post.id for example in dataset.examples)
    assert [results["claims"][0]["basis"] for results in (before, after)] == [
        "1 seed, 6 test posts",
        "2 folds and 1 seed, 36 posts",
    ]
    forbid_training(monkeypatch)
    assert run(*names, folds=2) == after


def test_a_row_gives_the_probabilities_of_a_whole_checkpoint(run, trained, tmp_path):
    [study] = studies(tmp_path / "results", run("bsean"))
    stored = Checkpoint.open(trained("bsean")).predictions
    assert study.runs["bsean"][0].calibrated.tolist() == pytest.approx(
        stored[stored.split == "test"].p_fake.tolist(), abs=1e-5
    )


def test_a_recipe_file_is_a_row_that_stays_current_until_the_file_changes(run, recipes, tmp_path):
    def state(results):
        return [(each["row"], each["seed"], each["outdated"]) for each in results["runs"] if each.get("own")]

    mine = shutil.copy(recipes["mfffnd"], tmp_path / "mine.yaml")
    run(str(mine), seeds=2)
    assert state(run("larger-class")) == [("mine", 0, False), ("mine", 1, False)]
    append(mine, "unsure: {margin: 0.2}\n")
    assert state(run(str(mine))) == [("mine", 0, False), ("mine", 1, True)]


def test_a_recipe_file_with_a_leaky_split_says_so_and_stays_out_of_the_papers_tables(run, recipes, tmp_path):
    shutil.copy(recipes["mfffnd"], tmp_path / "plain.yaml")
    changes = {"mine": "split: official", "easy": "split: random", "peeks": "choose_epoch_on_test: true"}
    for name, change in changes.items():
        (tmp_path / f"{name}.yaml").write_text(f"extends: plain.yaml\ntraining: {{{change}}}", "utf-8")
    results = run(*(str(tmp_path / f"{name}.yaml") for name in changes))
    assert [each["row"] for each in results["runs"]] == [
        "easy-leaky-random-split",
        "mine",
        "peeks-leaky-test-epoch",
        "plain",
    ]
    assert [row[1] for row in bsean_table_1(studies(tmp_path / "results", results)).rows[1:]] == ["mine", "plain"]
    assert [claim["claim"] for claim in results["claims"]] == ["mine beats plain"]


def test_the_docs_new_gate_is_compared_with_bsean_reused_aloud_and_trained_again_after_an_edit(
    run, tiny_recipes, tmp_path, monkeypatch, logged
):
    write_files(tmp_path)
    install(tmp_path / "curved", monkeypatch)
    shutil.copy(tiny_recipes["bsean"], tmp_path / "tiny.yaml")
    recipe = tmp_path / "curved-gates.yaml"
    recipe.write_text(recipe.read_text("utf-8").replace("extends: bsean", "extends: tiny.yaml"), "utf-8")
    logged.set_level("INFO", "postlens")
    first = run(str(recipe), folds=2)
    [claim] = first["claims"]
    assert (claim["claim"], claim["basis"]) == ("curved-gates beats tiny", "2 folds and 1 seed, 36 posts")
    assert "Saved" not in logged.text
    assert "Reusing" not in logged.text

    append(tmp_path / "curved" / "curved.py", "# an edit\n")
    second = run(str(recipe))
    assert [each in first["runs"] for each in second["runs"]] == [False, True]
    assert [line for line in logged.messages if "Reusing" in line] == [
        "Reusing the finished run of tiny on posts.csv, seed 0."
    ]


def test_only_unfinished_training_runs_are_announced_and_other_parts_repeat_none(
    run, dataset, disk_cache, tmp_path, logged
):
    run("mfffnd")
    logged.clear()
    logged.set_level("INFO", "postlens")
    Reproduction(tmp_path / "results", disk_cache, overrides=["accumulate=8"]).run([dataset], ["mfffnd", "tf-idf"], 3)
    assert logged.messages[0] == "Ahead: 2 training runs, with 12 steps."  # 24 posts in batches of 8, for 2 epochs
    assert ["this run and 1 more" in line for line in logged.messages if "will take" in line] == [True, False]


def test_folds_that_no_row_would_use_get_a_warning(run, logged):
    run("larger-class", folds=2)
    assert "--folds is not used" in logged.text


def test_a_run_keeps_the_validation_figures_of_its_uncalibrated_outputs(run, trained):
    [stored] = run("bsean")["runs"]
    validated = Checkpoint.open(trained("bsean")).predictions.query("split == 'validation'")
    assert stored["validation_accuracy"] == pytest.approx(
        ((validated.logit >= 0) == (validated.label == "fake")).mean()
    )
    assert stored["validation_auc"] == pytest.approx(roc_auc_score(validated.label == "fake", validated.logit))


def test_folds_that_cannot_be_made_are_refused_before_any_training(run, monkeypatch):
    forbid_training(monkeypatch)
    with pytest.raises(PostlensError, match="too few different photos for 30 folds"):
        run("mfffnd", "mcan", folds=30)


def test_a_row_trains_on_all_the_sets_together_and_is_scored_on_each(run, dataset, tmp_path, monkeypatch):
    halves = [
        replace(dataset, source=Source(name=name), examples=dataset.examples[start : start + 12])
        for name, start in [("second", 0), ("first", 12)]
    ]
    results = run("bsean-plus", "bsean-plus-without-sdc", datasets=halves)
    [table] = all_tables(tmp_path / "results")
    assert table.title == "Trained together on first / second, laptop recipe"
    assert [row[0] for row in table.rows] == ["Row (figures on first / second)", "bsean-plus", "bsean-plus-without-sdc"]
    assert all(cell.count(" / ") == 1 and "n/a" not in cell for row in table.rows[1:] for cell in row[1:])
    forbid_training(monkeypatch)
    assert run("bsean-plus", "bsean-plus-without-sdc", datasets=halves) == results


@pytest.mark.parametrize("cause", ["code", "recipe"])
def test_a_stale_run_is_made_again_if_asked_for_and_otherwise_set_apart(
    run, tiny_recipes, tmp_path, monkeypatch, cause
):
    before = run("larger-class", "tf-idf")
    if cause == "code":
        monkeypatch.setattr(versions, "TRAINING", versions.TRAINING + 1)
    else:
        append(tiny_recipes["bsean"], "unsure: {margin: 0.2}\n")
    after = run("larger-class")
    assert after["runs"][0]["predictions"] != before["runs"][0]["predictions"]
    assert [("outdated" in table.title, table.rows[1][0]) for table in all_tables(tmp_path / "results")] == [
        (False, "larger-class"),
        (True, "tf-idf"),
    ]
    assert best_baseline(after, "posts.csv")["row"] == "larger-class"


def test_results_of_older_code_read_as_outdated_before_any_rerun(run, tmp_path, monkeypatch):
    run("larger-class")
    monkeypatch.setattr(versions, "FEATURES", versions.FEATURES + 1)
    assert [each["outdated"] for each in read_results(tmp_path / "results")["runs"]] == [True]


def test_clip_style_is_keyed_on_the_encoders_that_it_reads(tiny_recipes, dataset):
    def file(*overrides):
        recipe = rows.ROWS["clip-style"].recipe(dataset.source, "laptop", overrides, seed=0)
        return predictions_file("clip-style", recipe, dataset)

    before = file()
    assert file("preprocessing.max_tokens=9") == before != file("split=photo")
    append(tiny_recipes["linear"], "preprocessing_for: {text: {lowercase: false}}\n")
    assert file() != before


def test_a_run_whose_predictions_were_deleted_is_made_again(run, tmp_path):
    before = run("larger-class", "tf-idf")
    (tmp_path / "results" / before["runs"][1]["predictions"]).unlink()
    with pytest.raises(PostlensError, match="is missing or damaged"):
        check_results(tmp_path / "results")
    assert [each["outdated"] for each in run("larger-class")["runs"]] == [False, True]
    assert run("tf-idf") == before


def test_other_posts_under_the_same_name_are_refused(run, dataset):
    run("larger-class")
    with pytest.raises(PostlensError, match="holds results for other posts"):
        run("larger-class", datasets=[replace(dataset, examples=dataset.examples[1:])])


@pytest.mark.parametrize(("content", "cause"), [('{"format_version": 9}', "newer Postlens"), ("[", "is damaged")])
def test_a_newer_or_damaged_file_is_refused(tmp_path, content, cause):
    (tmp_path / "results.json").write_text(content, encoding="utf-8")
    with pytest.raises(PostlensError, match=cause):
        read_results(tmp_path)
