"""Load backbones on the right device and in the right precision.

Frozen backbones are loaded once and shared; each detector has its own copy of a fine-tuned one.
"""

import logging
import os
import subprocess
import threading
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
import transformers
from cachetools import cached
from torch import Tensor, nn

from postlens.encoders.backbone import Backbone, repairing_damaged_files
from postlens.errors import PostlensError

log = logging.getLogger(__name__)
Loaded = TypeVar("Loaded")
TANH_GELU = "gelu_pytorch_tanh"
UNUSED_GPU = (
    "This build of torch cannot use the GPU (%s), so Postlens runs on the CPU. "
    "POSTLENS_TORCH_INDEX makes run.py install another build; see docs/install.md."
)

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
# transformers switches global state while it builds a model, so two loads must not overlap.
_build_lock = threading.Lock()


class PackedLinear(nn.Module):
    """A frozen linear layer, with an optional fused GELU, whose weights are pre-packed for oneDNN's CPU kernel.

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
    """Whether `PackedLinear` works here. Its two operators are private torch APIs, so we try them on a small layer."""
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
    """Whether the CPU has bfloat16 instructions. torch's check is a private API, so it may be missing."""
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
    """Replace SigLIP's linear layers, which are nearly all of the inference time on a CPU, with `PackedLinear`."""
    for tower in siglip.text_model, siglip.vision_model:
        for block in tower.encoder.layers:
            for name, layer in block.self_attn.named_children():
                setattr(block.self_attn, name, PackedLinear(layer))
            mlp, gelu = block.mlp, tower.config.hidden_act == TANH_GELU
            mlp.fc1, mlp.fc2 = PackedLinear(mlp.fc1, gelu), PackedLinear(mlp.fc2)
            if gelu:
                mlp.activation_fn = nn.Identity()


def device() -> torch.device:
    """The GPU if it works, else the CPU. ZeroGPU always reports a GPU, but lends it only to functions that ask."""
    return torch.device("cpu" if on_zero_gpu() else _usable_device())


@cache
def _usable_device() -> str:
    """Run a small operation on the GPU, since torch reports one even when this build has no kernels for it."""
    if not torch.cuda.is_available():
        if _driver_lists_a_card():
            log.warning(UNUSED_GPU, "the driver may be too old for it" if torch.version.cuda else "it has no CUDA")
        return "cpu"
    torch.backends.cudnn.allow_tf32 = False  # Otherwise a float32 convolution keeps 10 of its 23 bits.
    gpu_index = int(os.environ.get("LOCAL_RANK", 0)) % max(torch.cuda.device_count(), 1)
    try:
        (torch.ones(1, device=f"cuda:{gpu_index}") + 1).cpu()
    except RuntimeError as error:
        log.warning(UNUSED_GPU, str(error).partition("\n")[0])
        return "cpu"
    return "cuda"


def _driver_lists_a_card() -> bool:
    """Whether there is an NVIDIA card that the user has not hidden on purpose."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    try:
        return b"GPU 0" in subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def serving_precision() -> torch.dtype:
    """The dtype of frozen backbones: bfloat16 on a CPU that supports it. On other CPUs it is several times slower."""
    return _precision(device().type == "cpu" and cpu_has_bfloat16())


def training_precision() -> torch.dtype:
    """The dtype of a training step's matrix multiplications: bfloat16 on any hardware that supports it."""
    if device().type == "cpu":
        return serving_precision()
    return _precision(torch.cuda.is_bf16_supported(including_emulation=False))


def _precision(native: bool) -> torch.dtype:
    dtypes = {"float32": torch.float32, "bfloat16": torch.bfloat16}
    name = os.environ.get("POSTLENS_PRECISION") or ("bfloat16" if native else "float32")
    if name not in dtypes:
        raise PostlensError(f"POSTLENS_PRECISION is '{name}', and must be float32 or bfloat16.")
    return dtypes[name]


def once(load: Callable[[Backbone], Loaded]) -> Callable[[Backbone], Loaded]:
    """Cache a loader. Threads that ask for the same backbone wait for the first."""
    return cached({}, condition=threading.Condition())(load)


def load_module(
    build: Callable[[Backbone], nn.Module], backbone: Backbone, dtype: torch.dtype = torch.float32
) -> nn.Module:
    return (_load if backbone.private else _load_shared)(backbone, build, dtype)


@repairing_damaged_files
def _load(backbone: Backbone, build: Callable[[Backbone], nn.Module], dtype: torch.dtype) -> nn.Module:
    if backbone.pretrained:
        backbone.folder()  # Outside the lock: one download must not hold up another detector.
    with _build_lock, torch.random.fork_rng(devices=[], enabled=backbone.pretrained):
        module = build(backbone).to(device()).eval().requires_grad_(backbone.fine_tune)
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):  # Autocast would convert these anew at every call.
            layer.to(dtype)
    if build is aligned_model and not backbone.private and device().type == "cpu" and has_kernels(dtype):
        pack(module)
    return module


_load_shared = cached({}, condition=threading.Condition())(_load)


def from_transformers(auto_class: Any, backbone: Backbone) -> nn.Module:
    """Load a model without running code from the Hub, including the kernels that transformers would fetch for a GPU."""
    return auto_class.from_pretrained(
        backbone.folder(), dtype=torch.float32, use_safetensors=True, trust_remote_code=False, use_kernels=False
    )


def text_model(backbone: Backbone) -> nn.Module:
    model = from_transformers(transformers.AutoModel, backbone)
    model.register_module("pooler", None)
    return model


def aligned_model(backbone: Backbone) -> nn.Module:
    return from_transformers(transformers.AutoModel, backbone)


def caption_model(backbone: Backbone) -> nn.Module:
    return from_transformers(transformers.AutoModelForImageTextToText, backbone)


def image_model(backbone: Backbone) -> nn.Module:
    import timm

    name = f"local-dir:{backbone.folder()}" if backbone.pretrained else backbone.id.removeprefix("timm/")
    model = timm.create_model(name, pretrained=backbone.pretrained, num_classes=0)
    model.pre_logits = nn.Identity()  # In VGG19 these unused layers hold 120 of 140 million weights.
    return model
