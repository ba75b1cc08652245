"""SigLIP's linear layers on oneDNN's kernels. They are nearly all of an answer's cost on a CPU."""

import logging
from itertools import product
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

log = logging.getLogger(__name__)
TANH_GELU = "gelu_pytorch_tanh"


class PackedLinear(nn.Module):
    """A frozen layer, and the GELU after it, with weights in the order in which the kernel reads them.

    Plain PyTorch reorders them at every call in bfloat16, and in float32 uses MKL, which is slow on AMD's CPUs.
    """

    def __init__(self, layer: nn.Linear, gelu: bool = False) -> None:
        super().__init__()
        self.packed, self.bias, self.gelu = torch.ops.mkldnn._reorder_linear_weight(layer.weight), layer.bias, gelu

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.packed.dtype)
        if inputs.requires_grad:  # The kernel has no gradient.
            outputs = F.linear(inputs, self.packed.to_dense(), self.bias)
            return F.gelu(outputs, approximate="tanh") if self.gelu else outputs
        activation = "gelu" if self.gelu else "none"
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, activation, [], "tanh")


def has_kernels(dtype: torch.dtype) -> bool:
    """The two operators are private to torch, so they are tried on a small layer before they replace any."""
    is_x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    if not (is_x86 and (dtype == torch.float32 or cpu_has_bfloat16())):
        return False
    try:
        _compare_with_plain_layer(dtype)
    except Exception as error:
        log.warning("This torch's oneDNN kernels failed (%s), so answers will be slower.", type(error).__name__)
        return False
    return True


def cpu_has_bfloat16() -> bool:
    """This function of torch's is private too."""
    return getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def _compare_with_plain_layer(dtype: torch.dtype) -> None:
    with torch.random.fork_rng(devices=[]):
        layer, inputs = nn.Linear(32, 16, dtype=dtype).requires_grad_(False), torch.randn(2, 3, 32, dtype=dtype)
    for gelu, needs_gradient in product([False, True], repeat=2):
        expected = F.gelu(layer(inputs), approximate="tanh") if gelu else layer(inputs)
        outputs = PackedLinear(layer, gelu)(inputs.clone().requires_grad_(needs_gradient))
        if not torch.allclose(outputs, expected, atol=0.05):
            raise ValueError("The kernel gives another result than the plain layer.")


def pack(siglip: Any) -> None:
    for tower in siglip.text_model, siglip.vision_model:
        for block in tower.encoder.layers:
            for name, layer in block.self_attn.named_children():
                setattr(block.self_attn, name, PackedLinear(layer))
            mlp, gelu = block.mlp, tower.config.hidden_act == TANH_GELU
            mlp.fc1, mlp.fc2 = PackedLinear(mlp.fc1, gelu), PackedLinear(mlp.fc2)
            if gelu:
                mlp.activation_fn = nn.Identity()
