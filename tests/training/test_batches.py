import pickle
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from postlens import Photo
from postlens.detectors.registry import build_model
from postlens.photos.augmentation import reposted
from postlens.training.batches import Batcher, distinct_inputs
from postlens.training.recipe import load_recipe
from tests.made_up import encoded, picture


def test_a_worker_is_sent_no_weights_and_makes_the_same_batch(recipes, dataset, disk_cache):
    """On macOS and Windows a worker gets its batcher by pickle."""
    model = build_model(load_recipe(recipes["mfffnd"], ["backbones.text.fine_tune=true"]))
    batcher, rows = Batcher(model.encoders, disk_cache), [(example, 0) for example in dataset.examples[:3]]
    expected, sent = batcher(rows), pickle.dumps(batcher)
    assert b"torch.nn" not in sent
    assert_close(pickle.loads(sent)(rows), expected)


@pytest.mark.slow
def test_a_repost_tells_nothing_of_its_files_format_or_size():
    def copies(size, format):
        files = [reposted(Photo(encoded(picture(seed, size), format))) for seed in range(40)]
        return sum(each.read_bytes().startswith(b"\x89PNG") for each in files), [each.header.size[0] for each in files]

    for pngs, widths in copies((900, 600), "PNG"), copies((200, 150), "JPEG"):
        assert 2 <= pngs <= 15
        assert 128 <= min(widths) < 160 < 270 < max(widths) <= 300


def test_a_batch_with_reposts_holds_each_post_twice_with_its_label(recipes, dataset, disk_cache):
    model, examples = build_model(load_recipe(recipes["mfffnd"])), dataset.examples[:2]
    reposts = {example.post.photo: reposted(example.post.photo) for example in examples}
    inputs, targets = Batcher(model.encoders, disk_cache, reposts)([(examples[0], 5), (examples[1], 7)])
    assert (targets["label"].tolist(), targets["event"].tolist()) == ([0, 1, 0, 1], [5, 7, 5, 7])
    assert torch.equal(*inputs["words"].chunk(2))
    assert not torch.equal(*inputs["dct_histograms"].chunk(2))


def test_retweets_are_scored_once_and_each_gets_its_own_inputs_result(recipes, dataset):
    first, second = dataset.examples[:2]
    retweet = replace(first, post=replace(first.post, text=f"RT @someone: {first.post.text}", id="retweet"))
    recaptioned = replace(first, post=replace(first.post, image=second.post.image))
    encoders = build_model(load_recipe(recipes["bsean"])).encoders
    distinct, indices = distinct_inputs(encoders, [first, second, retweet, recaptioned])
    assert len(distinct) == 3
    assert [distinct[index] for index in indices] == [retweet, second, retweet, recaptioned]
