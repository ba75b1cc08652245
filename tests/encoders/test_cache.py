import shutil
from types import SimpleNamespace

import pytest
import torch

from postlens import Post, PostlensError
from postlens.encoders.base import Encoder
from postlens.encoders.cache import DiskCache, MemoryCache
from postlens.encoders.captioner import Captioner
from postlens.encoders.hub import Backbone
from tests.made_up import encoded, picture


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


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("POSTLENS_CACHE", str(tmp_path))


@pytest.mark.parametrize("kind", [DiskCache, MemoryCache])
def test_each_distinct_input_is_encoded_once(kind):
    cache, encoder = kind(), Counting()
    for _ in range(2):
        features = cache.features(encoder, [Post("1"), Post("2"), Post("1")])
    assert ([each["number"].item() for each in features], encoder.calls) == ([1, 2, 1], 2)


def test_a_killed_fill_resumes():
    posts = [Post(str(number)) for number in range(100)]
    with pytest.raises(KeyboardInterrupt):
        DiskCache().fill(Counting(dies_after=60), posts)
    DiskCache().fill(encoder := Counting(), posts)
    assert 40 <= encoder.calls < 60


def test_a_full_disk_is_noticed_before_it_is_filled(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    with pytest.raises(PostlensError, match="POSTLENS_CACHE"):
        DiskCache().fill(encoder := Counting(), [Post(str(number)) for number in range(100)])
    assert encoder.calls <= 16


def test_a_data_sets_captions_are_kept_and_a_visitors_are_not(monkeypatch):
    asked = []
    monkeypatch.setattr(Captioner, "generate", lambda _, photos: asked.extend(photos) or ["generated"] * len(photos))
    stored, visitors = (Post("text", encoded(picture(seed))) for seed in (0, 1))
    given = Post("text", encoded(picture(2)), caption="given")
    for _restart in range(2):
        captioner = Captioner(Backbone(id="made/up"))
        captioner.fill([stored, stored, given])
        captions = [post.caption for post in captioner.captioned([stored, visitors, given])]
    assert captions == ["generated", "generated", "given"]
    assert asked == [stored.image, visitors.image, visitors.image]


def test_a_prediction_leaves_nothing_on_disk(detector, post, tmp_path):
    assert detector.predict(post).p_fake is not None
    assert list(tmp_path.iterdir()) == []
