import pytest

from postlens import PostlensError
from postlens.data import fakeddit, mediaeval, weibo
from postlens.data.dataset import Dataset, Source
from postlens.detectors.registry import build_model
from postlens.experiments.reproduce import data_name, predictions_file
from postlens.experiments.results import read_results
from postlens.experiments.rows import ROWS, plan, recipe_name
from postlens.training.recipe import load_recipe

WEIBO = [Dataset(weibo.SOURCE)]


def test_every_row_is_a_model_of_its_own(recipes):
    built = [load_recipe(recipes[row.architecture], row.changes) for row in ROWS.values() if not row.fit]
    distinct = {(build_model(each).config, each.training, each.backbones["image"]) for each in built}
    assert len(distinct) == len(built) - 1  # The tiny recipe does not balance events to begin with.


def test_rows_are_chosen_by_pattern_and_a_wrong_one_is_refused():
    assert [names for _, names in plan(WEIBO, ["*-gate-0.[19]", "*-plus"], "laptop")] == [
        ["bsean-gate-0.1", "bsean-gate-0.9"],
        ["bsean-plus"],
    ]
    with pytest.raises(PostlensError, match="no row named 'besan'"):
        plan(WEIBO, ["besan"], "laptop")


def test_unasked_a_laptop_runs_the_rows_that_name_a_set_and_a_gpu_all_of_the_papers():
    assert [len(names) for _, names in plan(WEIBO, [], "laptop")] == [9, 0]
    assert [len(names) for _, names in plan(WEIBO, [], "paper")] == [41, 0]
    both = plan([Dataset(mediaeval.SOURCE), Dataset(fakeddit.SOURCE)], [], "laptop")
    assert [len(names) for _, names in both] == [13, 19, 8]


@pytest.mark.parametrize(
    ("architecture", "source", "kind", "name"),
    [
        ("bsean", mediaeval.SOURCE, "laptop", "bsean-twitter"),
        ("bsean", Source(name="posts.csv"), "laptop", "bsean"),
        ("mfffnd", weibo.SOURCE, "paper", "mfffnd-paper-weibo"),
        ("mfffnd", fakeddit.SOURCE, "paper", "mfffnd-paper"),
        ("bsean-plus", fakeddit.SOURCE, "paper", "bsean-plus"),
    ],
)
def test_a_row_takes_the_closest_shipped_recipe(architecture, source, kind, name):
    assert recipe_name(architecture, source, kind) == name


def test_reproduce_would_keep_every_shipped_run_that_is_not_marked_outdated(real_set, monkeypatch):
    planned = [
        *plan([*map(real_set, ("mediaeval2016", "fakeddit", "fakeddit_more", "pheme_news"))], [], "laptop"),
        *plan([real_set("weibo_mfan")], [], "laptop"),
    ]
    datasets = {data_name(dataset): dataset for dataset, _ in planned}
    digests = {id(dataset): dataset.digest() for dataset in datasets.values()}
    monkeypatch.setattr(Dataset, "digest", lambda dataset: digests[id(dataset)])  # once, and not for every run
    current = [run for run in read_results()["runs"] if not run["outdated"]]
    assert current
    for run in current:
        dataset = datasets[run["data"]]
        recipe = ROWS[run["row"]].recipe(dataset.source, "laptop", [], run["seed"])
        assert run["predictions"] == predictions_file(run["row"], recipe, dataset)
