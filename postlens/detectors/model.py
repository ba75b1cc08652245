"""The adapter between Postlens and a network. A new kind of detector is one subclass of `Model`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, ClassVar, TypeVar

import torch
from pydantic import TypeAdapter
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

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

EncoderType = TypeVar("EncoderType", bound=BackboneEncoder)
UNPREFIXED = ("text", "image")


class Model(nn.Module):
    """Named encoders and a network. The state dict holds the trained weights, and leaves out frozen backbones.

    Attributes:
        title: Its name on pages and model cards.
        config_class: The dataclass of the settings under `network` in a recipe.
        network_class: Built from that config. It has `forward(features)`, whose output has `logits` (real, fake), and
            `loss(output, targets)`.
        approach: What it looks at, in words that can follow its title.
        builds_on: Another architecture, if any, whose published metrics are shown beside this model's.
        signal_descriptions: How the page describes each of its `signals`.
        combine_layers: Combines the `text` backbone's hidden states into the `words` feature.
        fixed_by_weights: The settings, other than widths, that cannot change without invalidating trained weights.
        learns_from_masks: Whether it also trains on photos that have an edit mask and no text.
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
            precision: The dtype of the frozen backbones' matrix multiplications.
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
        self.private = nn.ModuleDict(
            {name: encoder.module for name, encoder in self.named_encoders.items() if encoder.private}
        )

    def extra_encoders(self) -> list[Encoder]:
        """The encoders needed besides `text` and `image`. Create any that has a backbone with `self.encoder`."""
        return []

    def fit_statistics(self, batches: Iterable[Features]) -> None:
        """Called once before training, with `batches` of features that hold one training post per photo."""

    def gate_parameters(self) -> Iterable[nn.Parameter]:
        """The parameters that are trained at `training.gate_learning_rate`."""
        return []

    def head_parameters(self) -> Iterable[nn.Parameter]:
        """The parameters that are trained at `training.head_learning_rate`."""
        return []

    def signals(self, output: Any) -> dict[str, Tensor]:
        """Numbers from the network's `output` to report beside the verdict, each (batch,)."""
        return {}

    def attention(self, output: Any) -> list[Attention]:
        """The word-to-region attention maps in the network's `output`."""
        return []

    def attended_words(self, text: str) -> list[tuple[str, Span | None]]:
        """The word that each row of an attention map stands for, and its character span in the original `text`."""
        if self.text.is_pooled:
            return [("The text", (0, len(text)))]
        return list(zip(self.text.tokens(text, marks=True), self.text.read(text).spans, strict=True))

    def gate_curves(self, deviations: Tensor) -> dict[str, Tensor]:
        """Each gate's value at the given `deviations`, of shape (points,), keyed by the gate's signal name."""
        return {}

    def fixed_inputs(self, features: Features) -> list[FixedInput]:
        """The network's inputs other than words and regions, given the `features` of a batch of one post."""
        return []

    def histograms(self, features: Features) -> list[Histograms]:
        """Panels for "Inside the model", given the `features` of a batch of one post."""
        return []

    def diagram(self) -> list[Block]:
        """The blocks of its diagram on the "How it works" tab. By default, the whole network is a single block."""
        return plain_diagram(self)

    def encoder(self, name: str, kind: type[EncoderType], **options: Any) -> EncoderType:
        """Make an encoder whose backbone is pinned, downloaded, cached and fine-tuned like any other.

        Args:
            name: Its key under `backbones` in a recipe. It prefixes the names of its features, as in `NAME_regions`.
            kind: The encoder class, such as `TextEncoder` or `ImageEncoder`.
            options: Further arguments of `kind`.
        """
        prefix = "" if name in UNPREFIXED else f"{name}_"
        encoder = kind(
            self._backbone(name), self.spec.preprocessing_of(name), prefix=prefix, dtype=self.precision, **options
        )
        self.named_encoders[name] = encoder
        return encoder

    @property
    def text_encoders(self) -> list[TextEncoder]:
        return [encoder for encoder in self.named_encoders.values() if isinstance(encoder, TextEncoder)]

    @property
    def image_encoders(self) -> list[ImageEncoder]:
        return [encoder for encoder in self.named_encoders.values() if isinstance(encoder, ImageEncoder)]

    @property
    def wording_encoders(self) -> list[TextEncoder | ContentWordEncoder]:
        """All encoders that read the post's text, including those that encode single words."""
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
        """Caption and encode a whole data set's `posts` into the `cache`. An interrupted run resumes."""
        cache.fill(self.encoders, posts, self.captioner)

    def inputs(self, posts: Sequence[Post], cache: FeatureCache) -> Features:
        """Batch `posts` for `forward`: frozen backbones' features from the `cache`, raw inputs for trainable ones."""
        batch = cache.inputs(self.encoders, self.captioned(posts))
        return {name: values.to(next(self.parameters()).device) for name, values in batch.items()}

    def features(self, inputs: Features) -> Features:
        """Turn `inputs` into the backbone features that the network reads, by running any trainable backbones."""
        for encoder in self.encoders:
            if encoder.private:
                inputs = inputs | encoder.run(inputs)
        return inputs

    def forward(self, inputs: Features, parts: int = 1) -> Any:
        """The network's output for a batch of `inputs`, which trainable backbones read in this many `parts`."""
        return self.network(self._features_in(parts, inputs) if parts > 1 and self.private else self.features(inputs))

    def _features_in(self, parts: int, inputs: Features) -> Features:
        """Hold one part's activations at a time: the backward pass recomputes the others, and sums their gradients.

        The network still gets the whole batch, so a layer or a loss that looks across it is not affected.
        """
        chunks = zip(*(values.chunk(parts) for values in inputs.values()), strict=True)
        *earlier, last = (dict(zip(inputs, chunk, strict=True)) for chunk in chunks)
        features = [*(checkpoint(self.features, part, use_reentrant=False) for part in earlier), self.features(last)]
        return {name: torch.cat([part[name] for part in features]) for name in features[0]}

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
