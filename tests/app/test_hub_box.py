"""Loading a checkpoint from the page, through the real client and a stand-in Hub."""

import threading

import pytest
from playwright.sync_api import expect

from postlens import Detector, Post, PostlensError
from postlens.app.cases.casebook import Casebook
from postlens.app.classroom.quiz import Lesson
from postlens.app.library import Library
from postlens.app.page import start
from postlens.detectors.checkpoint import FILES, WEIGHTS, Checkpoint, HubCheckpoint
from tests.app.test_publishing import hub  # noqa: F401
from tests.made_up import encoded, picture
from tests.mock_hub import COMMIT, Repo
from tests.pages import open_tab, pick, shown_probability, submit, switch_to, unfold, upload


@pytest.fixture
def repos(hub, tiny_checkpoints, monkeypatch):  # noqa: F811
    monkeypatch.delenv("HF_TOKEN")
    files = {name: (tiny_checkpoints["mfffnd"] / name).read_bytes() for name in FILES}
    for name, visibility, changed in [
        ("ours", "public", {}),
        ("secret", "private", {}),
        ("damaged", "public", {WEIGHTS: b"no weights"}),
        ("another-config", "public", {"config.json": b'{"model_type": "bert"}'}),
    ]:
        hub.repos[f"me/{name}"] = Repo({"name": name, "visibility": visibility}, files | changed)
    hub.repos["me/bert"] = Repo({"name": "bert"}, {"config.json": b"{}", WEIGHTS: b"large"})


@pytest.mark.parametrize("typed", ["me/ours", f" me/ours@{COMMIT} ", "https://huggingface.co/me/ours/tree/main"])
def test_looking_a_repo_up_downloads_its_config_alone(repos, typed):
    found = HubCheckpoint.find(typed)
    assert (found.checkpoint.title, found.megabytes >= 1) == ("MFFFND-Co", True)
    assert [file.name for file in found.checkpoint.folder.iterdir()] == ["config.json"]


@pytest.mark.parametrize(
    ("typed", "sentence"),
    [
        ("", "as user/repo"),
        ("/tmp/mine", "as user/repo"),
        ("assets/checkpoints", "not a repo on the Hugging Face Hub, or it is private"),
        ("me/secret", "not a repo on the Hugging Face Hub, or it is private"),
        ("me/bert", "'me/bert' is not a Postlens checkpoint"),
        ("me/another-config", "'me/another-config' is not a Postlens checkpoint"),
    ],
)
def test_a_wrong_private_or_foreign_repo_gets_one_sentence(repos, typed, sentence):
    with pytest.raises(PostlensError, match=sentence):
        HubCheckpoint.find(typed)


def test_a_model_from_the_hub_joins_the_picker_compare_and_evaluate(page, serve, repos, tiny_checkpoints, monkeypatch):
    def look_up(repo):
        page.get_by_label("Hub repo").fill(repo)
        page.get_by_role("button", name="Look it up").click()

    allowed, download = threading.Event(), HubCheckpoint.download
    monkeypatch.setattr(HubCheckpoint, "download", lambda found: allowed.wait(60) and download(found))
    page.goto(serve(library := Library([Checkpoint.open(tiny_checkpoints["bsean"])])))
    unfold(page, "Load a model from")
    status, add = page.locator("#hub"), page.get_by_role("button", name="Download and add")
    look_up("me/damaged")
    add.dblclick()
    expect(status.locator("progress")).to_be_visible()
    allowed.set()
    expect(status).to_contain_text("of 'me/damaged' is missing or damaged")
    assert list(library.checkpoints) == ["tiny-bsean"]
    look_up("me/ours")
    expect(status).to_contain_text("MB for the checkpoint")
    add.click()
    expect(page.get_by_role("radio", name="MFFFND-Co · me/ours")).to_be_checked()

    upload(page, photo := encoded(picture(1), "JPEG"))
    submit(page, "hoax")
    shown_probability(page)
    page.reload()
    expect(page.get_by_role("radio", name="MFFFND-Co · me/ours")).to_be_checked()
    page.locator("#analyse").click()
    expected = Detector.from_pretrained(tiny_checkpoints["mfffnd"]).predict(Post("hoax", photo))
    assert shown_probability(page) == pytest.approx(expected.p_fake, abs=1e-6)
    switch_to(page, "Compare models")
    expect(page.locator("#comparison [data-p-fake]")).to_have_count(2)
    open_tab(page, "Evaluate")
    expect(page.locator("#matrices button")).to_have_count(4)
    pick(page, "Compare with", "me/ours")
    expect(page.locator("#matrices button")).to_have_count(8)


@pytest.mark.parametrize(
    ("host", "environment", "teaching", "offered"),
    [
        (None, {}, False, True),
        ("0.0.0.0", {}, False, False),
        ("127.0.0.1", {}, True, False),
        (None, {"GRADIO_SERVER_NAME": "0.0.0.0"}, False, False),
        (None, {"SPACE_ID": "me/app"}, False, False),
    ],
)
def test_only_an_app_that_nobody_else_can_reach_offers_the_box(
    library, monkeypatch, host, environment, teaching, offered
):
    def build_app(*_, can_add_models):
        raise SystemExit(can_add_models)

    monkeypatch.setattr("postlens.app.page.build_app", build_app)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SystemExit) as built:
        start(library, lesson=Lesson(lambda: Casebook().examples) if teaching else None, host=host)
    assert built.value.code == offered
