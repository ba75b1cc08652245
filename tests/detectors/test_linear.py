import pytest
import torch
import torch.nn.functional as F

from postlens.detectors.baselines.linear import GatedProbes, LinearConfig

WIDTH, POSTS = 64, 256


def posts(seed):
    """Fake texts lie on one side of the first axis. A photo is near its text, but for half of the fakes."""
    random = torch.Generator().manual_seed(seed)
    label, topic = torch.arange(POSTS) % 2, torch.randn(POSTS, WIDTH, generator=random)
    text = topic + 3 * torch.eye(WIDTH)[0] * (label[:, None] - 0.5)
    unrelated = (torch.arange(POSTS) % 4 == 1)[:, None]
    image = topic.where(~unrelated, topic.roll(1, dims=0)) + torch.randn(POSTS, WIDTH, generator=random)
    return {"words": F.normalize(text)[:, None], "regions": F.normalize(image)[:, None]}, label


def swapped(features):
    return features | {"regions": features["regions"].roll(1, dims=0)}


def fitted(**settings):
    network, (features, label) = GatedProbes(LinearConfig(WIDTH, **settings)), posts(0)
    network.fit_statistics(features["words"][:, 0], features["regions"][:, 0])
    optimizer = torch.optim.Adam(network.parameters(), 0.05)
    for _ in range(80):
        optimizer.zero_grad()
        network.loss(network(features), {"label": label}).backward()
        optimizer.step()
    return network.requires_grad_(False)


def test_a_swapped_photo_raises_the_deviation_closes_the_text_gate_and_points_to_fake():
    network, (features, label) = fitted(), posts(1)
    own, other = network(features), network(swapped(features))
    assert own.deviation[label == 0].mean() < 0.5 < 1.5 < other.deviation.mean()
    assert other.gates[:, 0].mean() < own.gates[:, 0].mean() - 0.1
    assert own.logits[label == 0, 1].mean() < 0 < other.logits[label == 0, 1].mean()


def test_without_gates_they_stay_at_a_half():
    assert fitted(gates=False)(swapped(posts(1)[0])).gates.unique().tolist() == [0.5]


@pytest.mark.parametrize("evidence", [(-2, -1), (3, -1), (2, 4)])
def test_a_worse_fit_never_lowers_the_score_and_a_better_one_never_cancels_a_hoaxs_signs(evidence):
    network, mismatches = fitted(), torch.linspace(-30, 10, 81)
    scores = network.classify(*(torch.full((81,), float(side)) for side in evidence), mismatches)
    assert (scores.diff() >= 0).all()
    assert scores[-1] > scores[0] >= sum(evidence) + network.bias - 1e-4


def test_a_copy_of_the_same_photo_is_no_mismatch():
    network, (features, label) = GatedProbes(LinearConfig(WIDTH)), posts(0)
    texts, one_photo = features["words"][:, 0], features["regions"][:1, 0].expand(POSTS, -1)
    own_photo_alone = F.softplus(network.mismatch(texts @ one_photo[0]))[label == 0].mean()
    assert network.pairs_loss(texts, one_photo, label == 0).item() == pytest.approx(own_photo_alone.item())
