import shutil

import pytest

from postlens.encoders.backbone import Backbone
from postlens.training.recipe import load_recipe


@pytest.mark.parametrize("file", ["model.safetensors", "config.json"])
def test_a_backbone_folder_whose_files_changed_has_another_revision(recipes, tmp_path, file):
    folder = shutil.copytree(load_recipe(recipes["mfffnd"]).backbones["image"].id, tmp_path / "backbone")
    before = Backbone(id=str(folder)).pinned()
    (folder / file).write_bytes((folder / file).read_bytes() + b" ")
    assert before.pinned().revision != before.revision


def test_a_branch_is_pinned_to_its_commit(tmp_path, monkeypatch):
    (commit := tmp_path / ("a" * 40)).mkdir()
    (commit / "model.safetensors").touch()
    monkeypatch.setattr(Backbone, "folder", lambda _: commit)
    assert Backbone(id="made/up", revision="main", megabytes=5).pinned().revision == commit.name
