"""What must hold of both papers' networks, in every variant, and of their baselines'."""

import pytest
import torch
from torch.testing import assert_close

from bsean import BSEAN, BSEANConfig
from mfffnd import MFFFND, MFFFNDConfig
from postlens.detectors.registry import model_class
from postlens.encoders.base import collate
from tests.variants import ALL, VARIANTS

pytestmark = pytest.mark.parametrize(("architecture", "variant"), [*ALL, ("mcan", ""), ("mvae", "")])
SIZES = {"word_width": 6, "region_width": 5, "width": 16}


@pytest.fixture
def network(architecture, variant):
    torch.manual_seed(0)
    if not variant:
        model = model_class(architecture)
        return model.network_class(model.config_class(**SIZES)).eval()
    sizes = SIZES | {"heads": 2} | VARIANTS[architecture][variant]
    return (BSEAN(BSEANConfig(filters=4, **sizes)) if architecture == "bsean" else MFFFND(MFFFNDConfig(**sizes))).eval()


def features(architecture, words):
    return {
        "words": torch.randn(words, 3, 6) if architecture == "bsean" else torch.randn(words, 6),
        "word_mask": torch.ones(words, dtype=torch.bool),
        "caption_words": torch.randn(words + 1, 6),
        "caption_word_mask": torch.ones(words + 1, dtype=torch.bool),
        "regions": torch.randn(4, 5),
        "dct_histograms": torch.rand(64, 500) / 25,
    }


def test_padding_and_batch_mates_change_no_prediction(network, architecture):
    short, long = features(architecture, 2), features(architecture, 9)
    batch = collate([short, long])
    batch["words"][0, 2:] = batch["caption_words"][0, 3:] = 100  # A backbone does not leave zeros there.
    assert_close(network(batch).logits[0], network(collate([short])).logits[0])


def test_every_parameter_gets_a_gradient(network, architecture):
    output = network.train()(collate([features(architecture, words) for words in (3, 5, 4, 8)]))
    network.loss(output, {"label": torch.tensor([0, 1, 1, 0]), "event": torch.tensor([0, 1, 2, 0])}).backward()
    learning = {name: each.grad for name, each in network.named_parameters() if each.requires_grad}
    assert [name for name, grad in learning.items() if grad is None or not grad.any() or grad.isnan().any()] == []
