import shutil
from types import SimpleNamespace

import pytest
import torch
from torch.testing import assert_close

from postlens import Post, PostlensError, versions
from postlens.encoders.base import Encoder
from postlens.encoders.cache import DiskCache, MemoryCache
from postlens.encoders.image import ImageEncoder
from postlens.training.recipe import load_recipe


class Counting(Encoder):
    def __init__(self, dies_after=None):
        self.calls, self.dies_after = 0, dies_after

    def key(self, post):
        return post.text

    def prepare(self, post):
        if self.calls == self.dies_after:
            raise KeyboardInterrupt
        self.calls += 1
        return {"number": torch.tensor([float(post.text)])}


@pytest.fixture
def disk(tmp_path):
    return DiskCache(tmp_path)


@pytest.mark.parametrize("on_disk", [True, False])
def test_each_distinct_input_is_encoded_once(disk, on_disk):
    cache, encoder = disk if on_disk else MemoryCache(), Counting()
    for _ in range(2):
        features = cache.features(encoder, [Post("1"), Post("2"), Post("1")])
    assert ([each["number"].item() for each in features], encoder.calls) == ([1, 2, 1], 2)


def test_a_killed_fill_resumes(disk):
    posts = [Post(str(number)) for number in range(100)]
    with pytest.raises(KeyboardInterrupt):
        disk.fill([Counting(dies_after=60)], posts)
    disk.fill([encoder := Counting()], posts)
    assert 40 <= encoder.calls < 60


def test_a_fill_mends_damaged_files(disk):
    posts = [Post("1"), Post("2")]
    disk.fill([Counting()], posts)
    damaged = next(disk.folder.rglob("*.safetensors"))
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:-1])
    disk.fill([encoder := Counting()], posts)
    assert (damaged.read_bytes(), encoder.calls) == (whole, 1)


def test_a_full_disk_is_noticed_before_it_is_filled(disk, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(PostlensError, match="POSTLENS_CACHE"):
        disk.fill([encoder := Counting()], [Post(str(number)) for number in range(100)])
    assert encoder.calls <= 16


def test_a_prediction_leaves_nothing_on_disk(detector, post, tmp_path, monkeypatch):
    monkeypatch.setenv("POSTLENS_CACHE", str(tmp_path))
    assert detector.predict(post).p_fake is not None
    assert list(tmp_path.iterdir()) == []


class Mirrored(ImageEncoder):
    def pixels(self, post):
        return super().pixels(post).flip(-1)


def test_encoders_on_one_backbone_never_get_each_others_features(disk, recipes, post):
    recipe = load_recipe(recipes["mfffnd"]).pinned()
    backbone, preprocessing = recipe.backbones["image"], recipe.preprocessing
    encoders = [
        ImageEncoder(backbone, preprocessing),
        Mirrored(backbone, preprocessing),
        ImageEncoder(backbone, preprocessing, prefix="scene_"),
        ImageEncoder(backbone, preprocessing, dtype=torch.bfloat16),
        ImageEncoder(backbone, preprocessing.model_copy(update={"image_detail": 16})),
    ]
    for encoder in encoders:
        assert_close(disk.features(encoder, [post]), encoder.encode([post]), rtol=0, atol=0)


@pytest.mark.parametrize(("owner", "number"), [(versions, "FEATURES"), (Counting, "version")])
def test_features_of_an_older_version_are_made_again(disk, monkeypatch, owner, number):
    disk.features(encoder := Counting(), [Post("1")])
    monkeypatch.setattr(owner, number, getattr(owner, number) + 1)
    disk.features(encoder, [Post("1")])
    assert encoder.calls == 2
