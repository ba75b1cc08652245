"""The encoder interface, and how per-post tensors are collated into a batch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from postlens.encoders.backbone import Backbone
from postlens.encoders.kernels import float_dtype
from postlens.encoders.loading import load_module
from postlens.encoders.preprocessing import Preprocessing
from postlens.post import Post

if TYPE_CHECKING:
    from postlens.encoders.cache import FeatureCache

Features = dict[str, Tensor]


def collate(posts: Sequence[Features]) -> Features:
    """Stack the posts' tensors, padding their first axis with zeros."""
    columns = {name: [post[name] for post in posts] for name in posts[0]}
    return {
        name: pad_sequence(column, batch_first=True) if column[0].ndim else torch.stack(column)
        for name, column in columns.items()
    }


class Encoder(ABC):
    """Turns a post's text or image into features in two steps: `prepare` (no gradients), then `run` (may have them)."""

    version = 1  # Increase it whenever the encoder's output changes, or stale cached features would be reused.
    private = False  # A private encoder is trainable: its weights belong to one model, so its output is never cached.
    reads_caption = False

    @property
    def identity(self) -> str:
        """The part of the cache key that identifies this encoder."""
        return f"{type(self).__module__}.{type(self).__qualname__} {self.version}"

    @abstractmethod
    def key(self, post: Post) -> str:
        """The rest of the cache key for `post`: the settings, and the part of the post that is read."""

    @abstractmethod
    def prepare(self, post: Post) -> Features:
        """The tensors of one `post` by name, with no batch axis. Only their first axis may differ between posts."""

    def run(self, batch: Features) -> Features:
        """The features of a `batch` of prepared posts."""
        return batch

    def unpad(self, features: Features) -> Features:
        """One post's `features`, without the padding that its batch gave them."""
        return features

    @torch.no_grad()
    def encode(self, posts: Sequence[Post]) -> list[Features]:
        """The features of each of `posts`, on the CPU."""
        batch = self.run(collate([self.prepare(post) for post in posts]))
        rows = (self.unpad({name: values[row] for name, values in batch.items()}) for row in range(len(posts)))
        return [{name: values.to("cpu", copy=True).contiguous() for name, values in row.items()} for row in rows]

    def encode_with(self, cache: "FeatureCache", posts: Sequence[Post]) -> list[Features]:
        """Like `encode`, but may share part of the work on `posts` with other encoders through the `cache`."""
        return self.encode(posts)


class BackboneEncoder(Encoder):
    """An encoder around a pretrained model, which loads on first use."""

    build: Callable[[Backbone], nn.Module]
    aligned = False  # whether the backbone puts texts and images in one space

    def __init__(
        self, backbone: Backbone, preprocessing: Preprocessing, *, prefix: str = "", dtype: torch.dtype = torch.float32
    ) -> None:
        """
        Args:
            backbone: The pretrained model.
            preprocessing: What is done to a post before the backbone sees it.
            prefix: Prepended to each feature's name, so that the features of a model's encoders do not collide.
            dtype: The dtype of matrix multiplications. A trainable backbone uses float32, and only SigLIP has int8.
        """
        self.backbone, self.preprocessing, self.prefix = backbone, preprocessing, prefix
        self.private = backbone.private
        self.dtype = torch.float32 if self.private else dtype if self.aligned else float_dtype(dtype)

    @property
    def identity(self) -> str:
        return repr((super().identity, self.prefix, self.backbone.id, self.backbone.revision, self.dtype))

    @cached_property
    def module(self) -> nn.Module:
        return load_module(self.build, self.backbone, self.dtype)

    def __getstate__(self) -> dict[str, object]:
        """Leave the backbone out when pickling: data loader workers only prepare batches, and need no weights."""
        return {name: value for name, value in vars(self).items() if name != "module"}

    @property
    def device(self) -> torch.device:
        return next(self.module.parameters()).device

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, self.dtype) if self.dtype == torch.bfloat16 else nullcontext()

    def shares_space_with(self, other: "BackboneEncoder") -> bool:
        return self.aligned and other.aligned and self.backbone.id == other.backbone.id

    def widths(self, post: Post) -> dict[str, int]:
        """The network's input widths that depend on this backbone, measured by encoding any `post`."""
        return {}
