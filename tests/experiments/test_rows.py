from collections import Counter

import pytest

from postlens import PostlensError
from postlens.data import mediaeval, published, read_dataset
from postlens.data.dataset import Dataset, Source
from postlens.detectors.registry import build_model
from postlens.experiments.reproduce import data_name, predictions_file
from postlens.experiments.results import read_results
from postlens.experiments.rows import ROWS, plan, recipe_name, seeded, usual_folds
from postlens.render.papers.charts import STEPS
from postlens.training.recipe import load_recipe

WEIBO = [Dataset(published.WEIBO)]


def test_every_row_is_a_model_of_its_own(recipes):
    built = [load_recipe(recipes[row.architecture], row.changes) for row in ROWS.values() if not (row.fit or row.file)]
    distinct = {(build_model(each).config, each.training, each.backbones["image"]) for each in built}
    assert len(distinct) == len(built) - 1  # The tiny recipe does not balance events to begin with.


def test_rows_are_chosen_by_pattern_and_a_wrong_one_is_refused():
    assert [list(names) for _, names in plan(WEIBO, ["*-gate-0.[19]", "*-plus"], "laptop")] == [
        ["bsean-gate-0.1", "bsean-gate-0.9"],
        ["bsean-plus"],
    ]
    with pytest.raises(PostlensError, match="no row named 'besan'"):
        plan(WEIBO, ["besan"], "laptop")


def test_unasked_a_laptop_runs_the_rows_that_name_a_set_and_a_gpu_all_of_the_papers():
    assert [len(names) for _, names in plan(WEIBO, [], "laptop")] == [13, 0]
    assert [len(names) for _, names in plan(WEIBO, [], "paper")] == [43, 0]
    both = plan([Dataset(mediaeval.SOURCE), Dataset(published.FAKEDDIT)], [], "laptop")
    assert [len(names) for _, names in both] == [25, 23, 9]


def test_the_ladder_brings_its_first_steps_over_five_seeds_and_starts_no_fine_tuning():
    [(_, rows), _] = plan([Dataset(mediaeval.SOURCE)], ["ladder-*"], "laptop")
    assert Counter(name for name, _ in seeded(rows, None)) == dict.fromkeys(
        STEPS.keys() - {"gpu-ladder-fine-tuning"}, 5
    )


@pytest.mark.parametrize(
    ("step", "changed"),
    [
        ("bsean-with-swin", {"image"}),
        ("ladder-validation", {"split", "monitor_per_post"}),
        ("ladder-widths", {"width", "heads", "filters", "feed_forward_width"}),
        ("ladder-leaky-test-epoch", {"choose_epoch_on_test"}),
        ("ladder-leaky-random-split", {"split"}),
    ],
)
def test_each_step_of_the_ladder_changes_one_thing(step, changed):
    def settings(row):
        recipe = ROWS[row].recipe(mediaeval.SOURCE, "laptop", [], seed=0)
        return dict(recipe.training) | recipe.network | recipe.backbones | dict(recipe.preprocessing)

    before, after = settings(ROWS[step].base), settings(step)
    assert {name for name in after if after[name] != before[name]} == changed


@pytest.mark.parametrize(("extends", "base"), [("bsean-twitter", "bsean"), ("bsean", "bsean-recipe")])
def test_a_recipe_file_is_compared_with_the_very_recipe_that_it_extends(tmp_path, extends, base):
    (tmp_path / "mine.yaml").write_text(f"extends: {extends}", encoding="utf-8")
    [(_, rows), _] = plan([Dataset(mediaeval.SOURCE)], [str(tmp_path / "mine.yaml")], "laptop")
    assert (list(rows), rows["mine"].base) == ([base, "mine"], base)
    assert rows[base].recipe(mediaeval.SOURCE, "laptop", [], seed=0) == load_recipe(extends)


def test_a_setting_that_both_papers_networks_have_can_be_set_for_every_row():
    [(_, rows), _] = plan(WEIBO, [], "laptop")
    changes = ["network.width=32", "network.heads=2", "network.dropout=0.2"]
    networks = [row.recipe(published.WEIBO, "laptop", changes, seed=0) for row in rows.values() if not row.fit]
    assert {build_model(recipe).config.width for recipe in networks} == {32}


def test_on_weibo_every_row_runs_and_the_models_and_main_ablations_three_times():
    [(_, rows), _] = plan([Dataset(published.KNOWN_TABLES["weibo_mfan"])], [], "laptop")
    assert {name for name, row in ROWS.items() if not row.together} - rows.keys() == {
        "bsean-leaky-random-split",
        "mfffnd-leaky-random-split",
        *(name for name in ROWS if "ladder" in name),
    }
    assert Counter(Counter(name for name, _ in seeded(rows, None)).values()) == {3: 9, 1: len(rows) - 9}
    twice = Counter(name for name, _ in seeded(rows, 2))
    assert (twice["bsean-gate-0.3"], twice["bsean"], twice["tf-idf"]) == (2, 2, 1)


@pytest.mark.parametrize(("name", "folds"), [("weibo_mfan", 5), ("fakeddit", 5), ("mediaeval2016", 0)])
def test_only_a_small_set_is_cross_validated_unasked(real_set, name, folds):
    assert usual_folds(real_set(name)) == folds


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("bsean.yaml", "extends: bsean", "row named 'bsean' already; rename"),
        ("mine.yaml", "extends: bsean\nnetwork: {sdk: false}", "no setting network.sdk"),
        ("mine.yaml", None, "neither a recipe file"),
    ],
)
def test_a_mistaken_recipe_file_is_refused_before_anything_runs(tmp_path, name, text, cause):
    if text:
        (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(PostlensError, match=cause):
        plan(WEIBO, ["bsean", str(tmp_path / name)], "laptop")


@pytest.mark.parametrize(
    ("architecture", "source", "kind", "name"),
    [
        ("bsean", mediaeval.SOURCE, "laptop", "bsean-twitter"),
        ("bsean", Source(name="posts.csv"), "laptop", "bsean"),
        ("mfffnd", published.WEIBO, "paper", "mfffnd-paper-weibo"),
        ("mfffnd", published.FAKEDDIT, "paper", "mfffnd-paper"),
        ("bsean-plus", published.FAKEDDIT, "paper", "bsean-plus"),
    ],
)
def test_a_row_takes_the_closest_shipped_recipe(architecture, source, kind, name):
    assert recipe_name(architecture, source, kind) == name


def test_reproduce_would_keep_every_shipped_run_that_is_not_marked_outdated(real_set, real_data, monkeypatch):
    casia = read_dataset(real_data / "casia", textless=True)
    planned = [
        *plan([*map(real_set, ("mediaeval2016", "fakeddit", "fakeddit_more", "pheme_news")), casia], [], "laptop"),
        *plan([real_set("weibo_mfan")], [], "laptop"),
    ]
    datasets = {data_name(dataset): dataset for dataset, _ in planned}
    digests, digest = {}, Dataset.digest  # once, and not for every run
    monkeypatch.setattr(
        Dataset, "digest", lambda each: digests.get(id(each)) or digests.setdefault(id(each), digest(each))
    )
    runs, folds = ([run for run in read_results()[part] if not run["outdated"]] for part in ("runs", "folds"))
    for run in runs:
        dataset = datasets[run["data"]]
        kind, *overrides = run["recipe"].split()
        recipe = ROWS[run["row"]].recipe(dataset.source, kind, overrides, run["seed"])
        assert run["predictions"] == predictions_file(run["row"], recipe, dataset)
    # Cutting the folds again takes minutes. A change to a row or a set would outdate its whole run too.
    assert set() < {(run["row"], run["data"]) for run in folds} <= {(run["row"], run["data"]) for run in runs}
