import math

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from bsean import BSEANConfig, group_layers
from bsean.bmmn import BMMN, Mapper, attention_entropy, cycle_error
from bsean.dal import DAL
from bsean.sdc import SDC
from bsean.sie import SIE
from bsean.text_cnn import TextCNN
from bsean.tokens import Tokens


def tokens(values, mask=None):
    values = torch.as_tensor(values, dtype=torch.float32)[None]
    return Tokens(values, torch.tensor([mask or [True] * values.shape[1]]))


def test_twelve_layers_are_summed_in_three_groups():
    groups = group_layers([torch.full((1, 2, 1), float(layer)) for layer in range(1, 13)])
    assert groups[0, 0, :, 0].tolist() == [1 + 2 + 3 + 4, 5 + 6 + 7 + 8, 9 + 10 + 11 + 12]


def test_the_text_cnn_convolves_then_pools_over_three_words():
    cnn = TextCNN(word_width=1, kernel_sizes=[1], filters=1, width=1).requires_grad_(False)
    for layer in cnn.convolutions[0], cnn.project:
        layer.weight.fill_(1)
        layer.bias.zero_()
    groups = torch.zeros(1, 5, 3, 1)
    groups[0, :, 0, 0] = torch.tensor([2.0, -9, -9, 1, 50])
    assert cnn(groups, torch.tensor([[True] * 4 + [False]]))[0, :4, 0].tolist() == [2, 2, 1, 1]


def test_the_mapper_weighs_by_tanh_and_gives_padding_zero():
    mapper = Mapper(width=4, heads=1).requires_grad_(False)
    for layer in mapper.query, mapper.key, mapper.value:
        layer.weight.copy_(torch.eye(4))
        layer.bias.zero_()
    target = tokens([[1, 0, 0, 0], [-2, 1, 0, 0], [9, 9, 9, 9]], [True, True, False])
    mapped, weights = mapper(tokens([[2, 0, 0, 0]]), target)
    first, second = math.tanh(2 / 2), math.tanh(-4 / 2)
    assert weights.flatten().tolist() == pytest.approx([first, second, 0])
    assert_close(mapped.values[0, 0], F.layer_norm(torch.tensor([first - 2 * second, second, 0, 0]), [4]))


@pytest.mark.parametrize(("row", "entropy"), [([0.5, -0.5, 0.5, -0.5], math.log(4)), ([0, -0.3, 0, 0], 0)])
def test_entropy_is_that_of_the_normalised_absolute_weights(row, entropy):
    weights = torch.tensor([[[row, [0.1, 0.9, 0, 0]]]])
    assert attention_entropy(weights, torch.tensor([[True, False]])).item() == pytest.approx(entropy, abs=1e-6)


def test_the_cycle_error_leaves_padding_out():
    assert cycle_error(tokens([[1, 3], [9, 9]]), tokens([[0, 0], [0, 0]], [True, False])).item() == 5


def test_the_bmmn_loss_adds_the_weighted_errors_and_subtracts_the_entropy():
    torch.manual_seed(0)
    bmmn, text, image = BMMN(BSEANConfig(width=4, heads=2)), tokens(torch.randn(3, 4)), tokens(torch.randn(5, 4))
    (as_image, first), (as_text, second) = bmmn.t2v(text, image), bmmn.v2t(image, text)
    expected = (
        2.0 * F.mse_loss(bmmn.v2t(as_image, text)[0].values, text.values)
        + 1.0 * F.mse_loss(bmmn.t2v(as_text, image)[0].values, image.values)
        + 1.0 * F.mse_loss(as_image.values.mean(dim=1), as_text.values.mean(dim=1))
        - 0.1 * (attention_entropy(first, text.mask) + attention_entropy(second, image.mask))
    )
    assert_close(bmmn(text, image).loss, expected)


@pytest.mark.parametrize(
    ("variant", "text_sees_image", "image_sees_text"),
    [("full", True, True), ("cross-only", True, True), ("self-cross", True, False), ("self-only", False, False)],
)
def test_each_sie_variant_passes_information_only_its_own_ways(variant, text_sees_image, image_sees_text):
    torch.manual_seed(0)
    sie = SIE(BSEANConfig(width=4, heads=2, sie=variant))
    text, image, other = (tokens(torch.randn(3, 4)) for _ in range(3))
    assert (not sie(text, image).text.values.equal(sie(text, other).text.values)) == text_sees_image
    assert (not sie(text, image).image.values.equal(sie(other, image).image.values)) == image_sees_text


def test_the_gates_are_sigmoids_of_the_cosine_distance():
    sdc = SDC().eval().requires_grad_(False)
    sdc.to_logits.weight.copy_(torch.tensor([[math.log(3)], [-math.log(3)]]))
    gated = sdc(torch.tensor([[2.0, 0]] * 3), torch.tensor([[4.0, 0], [0, 4], [-4, 0]]))
    assert gated.deviation.tolist() == [0, 1, 2]
    assert gated.gate_text.tolist() == pytest.approx([0.5, 0.75, 0.9])
    assert gated.fused[1].tolist() == pytest.approx([0.75 * 2, 0, 0, 0.25 * 4])


def test_gates_learn_a_slope_from_deviations_that_lie_close_together_and_stay_affine_in_them():
    sdc, deviation = SDC(), torch.linspace(1.05, 1.15, 32)
    optimizer = torch.optim.Adam(sdc.parameters(), 0.03)
    for _ in range(50):
        optimizer.zero_grad()
        F.binary_cross_entropy(sdc.gates(deviation)[:, 0], (deviation < 1.1).float()).backward()
        optimizer.step()
    first, middle, last = sdc.eval().gates(torch.tensor([1.05, 1.1, 1.15]))[:, 0].detach()
    assert first - last > 0.5
    assert_close(middle.logit(), (first.logit() + last.logit()) / 2, atol=1e-4, rtol=0)


def test_a_fixed_gate_ignores_the_deviation_and_cannot_learn():
    sdc = SDC(fixed_gate=0.3)
    assert_close(sdc.gates(torch.tensor([0.0, 2.0])), torch.full((2, 2), 0.3))
    assert not any(parameter.requires_grad for parameter in sdc.parameters())


@pytest.mark.parametrize("weights", [{"lambda_modality": 0}, {"lambda_event": 0}], ids=["event", "modality"])
@pytest.mark.parametrize("learner", ["discriminators", "features"])
def test_a_step_helps_the_discriminators_and_makes_the_features_defeat_them(learner, weights):
    torch.manual_seed(0)
    dal, events = DAL(BSEANConfig(width=16, events=3, **weights)), torch.arange(12) % 3
    features = [torch.randn(12, width, requires_grad=True) for width in (32, 16, 16)]
    before = dal.loss(dal(*features), events)
    before.backward()
    torch.optim.SGD(dal.parameters() if learner == "discriminators" else features, lr=0.5).step()
    after = dal.loss(dal(*features), events)
    assert after < before if learner == "discriminators" else after > before
