"""The architectures by name: ours, and those that installed packages offer."""

from importlib.metadata import entry_points

from postlens.detectors.model import Blueprint, Model
from postlens.detectors.papers import BSEANModel, MFFFNDModel
from postlens.detectors.plus import PlusModel
from postlens.errors import PostlensError

BUILT_IN: dict[str, type[Model]] = {"bsean": BSEANModel, "mfffnd": MFFFNDModel, "bsean-plus": PlusModel}


def model_class(architecture: str) -> type[Model]:
    """A checkpoint names its architecture and never a module, so it cannot make us run code of its choosing."""
    if architecture in BUILT_IN:
        return BUILT_IN[architecture]
    for offered in entry_points(group="postlens.models", name=architecture):
        return offered.load()
    raise PostlensError(f"There is no architecture named '{architecture}'; install the package that provides it.")


def build_model(blueprint: Blueprint) -> Model:
    return model_class(blueprint.architecture)(blueprint)
