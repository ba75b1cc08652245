from playwright.sync_api import expect

from postlens.app.library import Library
from postlens.detectors.checkpoint import Checkpoint
from postlens.evaluation.scores import stored_scores
from postlens.training.recipe import load_recipe
from postlens.training.run import train_checkpoint
from tests.own_model import install, write_files


def test_the_docs_third_model_trains_is_evaluated_shown_and_explained(
    page, serve, recipes, dataset, disk_cache, tmp_path, monkeypatch
):
    write_files(tmp_path)
    install(tmp_path / "averager", monkeypatch)
    tiny = load_recipe(recipes["mfffnd"]).backbones
    overrides = [*(f"backbones.{name}.id={tiny[name].id}" for name in ("text", "image")), "draws_per_photo=16"]
    train_checkpoint(load_recipe(str(tmp_path / "averager.yaml"), overrides), dataset, tmp_path / "mine", disk_cache)
    checkpoint = Checkpoint.open(tmp_path / "mine")
    assert stored_scores(checkpoint, "test").summary["auc"] > 0.8

    page.goto(serve(Library([checkpoint])))
    page.get_by_role("button", name="The wrong photo").click()
    expect(page.locator("#answer")).to_contain_text("Averager · mine")
    expect(page.locator("#signals")).to_contain_text("agreement")
    expect(page.locator("#evidence .pl-layer")).to_be_visible()
    page.get_by_role("tab", name="Evaluate").click()
    expect(page.get_by_text("agreement by class")).to_be_visible()
