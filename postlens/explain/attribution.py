"""The input and output types of an attribution method, and helpers for square grids over a photo."""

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

GREY = (124, 116, 104)  # ImageNet's mean colour, used to replace a photo or a part of it
BLANK = Post(image=Photo.from_image(Image.new("RGB", (32, 32), GREY)))
MAX_COMPLETENESS_ERROR = 0.2  # as a share of the change in log-odds


def regridded(scores: Tensor, side: int) -> Tensor:
    """Resample a flattened square grid to (side, side). Scores are split by area, so their sum is preserved."""
    given = isqrt(len(scores))
    new, old = torch.arange(side)[:, None] * given, torch.arange(given) * side
    overlaps = (torch.minimum(new + given, old + side) - torch.maximum(new, old)).clamp_min(0) / side
    return overlaps @ scores.float().view(given, given) @ overlaps.T


def smoothed(maps: Tensor) -> Tensor:
    """Blur (maps, cells) into (maps, rows, columns), keeping sums. A cell's features also depend on its neighbours."""
    side, line = isqrt(maps.shape[1]), torch.tensor([0.25, 0.5, 0.25])
    return F.conv2d(F.pad(maps.view(-1, 1, side, side), [1] * 4, "replicate"), line.outer(line)[None, None])[:, 0]


def blurred(pixels: Tensor, shown: Tensor) -> Tensor:
    """One copy of `pixels` per grid in `shown`, blurred where the grid is 0. A grey box would itself look edited."""
    size, cell = pixels.shape[1:], pixels.shape[1] // shown.shape[1]
    blur = F.interpolate(F.avg_pool2d(pixels[None], 3 * cell // 2, cell // 4, ceil_mode=True), size, mode="bilinear")
    sharp = F.interpolate(shown[:, None], size)
    return blur.lerp(pixels, F.avg_pool2d(sharp, cell // 4 * 2 + 1, 1, cell // 4, count_include_pad=False))


def greyed(photo: Photo, regions: Sequence[int], side: int) -> Photo:
    image = photo.upright()
    across, down = (np.linspace(0, length, side + 1).round().astype(int).tolist() for length in image.size)
    for row, column in (divmod(region, side) for region in regions):
        image.paste(GREY, (across[column], down[row], across[column + 1], down[row + 1]))
    return Photo.from_image(image, "BMP")


class AttributionTarget:
    """One post and one detector, exposed as plain functions so that Captum never hooks a shared module.

    Attributions are relative to a `neutral` post, on which the model is undecided. `explained` names the backbone
    features that get scores: each text encoder's, then each image encoder's grids. `held` holds the values of the
    network's other inputs, such as text-photo fit, so that they can stay fixed while the rest change.
    """

    def __init__(self, detector: Detector, post: Post) -> None:
        """`post` must have both a text and an image for `detector` to read."""
        if problems := why_unscored(post):
            raise PostlensError(problems[0])
        self.detector, self.model, self.post = detector, detector.model, post
        self.texts, self.images = self.model.text_encoders, self.model.image_encoders
        self.grids = [name for image in self.images for name in image.grid_features]
        self.explained = [*(text.feature for text in self.texts), *self.grids]
        self.features = detector.features([post])  # Usually cached already, by the prediction.
        self.side = max(isqrt(self.features[name].shape[1]) for name in self.model.image.grid_features)

        words = split_words(post.text)
        self.readings = {text.feature: text.read(post.text) for text in self.texts}
        self.token_shares = {name: token_shares(words, reading.spans) for name, reading in self.readings.items()}
        self.read_characters = set().union(*(text.read_characters(post.text) for text in self.texts))
        read = (not self.read_characters.isdisjoint(range(word.start, word.end)) for word in words)
        self.words = [replace(word, read=was_read) for word, was_read in zip(words, read, strict=True)]
        self.phrases = split_phrases(post.text, self.words)
        self.fixed = self.model.fixed_inputs(self.features)
        self.held = {fixed.feature: fixed.value for fixed in self.fixed}
        self.fixed_baselines = {fixed.feature: fixed.neutral for fixed in self.fixed}

    def output(self, **changed: Tensor) -> Any:
        """The network's output for a batch of `changed` features; the rest are held fixed."""
        size = max(map(len, changed.values()), default=1)
        return self.model.network(
            {name: values.expand(size, *values.shape[1:]) for name, values in (self.features | changed).items()}
        )

    def log_odds(self, **changed: Tensor) -> Tensor:
        """The calibrated log-odds of fake for a batch of `changed` features."""
        return self.detector.checkpoint.config.calibration.log_odds(fake_logit(self.output(**changed)))

    def log_odds_with_grad(self, changed: Features) -> Tensor:
        """The log-odds, with every `changed` feature in the autograd graph even if an ablated model ignores it."""
        return self.log_odds(**changed) + 0 * sum(values.sum() for values in changed.values())

    def from_features(self, *explained: Tensor) -> Tensor:
        """The log-odds, given a batch of each of the `explained` backbone features."""
        return self.log_odds_with_grad(dict(zip(self.explained, explained, strict=True)))

    def through_backbones(self, *inputs: Tensor) -> Tensor:
        """The log-odds, given a batch of each of the `inputs` that `backbone_inputs` lists."""
        embeddings, pixels = inputs[: len(self.texts)], inputs[len(self.texts) :]
        words = map(self._words, self.texts, embeddings)
        grids = (grid for image, batch in zip(self.images, pixels, strict=True) for grid in image.grids(batch).values())
        return self.from_features(*words, *grids)

    def backbone_inputs(self, blank: bool = False) -> tuple[Tensor, ...]:
        """Token embeddings or pixels for each text and image encoder: the post's or, if `blank`, the blank post's."""
        pixels = [image.pixels(BLANK if blank else self.post)[None].to(image.device) for image in self.images]
        return *(self._embeddings(text, blank) for text in self.texts), *pixels

    @cached_property
    @torch.no_grad()
    def blank(self) -> Features:
        """The explained features of a blank post: padding tokens in place of the text, and a grey photo."""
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
        """Encode other `posts` with the `encoders`, as a batch for `output`."""
        batches = (collate(self.detector.cache.features(encoder, posts)) for encoder in encoders)
        return {name: values.to(self.features[name]) for batch in batches for name, values in batch.items()}

    def text_without(self, indices: Iterable[int], stand_in: str = "") -> str:
        """The text without the words at `indices`. A truncated tail is dropped too, or it would slide into view."""
        text = self.post.text
        if self.read_characters and all(reading.cut for reading in self.readings.values()):
            text = text[: max(self.read_characters) + 1]
        return without(text, (self.words[index] for index in indices), stand_in)

    @property
    def uses_occlusion(self) -> bool:
        return any(text.is_pooled for text in self.texts)

    def tokens_to_words(self, scores: Mapping[str, Tensor]) -> Tensor:
        """Sum each feature's per-token `scores` into one score per word."""
        return sum((self.token_shares[name] @ values for name, values in scores.items()), torch.zeros(len(self.words)))

    def region_scores(self, scores: Mapping[str, Tensor]) -> Tensor:
        """Sum the `scores` of all per-region features, on the first image encoder's finest grid."""
        names = [*self.grids, *(fixed.feature for fixed in self.fixed if fixed.by_region)]
        return torch.stack([regridded(scores[name], self.side) for name in names if name in scores]).sum(dim=0)

    def _embeddings(self, text: TextEncoder, blank: bool) -> Tensor:
        ids = torch.tensor([self.readings[text.feature].ids])
        return text.embed(text.blanked(ids) if blank else ids)

    def _words(self, text: TextEncoder, embeddings: Tensor) -> Tensor:
        return text.words(embeddings, self.features[text.mask_feature].expand(len(embeddings), -1))


def per_row(attributions: Tensor) -> Tensor:
    """Sum (1, rows, ...) attributions to (rows,), where a row is a token or a region."""
    return attributions.detach()[0].reshape(attributions.shape[1], -1).sum(dim=1).float().cpu()


class Completeness(NamedTuple):
    """Integrated gradients should add up to the change in log-odds from the blank post."""

    change: float
    error: float

    @property
    def unreliable(self) -> bool:
        return self.error > MAX_COMPLETENESS_ERROR * abs(self.change)


class Attribution(NamedTuple):
    """How far each word and each region pushed toward fake."""

    words: Callable[[], Tensor]  # (words,); called on demand, since it may take many passes through a backbone
    regions: Tensor  # (rows, columns)
    uses_occlusion: bool = False  # whether a phrase's score is the drop in log-odds when it is left out
    completeness: Completeness | None = None


@dataclass(frozen=True)
class Method:
    title: str  # shown in the app's method selector
    description: str  # worded to follow "Method:"
    attribute: Callable[[AttributionTarget, Progress], Attribution]
    slow: bool = False  # whether it takes long enough to report its progress
    float32: bool = False  # whether it needs the backbones in full precision
