"""The architectures by name: the built-in ones, and those that installed packages register as entry points."""

import inspect
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

import torch

from postlens.detectors.baselines.linear import LinearModel
from postlens.detectors.baselines.mcan import MCANModel
from postlens.detectors.baselines.mvae import MVAEModel
from postlens.detectors.bsean import BSEANModel
from postlens.detectors.config import ModelSpec
from postlens.detectors.mfffnd import MFFFNDModel
from postlens.detectors.model import Model
from postlens.detectors.plus.model import PlusModel
from postlens.errors import PostlensError

BUILT_IN: dict[str, type[Model]] = {
    "bsean": BSEANModel,
    "mfffnd": MFFFNDModel,
    "bsean-plus": PlusModel,
    "linear": LinearModel,
    "mcan": MCANModel,
    "mvae": MVAEModel,
}


def model_class(architecture: str) -> type[Model]:
    """Look up an architecture by name. Checkpoints never name a module, so they cannot make us run arbitrary code."""
    if architecture in BUILT_IN:
        return BUILT_IN[architecture]
    return _entry_point(architecture).load()


def plugin_source_files(architecture: str) -> list[Path]:
    """The Python files of the package that provides an architecture. The list is empty for a built-in one."""
    if architecture in BUILT_IN:
        return []
    entry_point = _entry_point(architecture)
    module = Path(inspect.getfile(import_module(entry_point.module.partition(".")[0])))
    installed = [Path(str(file.locate())) for file in (entry_point.dist and entry_point.dist.files) or []]
    if module in installed:
        return sorted(file for file in installed if file.suffix == ".py")
    # An editable install lists none of its source.
    return sorted(module.parent.glob("**/*.py" if module.name == "__init__.py" else "*.py"))


def _entry_point(architecture: str) -> EntryPoint:
    for entry_point in entry_points(group="postlens.models", name=architecture):
        return entry_point
    raise PostlensError(f"There is no architecture named '{architecture}'; install the package that provides it.")


def build_model(spec: ModelSpec, precision: torch.dtype = torch.float32) -> Model:
    return model_class(spec.architecture)(spec, precision)
