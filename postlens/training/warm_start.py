"""Starting from a checkpoint."""

import json
import logging

from postlens.data.dataset import Dataset, Split
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.model import Model
from postlens.detectors.spec import CAPTIONER, ModelSpec
from postlens.errors import PostlensError

log = logging.getLogger(__name__)


def without_known(dataset: Dataset, files: set[str]) -> Dataset:
    """A photo that the starting checkpoint learned from is not held out, and nor are its copies."""
    known = {example.photo_group for example in dataset.examples if example.post.photo.sha256 in files}
    reason = "held out, but learned by the starting checkpoint"
    return dataset.without(lambda example: example.split != Split.TRAIN and example.photo_group in known, reason)


def take_weights(model: Model, start: Checkpoint) -> None:
    """All that fit. Those that depend on the data, such as an event discriminator's last layer, start afresh."""
    ours, theirs = model.spec, start.config
    kinds = [(each.architecture, _encoder_backbones(each)) for each in (ours, theirs)]
    sizes = [{name: value for name, value in each.network.items() if name.endswith("width")} for each in (ours, theirs)]
    if kinds[0] != kinds[1] or sizes[0] != sizes[1]:
        raise PostlensError(f"'{start.name}' has another architecture, width or backbone than the recipe.")
    loaded = start.load_model()
    for name in model.fixed_by_weights:
        if getattr(model.config, name) != (needed := getattr(loaded.config, name)):
            raise PostlensError(f"The weights of '{start.name}' need --set network.{name}={json.dumps(needed)}.")
    shapes = {name: values.shape for name, values in model.state_dict().items()}
    fitting = {name: each for name, each in loaded.state_dict().items() if shapes.get(name) == each.shape}
    model.load_state_dict(fitting, strict=False)
    log.info("Starting from '%s', which has %d of the %d tensors.", start.name, len(fitting), len(shapes))


def _encoder_backbones(spec: ModelSpec) -> dict[str, str]:
    return {name: backbone.id for name, backbone in spec.backbones.items() if name != CAPTIONER}
