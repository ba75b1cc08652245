from playwright.sync_api import expect

from postlens.detectors.checkpoint import Checkpoint
from postlens.training.recipe import load_recipe
from postlens.training.run import train
from postlens.ui import start
from postlens.workflows.evaluation import evaluate
from postlens.workflows.library import Library
from tests.own_model import install, write_files


def test_the_docs_third_model_trains_is_evaluated_shown_and_explained(
    page, recipes, dataset, table, tmp_path, monkeypatch
):
    write_files(tmp_path)
    install(tmp_path / "averager", monkeypatch)
    tiny = load_recipe(recipes["mfffnd"]).backbones
    overrides = [f"backbones.text.id={tiny.text.id}", f"backbones.image.id={tiny.image.id}", "draws_per_photo=16"]
    train(load_recipe(str(tmp_path / "averager.yaml"), overrides), dataset, tmp_path / "mine")
    assert evaluate(str(tmp_path / "mine"), table, None, None).summary["auc"] > 0.8

    app = start(Library([Checkpoint.open(tmp_path / "mine")]))
    try:
        page.goto(app.local_url)
        page.get_by_role("button", name="tabby cat").click()
        expect(page.locator("#answer")).to_contain_text("Averager · mine")
        expect(page.locator("#signals")).to_contain_text("agreement")
        expect(page.locator("#evidence .pl-layer")).to_be_visible()
    finally:
        app.close()
