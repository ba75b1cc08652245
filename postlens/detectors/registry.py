"""The architectures by name: ours, and those that installed packages offer."""

from importlib.metadata import entry_points

import torch

from postlens.detectors.baselines.mcan import MCANModel
from postlens.detectors.baselines.mvae import MVAEModel
from postlens.detectors.bsean import BSEANModel
from postlens.detectors.linear.model import LinearModel
from postlens.detectors.mfffnd import MFFFNDModel
from postlens.detectors.model import Model
from postlens.detectors.plus.model import PlusModel
from postlens.detectors.spec import ModelSpec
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
    for offered in entry_points(group="postlens.models", name=architecture):
        return offered.load()
    raise PostlensError(f"There is no architecture named '{architecture}'; install the package that provides it.")


def build_model(spec: ModelSpec, precision: torch.dtype = torch.float32) -> Model:
    return model_class(spec.architecture)(spec, precision)
