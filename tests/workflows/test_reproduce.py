from pathlib import Path

import pytest

from postlens import PostlensError
from postlens.detectors.registry import build_model
from postlens.evaluation.results import read_results, results_markdown
from postlens.training.recipe import load_recipe
from postlens.workflows import reproduce
from postlens.workflows.experiments import ROWS, chosen_rows


def test_a_reproduction_records_each_run_judges_the_claims_and_resumes(recipes, dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(reproduce, "recipe_name", lambda architecture, *_: recipes[architecture])
    rows = ["bsean", "larger-class", "tf-idf", "concatenation", "bsean-without-sdc"]
    reproduce.Reproduction(tmp_path).run(dataset, rows, seeds=2)
    results = read_results(tmp_path)
    accuracies = {(run["row"], run["seed"]): run["accuracy"] for run in results["runs"]}
    assert [row for row, _ in accuracies] == ["bsean", *rows, "bsean-without-sdc"]
    assert (accuracies["larger-class", 0], accuracies["tf-idf", 0]) == (0.5, 1)
    assert [claim["claim"] for claim in results["claims"]][:2] == ["SDC helps", "SDC halves ECE"]

    monkeypatch.setattr(reproduce, "train", lambda *_, **__: pytest.fail("A finished run was trained again."))
    reproduce.Reproduction(tmp_path).run(dataset, rows, seeds=2)
    assert read_results(tmp_path) == results


def test_every_row_is_a_model_of_its_own(recipes):
    networks = [(row.architecture, row.changes) for row in ROWS.values() if row.architecture]
    built = [load_recipe(recipes[architecture], changes) for architecture, changes in networks]
    assert len({(build_model(recipe).config, recipe.training) for recipe in built}) == len(networks)


def test_rows_are_chosen_by_pattern_and_a_wrong_one_is_refused():
    assert chosen_rows(["*-gate-0.[19]"], "Weibo", "laptop") == ["bsean-gate-0.1", "bsean-gate-0.9"]
    assert chosen_rows([], "Weibo", "paper") == list(ROWS)
    with pytest.raises(PostlensError, match="no row named 'besan'"):
        chosen_rows(["besan"], "Weibo", "laptop")


def test_the_docs_show_the_shipped_results():
    page = (Path(__file__).parents[2] / "docs" / "results.md").read_text(encoding="utf-8")
    assert results_markdown(read_results()) in page
