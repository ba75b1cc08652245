"""Load backbones on the right device and in the right precision.

Frozen backbones are loaded once and shared; each detector has its own copy of a fine-tuned one.
"""

import logging
import os
import subprocess
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import torch
import transformers
from cachetools import cached
from torch import nn

from postlens.encoders.backbone import Backbone, repairing_damaged_files
from postlens.encoders.kernels import cpu_has_avx2, cpu_has_bfloat16, float_dtype, has_kernels, replace_linear_layers
from postlens.errors import PostlensError

log = logging.getLogger(__name__)
Loaded = TypeVar("Loaded")
UNUSED_GPU = (
    "This build of torch cannot use the GPU (%s), so Postlens runs on the CPU. "
    "POSTLENS_TORCH_INDEX makes run.py install another build; see docs/install.md."
)

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
# transformers switches global state while it builds a model, so two loads must not overlap.
_build_lock = threading.Lock()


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
    """The precision of frozen backbones in an answer: the fastest that the CPU has, or float32 on a GPU."""
    if device().type != "cpu":
        return _precision("float32")
    return _precision("bfloat16" if cpu_has_bfloat16() else "int8" if cpu_has_avx2() else "float32")


def float_precision() -> torch.dtype:
    """The serving precision, with float32 in place of int8. Features that a model learns from are never quantised."""
    return float_dtype(serving_precision())


def training_precision() -> torch.dtype:
    """The dtype of a training step's matrix multiplications: bfloat16 on any hardware that supports it."""
    if device().type == "cpu":
        return float_precision()
    return float_dtype(_precision("bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"))


def _precision(default: str) -> torch.dtype:
    dtypes = {"float32": torch.float32, "bfloat16": torch.bfloat16, "int8": torch.int8}
    name = os.environ.get("POSTLENS_PRECISION") or default
    if name not in dtypes:
        raise PostlensError(f"POSTLENS_PRECISION is '{name}', and must be float32, bfloat16 or int8.")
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
            layer.to(float_dtype(dtype))
    if build is aligned_model and not backbone.private and device().type == "cpu" and has_kernels(dtype):
        replace_linear_layers(module, dtype)
    return module


_load_shared = cached({}, condition=threading.Condition())(_load)


def from_transformers(auto_class: Any, backbone: Backbone, dtype: torch.dtype = torch.float32) -> nn.Module:
    """Load a model without running code from the Hub, including the kernels that transformers would fetch for a GPU."""
    return auto_class.from_pretrained(
        backbone.folder(), dtype=dtype, use_safetensors=True, trust_remote_code=False, use_kernels=False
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
