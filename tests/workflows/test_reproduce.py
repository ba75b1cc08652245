from dataclasses import replace
from pathlib import Path

import pytest

from postlens import PostlensError
from postlens.data.dataset import Source
from postlens.detectors.registry import build_model
from postlens.evaluation.results import ablation_tables, read_results, result_tables, tables_markdown
from postlens.training.recipe import load_recipe
from postlens.workflows import ablations, reproduce
from postlens.workflows.experiments import ROWS, chosen_plus_rows, chosen_rows


def test_a_reproduction_records_each_run_judges_the_claims_and_resumes(recipes, dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(reproduce, "recipe_name", lambda architecture, *_: recipes[architecture])
    rows = ["bsean", "larger-class", "tf-idf", "concatenation", "clip-style", "bsean-without-sdc"]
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


@pytest.mark.parametrize(("page", "tables"), [("results.md", result_tables), ("bsean-plus.md", ablation_tables)])
def test_the_docs_show_the_shipped_results(page, tables):
    shown = tables_markdown(tables(read_results()))
    assert shown
    assert shown in (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")


def test_our_own_network_is_retrained_on_all_the_sets_and_scored_on_each(recipes, dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(ablations, "recipe_name", lambda architecture, *_: recipes[architecture])
    halves = [
        replace(dataset, source=Source(name=name), examples=dataset.examples[start : start + 12])
        for name, start in [("first", 0), ("second", 12)]
    ]
    rows = chosen_plus_rows(["bsean-plus", "*-gates"], len(halves), "laptop")
    ablations.run_ablations(halves, rows, tmp_path)
    [table] = ablation_tables(read_results(tmp_path))
    assert (table.title, [row[0] for row in table.rows[1:]]) == ("BSEAN+ on first / second", rows)
    assert "n/a" not in str(table.rows)
    monkeypatch.setattr(ablations, "Detector", lambda *_: pytest.fail("A finished run was scored again."))
    ablations.run_ablations(halves, rows, tmp_path)
