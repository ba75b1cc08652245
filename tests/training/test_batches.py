import pickle

import torch
from torch.testing import assert_close

from postlens import Photo
from postlens.detectors.registry import build_model
from postlens.photos.reposts import reposted
from postlens.training import loop
from postlens.training.batches import Batcher
from postlens.training.recipe import load_recipe
from tests.made_up import encoded, picture


def test_a_worker_is_sent_no_weights_and_makes_the_same_batch(recipes, dataset, disk_cache):
    """On macOS and Windows a worker gets its batcher by pickle."""
    model = build_model(load_recipe(recipes["mfffnd"], ["backbones.text.fine_tune=true"]))
    batcher, rows = Batcher(model.encoders, disk_cache), [(example, 0) for example in dataset.examples[:3]]
    expected, sent = batcher(rows), pickle.dumps(batcher)
    assert b"torch.nn" not in sent
    assert_close(pickle.loads(sent)(rows), expected)


def test_a_repost_tells_nothing_of_its_files_format_or_size():
    def copies(size, format):
        files = [reposted(Photo(encoded(picture(seed, size), format))) for seed in range(40)]
        return sum(each.read_bytes().startswith(b"\x89PNG") for each in files), [each.header.size[0] for each in files]

    for pngs, widths in copies((900, 600), "PNG"), copies((200, 150), "JPEG"):
        assert 2 <= pngs <= 15
        assert 128 <= min(widths) < 160 < 270 < max(widths) <= 300


def test_with_only_reposts_the_network_never_trains_on_an_original(trained, dataset, monkeypatch):
    seen, step = [], loop.Trainer.step

    def watched(trainer, inputs, targets):
        seen.extend(inputs["dct_histograms"].cpu())
        return step(trainer, inputs, targets)

    monkeypatch.setattr(loop.Trainer, "step", watched)
    trained("mfffnd", "epochs=1")
    originals, seen[:] = list(seen), []
    trained("mfffnd", "epochs=1", "reposts=only")
    assert len(seen) == len(originals) == 24
    assert not any(torch.equal(copy, original) for copy in seen for original in originals)
