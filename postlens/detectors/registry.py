"""The architectures by name: ours, and those that installed packages offer."""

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
    """A checkpoint names its architecture and never a module, so it cannot make us run code of its choosing."""
    if architecture in BUILT_IN:
        return BUILT_IN[architecture]
    return _entry_point(architecture).load()


def outside_source(architecture: str) -> list[Path]:
    """The Python files of the package that provides it. A built-in one has none."""
    if architecture in BUILT_IN:
        return []
    offered = _entry_point(architecture)
    module = Path(inspect.getfile(import_module(offered.module.partition(".")[0])))
    installed = [Path(str(file.locate())) for file in (offered.dist and offered.dist.files) or []]
    if module in installed:
        return sorted(file for file in installed if file.suffix == ".py")
    # An editable install lists none of its source.
    return sorted(module.parent.glob("**/*.py" if module.name == "__init__.py" else "*.py"))


def _entry_point(architecture: str) -> EntryPoint:
    for offered in entry_points(group="postlens.models", name=architecture):
        return offered
    raise PostlensError(f"There is no architecture named '{architecture}'; install the package that provides it.")


def build_model(spec: ModelSpec, precision: torch.dtype = torch.float32) -> Model:
    return model_class(spec.architecture)(spec, precision)
