"""What an attribution method is given, and what it returns.

Square grids over a picture.

One post before one detector, as plain functions. Captum gets these, and never a module that others share.

What an explanation method is, and what it gives.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from postlens.detectors.detector import Detector, why_unscored
from postlens.detectors.model import fake_logit
from postlens.encoders.base import Encoder, Features, collate
from postlens.encoders.text import TextEncoder
from postlens.errors import PostlensError
from postlens.explain.words import split_phrases, split_words, token_shares, without
from postlens.post import Photo, Post
from postlens.progress import Progress

GREY = (124, 116, 104)  # ImageNet's mean colour: what stands in for the picture, or for a part of it.


def regridded(scores: Tensor, side: int) -> Tensor:
    """From a grid's cells, row by row, to (side, side). A cell's score is shared out by area, so the sum stays."""
    given = isqrt(len(scores))
    new, old = torch.arange(side)[:, None] * given, torch.arange(given) * side
    overlaps = (torch.minimum(new + given, old + side) - torch.maximum(new, old)).clamp_min(0) / side
    return overlaps @ scores.float().view(given, given) @ overlaps.T


def smoothed(maps: Tensor) -> Tensor:
    """(maps, cells) to (maps, rows, columns), with the same sums. A cell has seen its neighbours' pixels too."""
    side, line = isqrt(maps.shape[1]), torch.tensor([0.25, 0.5, 0.25])
    return F.conv2d(F.pad(maps.view(-1, 1, side, side), [1] * 4, "replicate"), line.outer(line)[None, None])[:, 0]


def blurred(pixels: Tensor, shown: Tensor) -> Tensor:
    """A copy of `pixels` for each grid of `shown`, blurred at its zeros. A grey box would itself look doctored."""
    size, cell = pixels.shape[1:], pixels.shape[1] // shown.shape[1]
    haze = F.interpolate(F.avg_pool2d(pixels[None], 3 * cell // 2, cell // 4, ceil_mode=True), size, mode="bilinear")
    sharp = F.interpolate(shown[:, None], size)
    return haze.lerp(pixels, F.avg_pool2d(sharp, cell // 4 * 2 + 1, 1, cell // 4, count_include_pad=False))


def greyed(photo: Photo, regions: Sequence[int], side: int) -> Photo:
    image = photo.upright()
    across, down = (np.linspace(0, length, side + 1).round().astype(int).tolist() for length in image.size)
    for row, column in (divmod(region, side) for region in regions):
        image.paste(GREY, (across[column], down[row], across[column + 1], down[row + 1]))
    return Photo.from_image(image, "BMP")


BLANK = Post(image=Photo.from_image(Image.new("RGB", (32, 32), GREY)))


class AttributionTarget:
    """Evidence is measured against a `neutral` post, on which the model is undecided.

    What is `explained` is the feature of each text encoder, and then the grids of each image encoder.
    """

    def __init__(self, detector: Detector, post: Post) -> None:
        """`post` must have both a text and an image for `detector` to read."""
        if lacks := why_unscored(post):
            raise PostlensError(lacks[0])
        self.detector, self.model, self.post = detector, detector.model, post
        self.texts, self.images = self.model.text_encoders, self.model.image_encoders
        self.grids = [name for image in self.images for name in image.grid_features]
        self.explained = [*(text.feature for text in self.texts), *self.grids]
        self.features = detector.features([post])  # The verdict has left these in the detector's cache.
        self.side = max(isqrt(self.features[name].shape[1]) for name in self.model.image.grid_features)

        words = split_words(post.text)
        self.readings = {text.feature: text.read(post.text) for text in self.texts}
        self.token_shares = {name: token_shares(words, reading.spans) for name, reading in self.readings.items()}
        self.read_characters = set().union(*(text.read_characters(post.text) for text in self.texts))
        read = (not self.read_characters.isdisjoint(range(word.start, word.end)) for word in words)
        self.words = [replace(word, read=each) for word, each in zip(words, read, strict=True)]
        self.phrases = split_phrases(post.text, self.words)
        self.fixed = self.model.fixed_inputs(self.features)
        self.held = {each.feature: each.value for each in self.fixed}
        self.neutral_fixed = {each.feature: each.neutral for each in self.fixed}

    def output(self, **changed: Tensor) -> Any:
        """The network's output for a batch of `changed` features; the rest are held fixed."""
        size = max(map(len, changed.values()), default=1)
        return self.model.network(
            {name: values.expand(size, *values.shape[1:]) for name, values in (self.features | changed).items()}
        )

    def log_odds(self, **changed: Tensor) -> Tensor:
        """The calibrated log-odds of fake for a batch of `changed` features."""
        return self.detector.checkpoint.config.calibration.log_odds(fake_logit(self.output(**changed)))

    def differentiable(self, changed: Features) -> Tensor:
        """The log-odds, with each `changed` feature in their graph, even in a variant that reads only some."""
        return self.log_odds(**changed) + 0 * sum(values.sum() for values in changed.values())

    def at_seam(self, *explained: Tensor) -> Tensor:
        """The log-odds, given a batch of each of the `explained` features."""
        return self.differentiable(dict(zip(self.explained, explained, strict=True)))

    def through_backbones(self, *inputs: Tensor) -> Tensor:
        """The log-odds, given a batch of each of the `inputs` that `backbone_inputs` lists."""
        embeddings, pixels = inputs[: len(self.texts)], inputs[len(self.texts) :]
        words = map(self._words, self.texts, embeddings)
        grids = (grid for image, each in zip(self.images, pixels, strict=True) for grid in image.grids(each).values())
        return self.at_seam(*words, *grids)

    def backbone_inputs(self, blank: bool = False) -> tuple[Tensor, ...]:
        """Token embeddings or pixels for each text and image encoder: the post's or, if `blank`, the blank post's."""
        pixels = [image.pixels(BLANK if blank else self.post)[None].to(image.device) for image in self.images]
        return *(self._embeddings(text, blank) for text in self.texts), *pixels

    @cached_property
    @torch.no_grad()
    def blank(self) -> Features:
        """The explained features of a blank post: as many padding tokens, over a grey picture."""
        words = {text.feature: self._words(text, self._embeddings(text, blank=True)) for text in self.texts}
        return words | self.encoded(self.images, [BLANK])

    @cached_property
    def neutral(self) -> Features:
        """The explained features of the neutral post or, if the checkpoint has none, of the blank one."""
        rows = self.detector.checkpoint.neutral_rows
        return {
            name: row.to(self.features[name]).expand_as(self.features[name]) for name, row in rows.items()
        } or self.blank

    def encoded(self, encoders: Iterable[Encoder], posts: Sequence[Post]) -> Features:
        """What the `encoders` make of other `posts`, as a batch for `output`."""
        batches = (collate(self.detector.cache.features(encoder, posts)) for encoder in encoders)
        return {name: values.to(self.features[name]) for batch in batches for name, values in batch.items()}

    def text_without(self, places: Iterable[int], stand_in: str = "") -> str:
        """And without its unread tail, or taking a word out would let new ones slide into the model's view."""
        text = self.post.text
        if self.read_characters and all(reading.cut for reading in self.readings.values()):
            text = text[: max(self.read_characters) + 1]
        return without(text, (self.words[place] for place in places), stand_in)

    @property
    def by_omission(self) -> bool:
        return any(text.summarises for text in self.texts)

    def tokens_to_words(self, scores: Mapping[str, Tensor]) -> Tensor:
        """Add the `scores` of each feature's tokens up, word by word."""
        return sum((self.token_shares[name] @ each for name, each in scores.items()), torch.zeros(len(self.words)))

    def region_scores(self, scores: Mapping[str, Tensor]) -> Tensor:
        """Add up the `scores` of whatever has a value for each region, on the first image encoder's finest grid."""
        names = [*self.grids, *(each.feature for each in self.fixed if each.by_region)]
        return torch.stack([regridded(scores[name], self.side) for name in names if name in scores]).sum(dim=0)

    def _embeddings(self, text: TextEncoder, blank: bool) -> Tensor:
        ids = torch.tensor([self.readings[text.feature].ids])
        return text.embed(text.blanked(ids) if blank else ids)

    def _words(self, text: TextEncoder, embeddings: Tensor) -> Tensor:
        return text.words(embeddings, self.features[text.mask_feature].expand(len(embeddings), -1))


def per_row(attributions: Tensor) -> Tensor:
    """(1, rows, ...) to (rows,)."""
    return attributions.detach()[0].reshape(attributions.shape[1], -1).sum(dim=1).float().cpu()


LARGEST_ERROR = 0.2  # as a share of the change


class Completeness(NamedTuple):
    """Integrated gradients should add up to the change in log-odds from the blank post."""

    change: float
    error: float

    @property
    def unreliable(self) -> bool:
        return self.error > LARGEST_ERROR * abs(self.change)


class Attribution(NamedTuple):
    """How far each word and each region pushed toward fake."""

    words: Tensor  # (words,)
    regions: Tensor  # (rows, columns)
    by_omission: bool = False  # whether a phrase's score is what the answer loses without it
    completeness: Completeness | None = None


@dataclass(frozen=True)
class Method:
    title: str  # on the page's picker
    description: str  # in words that can follow "Method:"
    attribute: Callable[[AttributionTarget, Progress], Attribution]
    slow: bool = False  # whether it takes long enough to report its progress
    float32: bool = False  # whether it needs the backbones in full precision
