"""BSEAN+'s network, on made-up vectors in which each region shows one word."""

from functools import cache

import pytest
import torch
import torch.nn.functional as F

from postlens.detectors.plus.config import PlusConfig
from postlens.detectors.plus.network import BSEANPlus

WIDTH, POSTS, REGIONS, SIDE = 32, 64, 4, 4
PLACES = torch.arange(POSTS)


def posts(seed):
    """The first two words are in the first two regions, and the third is nowhere. Fakes have an edited patch."""
    random = torch.Generator().manual_seed(seed)
    things, label = F.normalize(torch.randn(POSTS, REGIONS + 1, WIDTH, generator=random), dim=2), PLACES % 2
    regions = things[:, :REGIONS] / 2
    mask = F.one_hot(torch.randint(SIDE**2, (POSTS,), generator=random), SIDE**2) * label[:, None]
    features = {
        "words": F.normalize(regions.mean(dim=1))[:, None],
        "content_words": things[:, [0, 1, REGIONS]],
        "content_word_mask": torch.ones(POSTS, 3, dtype=torch.bool),
        "regions": regions,
        "patches": torch.randn(POSTS, SIDE**2, 6, generator=random) / 2 + 2 * mask[..., None],
    }
    known = {"has_text": PLACES >= 0, "has_mask": label == 1, "mask": mask.view(-1, SIDE, SIDE).float()}
    return features, {"label": label, "event": PLACES % 3} | known


def swapped(features):
    return features | {"regions": features["regions"].roll(1, dims=0)}


@cache
def fitted(steps=60, **settings):
    torch.manual_seed(0)
    network, (features, _) = BSEANPlus(PlusConfig(WIDTH, 6, 3, WIDTH + 2, 8, 8, **settings)), posts(0)
    network.space.fit(features["words"][:, 0], features["content_words"].flatten(0, 1), features["regions"])
    quick = {*network.parameters(recurse=False), *network.patch_head.parameters()}
    groups = [{"params": [each], "lr": 0.03 if each in quick else 0.002} for each in network.parameters()]
    optimizer = torch.optim.Adam(groups)
    for step in range(steps):
        features, targets = posts(step + 2)
        optimizer.zero_grad()
        network.loss(network(features), targets).backward()
        optimizer.step()
    return network.eval().requires_grad_(False)


@pytest.mark.slow
def test_a_word_attends_to_its_own_region_and_one_that_is_nowhere_attends_to_nothing_more_often():
    attention = fitted()(posts(1)[0]).pairs.attention[:, 1:]
    assert (attention[:, :2].argmax(dim=2) == torch.arange(2)).float().mean() > 0.9
    assert attention[:, 2, -1].mean() > attention[:, :2, -1].mean() + 0.2


def test_a_swapped_photo_raises_the_deviation_and_closes_both_gates():
    network, (features, _) = fitted(), posts(1)
    own, other = (network(each).pairs.gated for each in (features, swapped(features)))
    assert (other.deviation > own.deviation).float().mean() > 0.95
    assert other.gate_text.mean() < own.gate_text.mean() - 0.3
    assert other.gate_image.mean() < own.gate_image.mean() - 0.3


@pytest.mark.slow
def test_masks_teach_where_an_edit_lies_and_nothing_else_does():
    features, targets = posts(1)
    edited = targets["mask"][1::2].flatten(1).argmax(dim=1)
    taught, untaught = (
        (network(features).patch_logits[1::2].flatten(1).argmax(dim=1) == edited).float().mean()
        for network in (fitted(), fitted(lambda_masks=0))
    )
    assert untaught < 0.5 < 0.9 < taught
    logits = fitted()(features).logits[:, 1]
    assert logits[1::2].min() > logits[::2].median()


def test_a_post_gets_the_same_answer_alone_and_beside_a_longer_one():
    network, features = fitted(), {name: values[:2] for name, values in posts(1)[0].items()}
    features["content_word_mask"] = torch.tensor([[False] * 3, [True] * 3])
    alone = {name: values[:1, :0] if "content" in name else values[:1] for name, values in features.items()}
    assert network(alone).logits[0] == pytest.approx(network(features).logits[0], abs=1e-4)


def test_holding_the_deviation_and_the_picture_at_their_own_values_changes_nothing():
    network, (features, _) = fitted(), posts(1)
    free = network(features)
    held = features | {"deviation": free.pairs.gated.deviation, "picture": features["regions"].mean(dim=1)}
    assert network(held).logits.allclose(free.logits, atol=1e-4)
    assert network(held | {"deviation": held["deviation"] + 1}).terms.mismatch.min() > free.terms.mismatch.max()


@pytest.mark.parametrize("module", ["bmmn", "sie", "sdc", "dal"])
def test_it_trains_without_any_one_of_the_papers_modules(module):
    network = fitted(steps=2, **{module: False})
    assert network(posts(1)[0]).logits.isfinite().all()
    assert len(network.state_dict()) < len(fitted().state_dict())
