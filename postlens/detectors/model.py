"""The adapter between Postlens and a network. A new kind of detector is one subclass of `Model`."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, ClassVar, NamedTuple

from pydantic import Field, TypeAdapter
from torch import Tensor, nn

from postlens.encoders.base import BackboneEncoder, Encoder, Features, collate
from postlens.encoders.cache import FeatureCache
from postlens.encoders.captioner import Captioner, shared_captioner
from postlens.encoders.hub import Backbone
from postlens.encoders.image import ImageEncoder
from postlens.encoders.preprocessing import Preprocessing
from postlens.encoders.text import CaptionEncoder, TextEncoder, last_layer
from postlens.errors import PostlensError
from postlens.post import Post
from postlens.settings import Settings, validating


class Backbones(Settings):
    text: Backbone
    image: Backbone
    captioner: Backbone | None = None

    def distinct(self) -> list[Backbone]:
        """One backbone may read both text and image."""
        return list(dict.fromkeys(backbone for _, backbone in self if backbone))

    def pinned(self) -> "Backbones":
        return Backbones(**{role: backbone.pinned() for role, backbone in self if backbone})


class Blueprint(Settings):
    """All that it takes to build an untrained model: what a recipe and a checkpoint have in common."""

    architecture: str
    network: dict[str, Any] = Field(default_factory=dict)
    backbones: Backbones
    preprocessing: Preprocessing = Preprocessing()


class Attention(NamedTuple):
    name: str
    meaning: str
    weights: Tensor  # (batch, words, regions)
    signed: bool = False


class FixedInput(NamedTuple):
    """An input that has no gradient to the post, and so gets its share by ablation."""

    name: str
    feature: str
    value: Tensor
    neutral: Tensor


class Model(nn.Module):
    """Encoders and a network. The state dict holds what training changes, and no shared backbone.

    The network is built from a `config_class` dataclass. It has `forward(features)`, whose output has `logits`
    (real, fake), and `loss(output, targets)`.
    """

    title: ClassVar[str]
    config_class: ClassVar[Any]
    network_class: ClassVar[type[nn.Module]]
    approach = ""  # what it looks at, in words that can follow its title
    combine_layers = staticmethod(last_layer)
    text_encoder: ClassVar[type[TextEncoder]] = TextEncoder
    image_encoder: ClassVar[type[ImageEncoder]] = ImageEncoder

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint
        self.config = self._validated(blueprint.network)
        self.network: Any = self.network_class(self.config)
        self.text = self.text_encoder(blueprint.backbones.text, blueprint.preprocessing, self.combine_layers)
        self.image = self.image_encoder(blueprint.backbones.image, blueprint.preprocessing)
        self.encoders: list[Encoder] = [self.text, self.image, *self.extra_encoders()]
        own: dict[str, BackboneEncoder] = {"text": self.text, "image": self.image}
        self.private = nn.ModuleDict({name: encoder.module for name, encoder in own.items() if encoder.private})

    def extra_encoders(self) -> list[Encoder]:
        """Those beyond the text's `words` and `word_mask` and the image's `regions`."""
        return []

    def fit_statistics(self, batches: Iterable[Features]) -> None:
        """Called once with the training features, before the first step."""

    def signals(self, output: Any) -> dict[str, Tensor]:
        """Numbers to report beside the verdict, each (batch,)."""
        return {}

    def attention(self, output: Any) -> list[Attention]:
        return []

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        """Each gate's value at the given deviations, by the name of its signal."""
        return {}

    def fixed_inputs(self, features: Features) -> list[FixedInput]:
        return []

    @property
    def captioner(self) -> Captioner | None:
        if not any(isinstance(encoder, CaptionEncoder) for encoder in self.encoders):
            return None
        if self.blueprint.backbones.captioner is None:
            raise PostlensError(f"{self.title} reads captions, so it needs backbones.captioner.")
        return shared_captioner(self.blueprint.backbones.captioner)

    def captioned(self, posts: Sequence[Post]) -> list[Post]:
        return self.captioner.captioned(posts) if self.captioner else list(posts)

    def inputs(self, posts: Sequence[Post], cache: FeatureCache) -> Features:
        """A batch for `forward`: frozen backbones' features, and the raw inputs of this model's own backbones."""
        posts, batch = self.captioned(posts), Features()
        for encoder in self.encoders:
            each = [encoder.prepare(post) for post in posts] if encoder.private else cache.features(encoder, posts)
            batch |= collate(each)
        return {name: values.to(next(self.parameters()).device) for name, values in batch.items()}

    def features(self, inputs: Features) -> Features:
        """The seam: what the network reads."""
        for encoder in self.encoders:
            if encoder.private:
                inputs = inputs | encoder.run(inputs)
        return inputs

    def forward(self, inputs: Features) -> Any:
        return self.network(self.features(inputs))

    def _validated(self, settings: dict[str, Any]) -> Any:
        if unknown := settings.keys() - {field.name for field in fields(self.config_class)}:
            raise PostlensError(f"{self.title} has no setting network.{min(unknown)}.")
        with validating(f"The network of {self.title}"):
            return TypeAdapter(self.config_class).validate_python(settings)


def fake_logit(output: Any) -> Tensor:
    """The uncalibrated log-odds of fake: (batch,)."""
    return output.logits[:, 1] - output.logits[:, 0]
