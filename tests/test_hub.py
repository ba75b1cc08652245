"""Backbones through the real client and Xet, in a process of their own: Xet reads its settings once."""

import json
import os
import shutil
import subprocess
import sys
import threading

import pytest
from huggingface_hub import SpaceCard, constants, hf_hub_download

from postlens.app.space import Plan
from tests.mock_hub import COMMIT, MockHub, Repo

FILES = {
    name: name.encode()
    for name in (
        *("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"),
        *("preprocessor_config.json", "special_tokens_map.json", "vocab.txt"),
    )
}
FETCH = f"""
import json, sys
from postlens.encoders.backbone import Backbone
from postlens.errors import PostlensError

for repo in sys.argv[1:]:
    backbone = Backbone(id=repo, revision="{COMMIT}")
    try:
        print(json.dumps([backbone.is_available_locally, str(backbone.folder()), backbone.is_available_locally]))
    except PostlensError as error:
        print(json.dumps(str(error)))
"""


@pytest.fixture
def hub(monkeypatch):
    with MockHub() as server:
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        server.repos = {f"me/{name}": Repo({"name": name}, FILES) for name in ("default", "other")}
        server.xet_status = 200
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(hub, tmp_path):
    """For each repo: whether it was at hand, its folder, and whether it is now. Or else the sentence."""

    def fetch(*repos, prefix=(), cache=tmp_path / "ours"):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "home"), "POSTLENS_CACHE": str(cache)}
        command = [*prefix, sys.executable, "-c", FETCH, *repos]
        ended = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True, timeout=60)
        return [json.loads(line) for line in ended.stdout.splitlines()]

    return fetch


@pytest.fixture
def as_a_space(hub, tmp_path):
    """Preloads what a Space's README lists, and returns what to put before a command so that it cannot add to it."""
    if os.name == "nt" or (os.geteuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("No folder can be made read-only here")
    card = SpaceCard(Plan.of("me/lens", False, [], None).files["README.md"].decode())
    home, hub.xet_status = tmp_path / "home", None
    for name in card.data["preload_from_hub"][0].split()[1].split(","):
        hf_hub_download("me/default", name, revision=COMMIT, cache_dir=home / "hub", token=False)
    hub.requests, hub.xet_status = [], 200
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    yield ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []  # Root ignores the modes.
    subprocess.run(["chmod", "-R", "u+w", home], check=True)


def snapshot(cache, name):
    return cache / "hub" / f"models--me--{name}" / "snapshots" / COMMIT


def test_weights_come_through_xet_and_then_need_no_network(hub, fetch, tmp_path):
    folder = snapshot(tmp_path / "home", "other")
    assert fetch("me/other") == [[False, str(folder), True]]
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == FILES
    assert any(path.startswith("/xet/chunks/") for path, _ in hub.requests)
    hub.requests.clear()
    assert (fetch("me/other"), hub.requests) == ([[True, str(folder), True]], [])


def test_weights_that_another_program_left_get_the_files_that_go_with_them(hub, fetch, tmp_path):
    hub.xet_status, cache = None, tmp_path / "home" / "hub"
    hf_hub_download("me/other", "model.safetensors", revision=COMMIT, cache_dir=cache, token=False)
    fetch("me/other")
    assert {path.name for path in snapshot(tmp_path / "home", "other").iterdir()} == set(FILES)


def test_a_failure_of_xet_gets_a_sentence(hub, fetch):
    hub.xet_status = 403
    [sentence] = fetch("me/other")
    assert sentence.startswith("'me/other' has to be downloaded once, but that failed: the transfer through Xet")


def test_a_read_only_cache_serves_what_was_preloaded_and_the_rest_goes_to_ours(hub, fetch, as_a_space, tmp_path):
    default, other = snapshot(tmp_path / "home", "default"), snapshot(tmp_path / "ours", "other")
    assert fetch("me/default", "me/other", prefix=as_a_space) == [[True, str(default), True], [False, str(other), True]]
    assert {path.name: path.read_bytes() for path in other.iterdir()} == FILES
    assert not any("me/default" in path for path, _ in hub.requests)


def test_with_nowhere_to_write_a_download_names_the_folder(fetch, as_a_space, tmp_path):
    [sentence] = fetch("me/other", prefix=as_a_space, cache=tmp_path / "home" / "ours")
    assert f"Permission denied ('{tmp_path / 'home' / 'ours'}" in sentence
