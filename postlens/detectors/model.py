"""The adapter between Postlens and a network. A new kind of detector is one subclass of `Model`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, ClassVar, TypeVar

import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from postlens.detectors.config import CAPTIONER, ModelSpec
from postlens.detectors.diagrams.block import Block
from postlens.detectors.diagrams.common import plain_diagram
from postlens.detectors.readouts import GATE_SIGNALS, Attention, FixedInput, Histograms, Signal
from postlens.encoders.aligned import AlignedImageEncoder
from postlens.encoders.backbone import Backbone
from postlens.encoders.base import BackboneEncoder, Encoder, Features
from postlens.encoders.cache import FeatureCache
from postlens.encoders.captioner import Captioner, shared_captioner
from postlens.encoders.content_words import ContentWordEncoder
from postlens.encoders.image import ImageEncoder
from postlens.encoders.preprocessing import Span
from postlens.encoders.text import TextEncoder, last_layer
from postlens.errors import PostlensError
from postlens.post import Post
from postlens.settings import validating

Kind = TypeVar("Kind", bound=BackboneEncoder)
UNPREFIXED = ("text", "image")


class Model(nn.Module):
    """Named encoders and a network. The state dict holds what training changes, and no shared backbone.

    Attributes:
        title: Its name on pages and model cards.
        config_class: The dataclass of the settings under `network` in a recipe.
        network_class: Built from that config. It has `forward(features)`, whose output has `logits` (real, fake), and
            `loss(output, targets)`.
        approach: What it looks at, in words that can follow its title.
        builds_on: The architecture whose paper's figures stand beside its own, if that is another.
        signal_descriptions: How pages speak of each of its `signals`.
        combine_layers: From the layers of the `text` backbone to `words`.
        fixed_by_weights: The settings, beside its widths, under which the same weights would mean something else.
        learns_from_masks: Whether photos with a mask and no text join its training posts.
        version: Raise it when a built-in network or its loss changes, or earlier runs would be resumed and reused.
            For a model from another package, a change to that package's source does the same.
    """

    title: ClassVar[str]
    config_class: ClassVar[Any]
    network_class: ClassVar[type[nn.Module]]
    approach = ""
    builds_on: ClassVar[str | None] = None
    signal_descriptions: ClassVar[Mapping[str, Signal]] = GATE_SIGNALS
    combine_layers = staticmethod(last_layer)
    fixed_by_weights: ClassVar[tuple[str, ...]] = ()
    learns_from_masks = False
    version = 1
    text_class: ClassVar[type[TextEncoder]] = TextEncoder
    image_class: ClassVar[type[ImageEncoder]] = ImageEncoder

    def __init__(self, spec: ModelSpec, precision: torch.dtype = torch.float32) -> None:
        """
        Args:
            spec: A recipe, or a checkpoint's config.
            precision: Of the frozen backbones' matrix products.
        """
        super().__init__()
        self.spec, self.precision = spec, precision
        self.config = self._validated(spec.network)
        self.network: Any = self.network_class(self.config)

        self.named_encoders: dict[str, BackboneEncoder] = {}
        self.text = self.encoder("text", self.text_class, combine=self.combine_layers)
        needs_aligned = self._backbone("image").is_siglip and not self.image_class.aligned
        self.image = self.encoder("image", AlignedImageEncoder if needs_aligned else self.image_class)
        self.encoders: list[Encoder] = [self.text, self.image, *self.extra_encoders()]
        self._refuse_unknown_encoders()
        self.private = nn.ModuleDict({name: each.module for name, each in self.named_encoders.items() if each.private})

    def extra_encoders(self) -> list[Encoder]:
        """Those beyond `text` and `image`. Make one that has a backbone with `self.encoder`."""
        return []

    def fit_statistics(self, batches: Iterable[Features]) -> None:
        """Called once before the first step, with `batches` of the features of one training post for each photo."""

    def gate_parameters(self) -> Iterable[nn.Parameter]:
        """Those that learn at `training.gate_learning_rate`."""
        return []

    def head_parameters(self) -> Iterable[nn.Parameter]:
        """Those that learn at `training.head_learning_rate`."""
        return []

    def signals(self, output: Any) -> dict[str, Tensor]:
        """Numbers from the network's `output` to report beside the verdict, each (batch,)."""
        return {}

    def attention(self, output: Any) -> list[Attention]:
        """The maps from words to regions in the network's `output`."""
        return []

    def attended_words(self, text: str) -> list[tuple[str, Span | None]]:
        """What each row of its attention stands for, and its place in the `text` as typed."""
        if self.text.summarises:
            return [("The text", (0, len(text)))]
        return list(zip(self.text.tokens(text, marks=True), self.text.read(text).spans, strict=True))

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        """Each gate's values at the `deviations`, which are (points,), by the name of its signal."""
        return {}

    def fixed_inputs(self, features: Features) -> list[FixedInput]:
        """What the network reads beside words and regions, given the `features` of a batch of one post."""
        return []

    def histograms(self, features: Features) -> list[Histograms]:
        """Panels for "Inside the model", given the `features` of a batch of one post."""
        return []

    def diagram(self) -> list[Block]:
        """Its blocks on the "How it works" tab. By default, the whole network is one."""
        return plain_diagram(self)

    def encoder(self, name: str, kind: type[Kind], **options: Any) -> Kind:
        """Make an encoder whose backbone is pinned, downloaded, cached and fine-tuned like any other.

        Args:
            name: Its key under `backbones` in a recipe. It starts the names of its features, as in `NAME_regions`.
            kind: Such as `TextEncoder` or `ImageEncoder`.
            options: Further arguments of `kind`.
        """
        prefix = "" if name in UNPREFIXED else f"{name}_"
        made = kind(
            self._backbone(name), self.spec.preprocessing_of(name), prefix=prefix, dtype=self.precision, **options
        )
        self.named_encoders[name] = made
        return made

    @property
    def text_encoders(self) -> list[TextEncoder]:
        return [each for each in self.named_encoders.values() if isinstance(each, TextEncoder)]

    @property
    def image_encoders(self) -> list[ImageEncoder]:
        return [each for each in self.named_encoders.values() if isinstance(each, ImageEncoder)]

    @property
    def wording_encoders(self) -> list[TextEncoder | ContentWordEncoder]:
        """All that read the post's text."""
        return [*self.text_encoders, *(each for each in self.encoders if isinstance(each, ContentWordEncoder))]

    @classmethod
    def finds_signs(cls) -> bool:
        return any(signal.sign for signal in cls.signal_descriptions.values())

    @property
    def captioner(self) -> Captioner | None:
        reads_captions = any(encoder.reads_caption for encoder in self.encoders)
        return shared_captioner(self._backbone(CAPTIONER)) if reads_captions else None

    def captioned(self, posts: Sequence[Post]) -> list[Post]:
        """The `posts`, each with a caption if this model reads one."""
        return self.captioner.captioned(posts) if self.captioner else list(posts)

    def fill(self, cache: FeatureCache, posts: Iterable[Post]) -> None:
        """Caption and encode a whole data set's `posts` into the `cache`, in a way that resumes."""
        cache.fill(self.encoders, posts, self.captioner)

    def inputs(self, posts: Sequence[Post], cache: FeatureCache) -> Features:
        """The `posts` as a batch for `forward`: features from the `cache`, and the inputs of private backbones."""
        batch = cache.inputs(self.encoders, self.captioned(posts))
        return {name: values.to(next(self.parameters()).device) for name, values in batch.items()}

    def features(self, inputs: Features) -> Features:
        """The seam: from `inputs` to what the network reads."""
        for encoder in self.encoders:
            if encoder.private:
                inputs = inputs | encoder.run(inputs)
        return inputs

    def forward(self, inputs: Features) -> Any:
        """The network's output for a batch of `inputs`."""
        return self.network(self.features(inputs))

    def _backbone(self, name: str) -> Backbone:
        if name not in self.spec.backbones:
            raise PostlensError(f"{self.title} needs backbones.{name}.")
        return self.spec.backbones[name]

    def _refuse_unknown_encoders(self) -> None:
        if unknown := {*self.spec.backbones, *self.spec.preprocessing_for} - {*self.named_encoders, CAPTIONER}:
            known = ", ".join(self.named_encoders)
            raise PostlensError(f"{self.title} has no encoder named '{min(unknown)}'; it has {known}.")

    def _validated(self, settings: dict[str, Any]) -> Any:
        if unknown := settings.keys() - {field.name for field in fields(self.config_class)}:
            raise PostlensError(f"{self.title} has no setting network.{min(unknown)}.")
        with validating(f"The network of {self.title}"):
            return TypeAdapter(self.config_class).validate_python(settings)


def fake_logit(output: Any) -> Tensor:
    """The uncalibrated log-odds of fake: (batch,)."""
    return output.logits[:, 1] - output.logits[:, 0]
