import pytest
import torch
import torch.nn.functional as F
from torch import nn

from postlens.detectors.registry import build_model
from postlens.encoders import loading
from postlens.encoders.kernels import Int8Linear, cpu_has_avx2, has_kernels
from postlens.training.recipe import load_recipe

needs_int8 = pytest.mark.skipif(not cpu_has_avx2(), reason="This CPU has no int8 kernel")


@pytest.fixture
def layer():
    torch.manual_seed(0)
    return nn.Linear(256, 96).requires_grad_(False)


def error(outputs, expected):
    return float((outputs - expected).norm() / expected.norm())


@needs_int8
def test_int8_keeps_the_small_channels_beside_an_outlier(layer):
    inputs = torch.randn(2, 9, 256)
    inputs[..., 7], layer.weight[:, 7] = 100, 0
    step = 100 / 127
    assert error(layer((inputs / step).round() * step), layer(inputs)) > 0.2
    assert error(Int8Linear(layer)(inputs), layer(inputs)) < 0.13


@needs_int8
@pytest.mark.parametrize("gelu", [False, True])
def test_int8_gives_each_token_the_plain_layers_value_whatever_its_neighbours(layer, gelu):
    inputs = torch.randn(4, 256) * torch.tensor([[0], [0.5], [1], [1000]])
    expected = F.gelu(layer(inputs), approximate="tanh") if gelu else layer(inputs)
    assert has_kernels(torch.int8)
    assert max(map(error, Int8Linear(layer, gelu)(inputs), expected)) < 0.03


@needs_int8
def test_a_gradient_through_int8_is_the_plain_layers(layer):
    inputs = torch.randn(3, 256, requires_grad=True)
    ours, plain = (torch.autograd.grad(each(inputs).sum(), inputs)[0] for each in (Int8Linear(layer), layer))
    assert ours.equal(plain)


@pytest.mark.parametrize(
    ("avx2", "bfloat16", "setting", "serving", "training"),
    [
        (True, True, "", torch.bfloat16, torch.bfloat16),
        (True, False, "", torch.int8, torch.float32),
        (False, False, "", torch.float32, torch.float32),
        (True, False, "float32", torch.float32, torch.float32),
        (True, True, "int8", torch.int8, torch.float32),
    ],
)
def test_answers_use_the_cpus_fastest_precision_and_training_never_uses_int8(
    monkeypatch, avx2, bfloat16, setting, serving, training
):
    monkeypatch.setattr(loading, "device", lambda: torch.device("cpu"))
    monkeypatch.setattr(loading, "cpu_has_avx2", lambda: avx2)
    monkeypatch.setattr(loading, "cpu_has_bfloat16", lambda: bfloat16)
    monkeypatch.setenv("POSTLENS_PRECISION", setting)
    assert loading.serving_precision() == serving
    assert loading.float_precision() == loading.training_precision() == training


def test_a_backbone_with_no_int8_kernel_runs_in_float32(recipes):
    model = build_model(load_recipe(recipes["bsean"]), torch.int8)
    assert model.text.dtype == model.image.dtype == torch.float32
