"""A pytest plugin that puts Postlens on a made-up device, which computes on the CPU and is as strict as a GPU.

It refuses to mix its tensors with the CPU's, to hand them to NumPy, and to be used in a forked process. It has no
cuDNN, NCCL, bfloat16 or pinned memory. torch cannot remove a device, so its tests need a process of their own.
"""

import os
from contextlib import nullcontext
from functools import partial

import pytest
import torch
from torch.utils import backend_registration

NAME, OWNER = "simulated", os.getpid()
aten = torch.ops.aten
# These are given no tensor, so `__torch_dispatch__` never sees them.
CREATIONS = aten.empty.memory_format, aten.empty_strided.default, aten.arange.default, aten.arange.start_step
# As on a GPU, an index may stay on the CPU, and a copy may go either way.
MIXING = {aten.copy_, aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}


class DeviceModule(backend_registration._DummyBackendModule):
    """What `torch.cuda` is to a GPU. Random numbers come from the CPU's generator."""

    def get_rng_state(self, device=None):
        return torch.get_rng_state()

    def set_rng_state(self, state, device=None):
        torch.set_rng_state(state)

    def get_amp_supported_dtype(self):
        return [torch.bfloat16]

    def device(self, index):
        return nullcontext()


class Simulated(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, host):
        layout = {"strides": host.stride(), "storage_offset": host.storage_offset(), "dtype": host.dtype}
        tensor = cls._make_wrapper_subclass(cls, host.shape, device=f"{NAME}:0", **layout)
        tensor.host = host
        return tensor

    def tolist(self):
        return self.host.tolist()

    def __reduce_ex__(self, protocol):
        return self.host.__reduce_ex__(protocol)

    def __repr__(self):
        return f"Simulated({self.host})"

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        return compute(operation, *arguments, **options or {})


def compute(operation, *arguments, **options):
    if os.getpid() != OWNER:
        raise RuntimeError("The device cannot be used in a forked process.")
    may_mix, given = operation.overloadpacket in MIXING, {}

    def unwrapped(tensor):
        if isinstance(tensor, Simulated):
            given[id(tensor.host)] = tensor
            return tensor.host
        if tensor.ndim and not (may_mix and (tensor is not arguments[0] or operation is aten.copy_.default)):
            raise RuntimeError(f"{operation} expected all tensors to be on the same device.")
        return tensor

    target = options.get("device")
    options = {name: "cpu" if name == "device" else mapped(unwrapped, value) for name, value in options.items()}
    result = operation(*mapped(unwrapped, arguments), **options)
    if operation._schema.is_mutable:  # It returns the tensor that it changed.
        return mapped(lambda host: given.get(id(host), host), result)
    return result if target and target.type == "cpu" else mapped(Simulated, result)


def mapped(function, value):
    """Apply `function` to each tensor in `value`. torch's `tree_map` would double the time of these tests."""
    if isinstance(value, list | tuple):
        return type(value)([mapped(function, each) for each in value])
    return function(value) if isinstance(value, torch.Tensor) else value


def lstm_cell(from_input, from_state, cell, input_bias, state_bias):
    """torch expects every device but the CPU to have this as one kernel."""
    gates = from_input + from_state + input_bias + state_bias
    admit, keep, new, show = gates.chunk(4, dim=1)
    cell = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
    return show.sigmoid() * cell.tanh(), cell, gates


backend_registration._setup_privateuseone_for_python_backend(NAME, DeviceModule())
kernels = torch.library.Library("aten", "IMPL")
for creation in CREATIONS:
    kernels.impl(creation, partial(compute, creation), "PrivateUse1")
kernels.impl("_copy_from", lambda source, target, _=False: compute(aten.copy_.default, target, source), "PrivateUse1")
kernels.impl("_thnn_fused_lstm_cell", lstm_cell, "AutogradPrivateUse1")


@pytest.fixture(scope="session", autouse=True)
def simulated_device():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ACCELERATE_TORCH_DEVICE", f"{NAME}:0")
        patch.setattr("postlens.encoders.loading._usable_device", lambda: NAME)
        patch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
        yield
