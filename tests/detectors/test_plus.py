import pytest
import torch
import torch.nn.functional as F

from postlens.detectors.plus.network import BSEANPlus, PlusConfig

WIDTH, POSTS = 64, 256


def posts(seed):
    """A photo is near its text. Fake texts lie on one side of the first axis."""
    random = torch.Generator().manual_seed(seed)
    label, topic = torch.arange(POSTS) % 2, torch.randn(POSTS, WIDTH, generator=random)
    text = topic + 3 * torch.eye(WIDTH)[0] * (label[:, None] - 0.5)
    image = topic + torch.randn(POSTS, WIDTH, generator=random)
    return {"words": F.normalize(text)[:, None], "regions": F.normalize(image)[:, None]}, label


def swapped(features):
    return features | {"regions": features["regions"].roll(1, dims=0)}


def fitted(**settings):
    network, (features, label) = BSEANPlus(PlusConfig(WIDTH, **settings)), posts(0)
    network.fit_statistics(features["words"][:, 0], features["regions"][:, 0], torch.zeros(WIDTH))
    optimizer = torch.optim.Adam(network.parameters(), 0.05)
    for _ in range(80):
        optimizer.zero_grad()
        network.loss(network(features), {"label": label, "event": torch.zeros_like(label)}).backward()
        optimizer.step()
    return network.requires_grad_(False)


def test_a_swapped_photo_raises_the_deviation_closes_the_text_gate_and_points_to_fake():
    network, (features, label) = fitted(), posts(1)
    own, other = network(features), network(swapped(features))
    assert own.deviation.mean() < 0.5 < 1.5 < other.deviation.mean()
    assert other.gates[:, 0].mean() < own.gates[:, 0].mean() - 0.1
    assert own.logits[label == 0, 1].mean() < 0 < other.logits[label == 0, 1].mean()


def test_without_gates_they_stay_at_a_half():
    assert fitted(gates=False)(swapped(posts(1)[0])).gates.unique().tolist() == [0.5]


def test_a_cue_scores_in_standard_deviations_before_any_training():
    network, (features, _) = BSEANPlus(PlusConfig(WIDTH, text_cue=2)), posts(0)
    network.fit_statistics(features["words"][:, 0], features["regions"][:, 0], 0.1 * torch.eye(WIDTH)[0])
    evidence = network(features).text.evidence.detach()
    assert (evidence.mean(), evidence.std()) == pytest.approx((0, 2), abs=1e-4)


def test_a_copy_of_the_same_photo_is_no_mismatch():
    network, (features, label) = BSEANPlus(PlusConfig(WIDTH, lambda_pairs=0)), posts(0)
    one_photo = network(features | {"regions": features["regions"][:1].expand(POSTS, -1, -1)})
    assert network.swapping_loss(one_photo.text, one_photo.image, label == 0, torch.zeros(POSTS)) == 0
