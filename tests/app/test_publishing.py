"""Publishing, deploying and loading, through the real client and a stand-in Hub."""

import json
import shutil
import threading
import time

import pytest
from huggingface_hub import ModelCard, SpaceCard, constants, hf_api

from postlens import Detector, PostlensError
from postlens.app import space
from postlens.detectors.checkpoint import FILES, WEIGHTS, Checkpoint, shipped_names
from postlens.files import assets
from tests.mock_hub import COMMIT, TOKEN, VERDICT, MockHub, Repo


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """The client reads HF_ENDPOINT and its like at import, so they are replaced where it keeps them."""
    with MockHub() as server:
        for name, value in {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_TOKEN_PATH": str(tmp_path / "no-token"),
            "HF_HUB_DISABLE_XET": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        monkeypatch.setattr(time, "sleep", lambda _: None)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tiny_checkpoints, tmp_path):
    copy = shutil.copytree(tiny_checkpoints["bsean"], tmp_path / "mine")
    (copy / "posts.csv").write_text("my data", encoding="utf-8")
    return copy


def test_a_published_checkpoint_loads_back_to_the_same_answers(postlens, hub, folder, table):
    result = postlens("publish", folder, "me/mine")
    repo = hub.repos["me/mine"]
    assert (result.out.strip(), set(repo.files), repo.private) == (f"me/mine@{COMMIT}", set(FILES), True)
    card = ModelCard(repo.files["README.md"].decode())
    assert {each.metric_type for each in card.data.eval_results} >= {"accuracy", "auc"}
    assert "--checkpoint me/mine " in card.text

    repo.files["code.py"] = b"raise"
    here, there = (
        [
            json.loads(line)["p_fake"]
            for line in postlens("predict", "--table", table, "--json", "--checkpoint", each).out.splitlines()
        ]
        for each in (folder, result.out.strip())
    )
    assert here == there != []
    assert not (Detector.from_pretrained("me/mine").checkpoint.folder / "code.py").exists()


def test_shipped_checkpoints_are_published_by_name_or_all_at_once(postlens, hub):
    assert postlens("publish", "bsean-plus", "me/plus").out.strip() == f"me/plus@{COMMIT}"
    printed = postlens("publish", "all", "me").out.split()
    assert printed == [f"me/postlens-{name}@{COMMIT}" for name in shipped_names()]
    for name in shipped_names():
        files = hub.repos[f"me/postlens-{name}"].files
        assert files[WEIGHTS] == (assets() / "checkpoints" / name / WEIGHTS).read_bytes()
        assert f"--checkpoint me/postlens-{name} " in files["README.md"].decode()
    assert Checkpoint.open(printed[-1]).config == Checkpoint.open(shipped_names()[-1]).config


@pytest.mark.parametrize(("source", "cause"), [("all", "only the user"), ("plus", "bsean-plus"), ("a/b", "a folder")])
def test_a_mistake_in_what_to_publish_is_explained(postlens, hub, source, cause):
    assert (cause in postlens("publish", source, "me/mine").status, hub.repos) == (True, {})


def test_an_interrupted_download_gets_a_sentence_and_the_next_try_works(postlens, hub, folder, post):
    postlens("publish", folder, "me/mine")
    hub.breaks_downloads = True
    with pytest.raises(PostlensError, match="has to be downloaded once, but that failed"):
        Detector.from_pretrained(f"me/mine@{COMMIT}")
    hub.breaks_downloads = False
    assert (
        Detector.from_pretrained(f"me/mine@{COMMIT}").predict(post).p_fake
        == Detector.from_pretrained(folder).predict(post).p_fake
    )


@pytest.mark.parametrize("command", ["publish", "deploy"])
@pytest.mark.parametrize(
    ("token", "repo", "cause"),
    [
        ("", "me/a", "no Hugging Face token"),
        ("hf_wrong", "me/a", "refused your token"),
        (TOKEN, "others/a", "may not write to 'others/a'"),
        (TOKEN, "me/a", "paid plan; a free account gets up to two ZeroGPU Spaces"),
        (TOKEN, "a b", "not a name"),
    ],
)
def test_a_refusal_is_explained_and_leaves_nothing(postlens, hub, folder, monkeypatch, command, token, repo, cause):
    monkeypatch.setenv("HF_TOKEN", token)
    hub.demands_payment = True
    arguments = [folder, repo] if command == "publish" else [repo]
    assert cause in postlens(command, *arguments).status
    assert hub.repos == {}


def test_nothing_goes_into_a_public_repo_unasked(postlens, hub, folder):
    postlens("publish", folder, "me/mine", "--public")
    hub.repos["me/mine"].files.clear()
    assert "add --public" in postlens("publish", folder, "me/mine").status
    assert hub.repos["me/mine"].files == {}


def test_someone_elses_work_under_that_name_is_left_as_it_is(postlens, hub, folder):
    hub.repos["me/other"] = other = Repo({"name": "other", "visibility": "private"}, {"app.py": b"mine"})
    for command in ["deploy"], ["publish", folder]:
        assert "something other than" in postlens(*command, "me/other", "--public").status
    assert (other.files, other.private) == ({"app.py": b"mine"}, True)


def test_a_space_gets_the_listed_files_and_zero_gpu_and_is_private(postlens, hub):
    listed = postlens("deploy", "me/lens", "--dry-run").out.splitlines()
    assert hub.repos == {}
    assert postlens("deploy", "me/lens").out.strip() == f"{hub.url}/spaces/me/lens"
    repo = hub.repos["me/lens"]
    assert (sorted(repo.files), repo.private, repo.settings["hardware"]) == (sorted(listed), True, "zero-a10g")
    assert SpaceCard(repo.files["README.md"].decode()).data.python_version.startswith("3.12")
    assert sorted(space.CHECKPOINTS) == sorted(shipped_names())
    pages = {path.name for path in (assets().parent / "postlens").rglob("*") if path.suffix in (".html", ".css", ".js")}
    assert pages <= {name.rpartition("/")[2] for name in listed}


def test_a_second_deploy_adds_public_repos_and_drops_our_stale_files(postlens, hub, folder):
    postlens("deploy", "me/lens")
    repo = hub.repos["me/lens"]
    repo.files |= {"postlens/old.py": b"", "notes.txt": b"mine"}
    again = "deploy", "me/lens", "--public", "--hardware", "cpu-basic", "--checkpoint", "me/mine"
    assert "neither a folder nor a Hugging Face repo" in postlens(*again).status
    postlens("publish", folder, "me/mine")
    assert "is private" in postlens(*again).status
    postlens("publish", folder, "me/mine", "--public")
    hub.stages = [*["stale RUNNING"] * 12, "RUNNING_BUILDING", "RUNNING_APP_STARTING", "RUNNING"]
    assert postlens(*again).status == 0
    assert (hub.stages, repo.private, repo.settings["flavor"]) == (["RUNNING"], False, "cpu-basic")
    assert ("postlens/old.py" in repo.files, "notes.txt" in repo.files) == (False, True)
    assert b"--checkpoint=me/mine" in repo.files["app.py"]


@pytest.mark.parametrize(("stage", "log"), [("BUILD_ERROR", "build"), ("RUNTIME_ERROR", "run")])
def test_a_failed_space_prints_the_end_of_its_log(postlens, hub, stage, log):
    hub.stages = ["BUILDING", stage]
    lines = postlens("deploy", "me/lens").status.splitlines()
    assert (stage in lines[0], lines[-1], len(lines)) == (True, f"{log} line 99", 2 + space.LOG_LINES)


@pytest.mark.parametrize("before", ["NO_APP_FILE", "stale BUILD_ERROR"])
def test_the_stage_from_before_an_upload_is_not_its_outcome(postlens, hub, before):
    hub.stages = [*[before] * 12, "BUILDING", "RUNNING"]
    assert postlens("deploy", "me/lens").status == 0


def test_a_space_that_keeps_running_its_earlier_upload_is_no_success(postlens, hub):
    hub.stages = ["stale RUNNING"]
    assert "still runs an earlier upload" in postlens("deploy", "me/lens").status


def test_a_config_error_comes_with_the_hubs_cause_and_no_log(postlens, monkeypatch):
    monkeypatch.setattr(space, "TORCH", "2.14.1")
    assert postlens("deploy", "me/lens").status == (
        "The Space stopped at CONFIG_ERROR. The Hub says: torch version in requirements.txt is not compatible with "
        "ZeroGPU."
    )


def test_rejected_front_matter_gets_a_sentence_that_names_the_key(postlens, hub, folder):
    (folder / "README.md").write_text("---\nlicense: Mine\n---\n", encoding="utf-8")
    status = postlens("publish", folder, "me/mine").status
    assert status == 'The Hub rejects the front matter of README.md: "license" is not allowed that value.'


@pytest.mark.parametrize("public", [False, True])
def test_a_space_is_asked_for_a_verdict_and_sees_the_token_only_if_private(postlens, hub, public):
    hub.answers = [503, 502, VERDICT, 500]
    assert postlens("deploy", "me/lens", *(["--public"] if public else [])).status == 0
    assert hub.answers == [500]
    assert {signed_in for path, signed_in in hub.requests if path.startswith("/apps/")} == {not public}


@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        ('event: error\ndata: {"error": "The disk is full."}\n\n', "The cause: The disk is full."),
        ("event: error\ndata: null\n\n", "/spaces/me/lens."),
        ("event: heartbeat\ndata: null\n\n", "did not answer in time."),
        (503, "status 503."),
    ],
)
def test_a_running_space_that_gives_no_verdict_fails_the_deploy(postlens, hub, answer, ending):
    hub.answers = [answer]
    result = postlens("deploy", "me/lens")
    assert result.status.startswith("The Space runs but gave no verdict")
    assert (result.status.endswith(ending), result.out) == (True, "")
