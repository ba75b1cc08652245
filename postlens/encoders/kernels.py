"""Faster replacements for SigLIP's frozen linear layers, which take nearly all of its time on a CPU.

They call oneDNN through private torch operators, so `has_kernels` tries them before they are used.
"""

import logging
from functools import cache
from itertools import product
from math import gcd
from typing import Any

import torch
import torch.nn.functional as F
from scipy.linalg import hadamard
from torch import Tensor, nn

log = logging.getLogger(__name__)
TANH_GELU = "gelu_pytorch_tanh"
ROTATED_CHANNELS = 64  # Larger blocks are slower, and hardly more accurate.
# AVX2 adds each two products in 16 bits, which overflow if the weights use all of their 8.
MAX_WEIGHT, MAX_INPUT, INPUT_ZERO = 63, 127, 128


class PackedLinear(nn.Module):
    """A frozen linear layer, with an optional fused GELU, whose weights are pre-packed for oneDNN's CPU kernel.

    Plain PyTorch reorders them at every call in bfloat16, and in float32 uses MKL, which is slow on some of AMD's CPUs.
    """

    def __init__(self, layer: nn.Linear, gelu: bool = False) -> None:
        super().__init__()
        self.packed, self.bias, self.gelu = torch.ops.mkldnn._reorder_linear_weight(layer.weight), layer.bias, gelu

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.packed.dtype)
        if inputs.requires_grad:  # The kernel has no gradient.
            return _plain(inputs, self.packed.to_dense(), self.bias, self.gelu)
        activation = "gelu" if self.gelu else "none"
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, activation, [], "tanh")


class Int8Linear(nn.Module):
    """A frozen linear layer, with an optional GELU, that multiplies in 8-bit integers.

    A few of SigLIP's channels are far larger than the rest, and would leave those no precision. So the inputs and the
    weights are both rotated first, which spreads the outliers and leaves the product unchanged: (xR)(WR)ᵀ = xWᵀ.
    Each token has its own scale, so a post's result does not depend on the other posts in its batch.
    """

    def __init__(self, layer: nn.Linear, gelu: bool = False) -> None:
        super().__init__()
        self.weight, self.bias, self.gelu = layer.weight, layer.bias, gelu
        weights, scales = _rotated_and_scaled(layer.weight, MAX_WEIGHT)
        self.packed = torch.ops.onednn.qlinear_prepack(weights.round_().char(), None)
        self.scales, self.zeros = scales.flatten(), torch.zeros(len(scales), dtype=torch.long)

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.requires_grad:  # The kernel has no gradient.
            return _plain(inputs, self.weight, self.bias, self.gelu)
        scaled, scales = _rotated_and_scaled(inputs, MAX_INPUT)
        levels = scaled.add_(INPUT_ZERO + 0.5).short().byte()  # Three times faster than converting directly.
        products = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, INPUT_ZERO, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        outputs = torch.addcmul(self.bias, products, scales, out=products)
        # The exact GELU is much faster than the tanh form, and differs from it by less than the rounding above.
        return F.gelu(outputs) if self.gelu else outputs


def _plain(inputs: Tensor, weight: Tensor, bias: Tensor, gelu: bool) -> Tensor:
    outputs = F.linear(inputs, weight, bias)
    return F.gelu(outputs, approximate="tanh") if gelu else outputs


def _rotated_and_scaled(rows: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Rotate blocks of channels, and scale each row to lie within ±`limit`. Also return each row's divisor."""
    block = gcd(rows.shape[-1], ROTATED_CHANNELS)
    rotated = (rows.reshape(-1, block) @ _rotation(block)).view(rows.shape)
    largest = torch.maximum(rotated.amax(dim=-1, keepdim=True), -rotated.amin(dim=-1, keepdim=True))
    scales = largest.clamp_min(1e-9) / limit
    return rotated.div_(scales), scales


@cache
def _rotation(size: int) -> Tensor:
    """An orthonormal Hadamard matrix. Its rows get random signs, or one column would collect the inputs' mean."""
    signs = 2 * torch.randint(2, (size, 1), generator=torch.Generator().manual_seed(0)) - 1
    return signs * torch.from_numpy(hadamard(size)).float() / size**0.5


def float_dtype(precision: torch.dtype) -> torch.dtype:
    """The dtype of everything that has no int8 kernel."""
    return precision if precision.is_floating_point else torch.float32


def replace_linear_layers(siglip: Any, precision: torch.dtype) -> None:
    for tower in siglip.text_model, siglip.vision_model:
        for depth, block in enumerate(tower.encoder.layers):
            # Rounding errors grow most from the first block, so it is never quantised.
            kernel = _kernel_for(precision if depth else float_dtype(precision))
            for name, layer in block.self_attn.named_children():
                setattr(block.self_attn, name, kernel(layer))
            mlp, gelu = block.mlp, tower.config.hidden_act == TANH_GELU
            mlp.fc1, mlp.fc2 = kernel(mlp.fc1, gelu), kernel(mlp.fc2)
            if gelu:
                mlp.activation_fn = nn.Identity()


def has_kernels(precision: torch.dtype) -> bool:
    """Whether the kernel for this precision works here, which is tested on a small layer."""
    if not cpu_has_avx2() or (precision == torch.bfloat16 and not cpu_has_bfloat16()):
        return False
    try:
        for each in {precision, float_dtype(precision)}:
            _compare_with_plain_layer(each)
    except Exception as error:
        log.warning("This torch's oneDNN kernels failed (%s), so answers will be slower.", type(error).__name__)
        return False
    return True


def cpu_has_avx2() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def cpu_has_bfloat16() -> bool:
    """Whether the CPU has bfloat16 instructions. torch's check is a private API, so it may be missing."""
    return getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def _kernel_for(precision: torch.dtype) -> type[PackedLinear | Int8Linear]:
    return Int8Linear if precision == torch.int8 else PackedLinear


def _compare_with_plain_layer(precision: torch.dtype) -> None:
    dtype = float_dtype(precision)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        layer, inputs = nn.Linear(32, 16, dtype=dtype).requires_grad_(False), torch.randn(2, 3, 32, dtype=dtype)
    for gelu, needs_gradient in product([False, True], repeat=2):
        outputs = _kernel_for(precision)(layer, gelu)(inputs.clone().requires_grad_(needs_gradient))
        if not torch.allclose(outputs, _plain(inputs, layer.weight, layer.bias, gelu), atol=0.05):
            raise ValueError("The kernel gives another result than the plain layer.")
