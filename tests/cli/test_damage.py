"""Files cut short, a full disk, and a signal in the middle of writing."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
import torch

from postlens.detectors.checkpoint import Checkpoint
from postlens.encoders.backbone import Backbone
from postlens.encoders.captioner import Captioner
from postlens.encoders.loading import load_module, text_model
from postlens.encoders.text import load_tokenizer
from postlens.errors import PostlensError
from postlens.post import Post
from tests.made_up import encoded, picture

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signal or limit")


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.fixture
def train(postlens, recipes, table, tmp_path, monkeypatch):
    monkeypatch.setenv("POSTLENS_CACHE", str(tmp_path / "cache"))
    settings = "--data", table, "--set", "training.epochs=1", "--out"
    return lambda name: postlens("train", recipes["bsean"], *settings, tmp_path / name)


@pytest.fixture
def backbone_folder(tiny_checkpoints, tmp_path):
    return shutil.copytree(Checkpoint.open(tiny_checkpoints["bsean"]).config.backbones["text"].id, tmp_path / "bert")


def test_damaged_caches_mend_themselves_and_an_empty_out_folder_is_taken(train, tmp_path):
    first = train("first")
    files = [path for path in (tmp_path / "cache").rglob("*") if path.suffix in (".safetensors", ".json")]
    sizes = [path.stat().st_size for path in files]
    for path in files:
        halve(path) if path.suffix == ".safetensors" else path.write_bytes(b"")
    (tmp_path / "second").mkdir()
    assert train("second").status == first.status == 0
    assert [path.stat().st_size for path in files] == sizes


def test_captions_go_on_after_half_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(Captioner, "generate", lambda _, photos: ["a river"] * len(photos))
    posts, journal = [Post("a", encoded(picture(number))) for number in range(2)], tmp_path / "captions.jsonl"
    Captioner(Backbone(id="made/up")).fill(posts[:1], journal)
    halve(journal)
    Captioner(Backbone(id="made/up")).fill(posts, journal)
    monkeypatch.setattr(Captioner, "generate", None)
    (later := Captioner(Backbone(id="made/up"))).fill(posts, journal)
    assert [post.caption for post in later.captioned(posts)] == ["a river"] * 2


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_users_truncated_backbone_is_named(backbone_folder, name):
    halve(backbone_folder / name)
    with pytest.raises(PostlensError, match=f"{name}' is damaged or incomplete"):
        load_module(text_model, backbone := Backbone(id=str(backbone_folder)))
        load_tokenizer(backbone)


def test_a_truncated_download_is_fetched_again(backbone_folder, monkeypatch):
    def download(_):
        if not weights.exists():
            weights.write_bytes(whole)
        return backbone_folder

    whole = (weights := backbone_folder / "model.safetensors").read_bytes()
    halve(weights)
    monkeypatch.setattr(Backbone, "folder", download)
    assert isinstance(load_module(text_model, Backbone(id="made/truncated")), torch.nn.Module)
    assert weights.read_bytes() == whole


@posix
def test_a_full_disk_gets_a_sentence_that_names_the_file_and_training_then_goes_on(train, tmp_path):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, usual[1]))
    try:
        refused = train("out").status
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert refused.startswith("There is no room on the disk for '/")
    assert (list(tmp_path.rglob(".partial*")), (tmp_path / "out").exists()) == ([], False)
    assert train("out").status == 0


@posix
def test_sigterm_leaves_no_partial_folder(tmp_path):
    script = f"""import pathlib, time, postlens.cli, postlens.files as files
@postlens.cli.commands.command()
def write():
    with files.replacing(pathlib.Path({str(tmp_path / "out")!r})) as folder:
        folder.mkdir()
        print(flush=True)
        time.sleep(60)
postlens.cli.main()"""
    writer = subprocess.Popen([sys.executable, "-c", script, "write"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    writer.stdout.readline()
    assert list(tmp_path.iterdir())
    writer.send_signal(signal.SIGTERM)
    assert (b"Traceback" in writer.communicate()[1], list(tmp_path.iterdir())) == (False, [])
