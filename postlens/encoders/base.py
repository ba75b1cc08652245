"""What every encoder does, and how its per-post tensors become a batch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from postlens.encoders.backbones import load_module
from postlens.encoders.hub import Backbone
from postlens.post import Post

Features = dict[str, Tensor]


def collate(posts: Sequence[Features]) -> Features:
    """Stack the posts' tensors, padding their first axis with zeros."""
    columns = {name: [post[name] for post in posts] for name in posts[0]}
    return {
        name: pad_sequence(column, batch_first=True) if column[0].ndim else torch.stack(column)
        for name, column in columns.items()
    }


class Encoder(ABC):
    """Turns one side of a post into features, in two steps: `prepare` has no gradient, `run` may."""

    private = False  # A private encoder's weights belong to one model, so its features are never cached.

    @abstractmethod
    def key(self, post: Post) -> str:
        """Everything that decides the features: the settings, and the part of the post that is read."""

    @abstractmethod
    def prepare(self, post: Post) -> Features: ...

    def run(self, batch: Features) -> Features:
        return batch

    def unpad(self, features: Features) -> Features:
        return features

    @torch.no_grad()
    def encode(self, posts: Sequence[Post]) -> list[Features]:
        batch = self.run(collate([self.prepare(post) for post in posts]))
        rows = (self.unpad({name: values[row] for name, values in batch.items()}) for row in range(len(posts)))
        return [{name: values.to("cpu", copy=True).contiguous() for name, values in row.items()} for row in rows]


class BackboneEncoder(Encoder):
    """An encoder around a pretrained model, which loads on first use."""

    build: Callable[[Backbone], nn.Module]

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self.private = backbone.private
        self.dtype = torch.float32  # of its matrix products; to be set before the first use

    @cached_property
    def module(self) -> nn.Module:
        return load_module(self.build, self.backbone, self.dtype)

    @property
    def device(self) -> torch.device:
        return next(self.module.parameters()).device

    def precision(self) -> AbstractContextManager[object]:
        return nullcontext() if self.dtype == torch.float32 else torch.autocast(self.device.type, self.dtype)
