"""The explanation of one prediction: attributions, and the model's internals (attention, gates and histograms)."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import expit, logit
from torch import Tensor

from postlens.detectors.detector import Detector
from postlens.detectors.prediction import Prediction
from postlens.detectors.readouts import Attention, Histograms
from postlens.encoders.preprocessing import Span
from postlens.errors import PostlensError
from postlens.explain.ablation import shares
from postlens.explain.attribution import AttributionTarget, Completeness
from postlens.explain.fit_map import FitMap, fit_map
from postlens.explain.methods import DEFAULT_METHOD, method_named
from postlens.explain.words import Phrase, Word, adding_up_to, scored, token_shares, unread_spans
from postlens.photos.screenshot import framed
from postlens.post import Box, Post
from postlens.progress import Progress, unreported

DEVIATIONS = np.linspace(0, 2, 41, dtype=np.float32)  # the points at which the gate curves are evaluated
REFERENCE_LOGIT_STD = 1.7  # The colour scale is designed for logits with this standard deviation.


class Internals(NamedTuple):
    attention: list[Attention]  # here the weights are (words, rows, columns)
    attending: list[bool]  # for each word, whether the attention has a row for it
    gate_curves: dict[str, np.ndarray]  # at `DEVIATIONS`, by the name of the gate's signal
    histograms: list[Histograms]

    @property
    def can_find_nothing(self) -> bool:
        return bool(self.attention) and self.attention[-1].found is not None

    @property
    def has_map(self) -> list[bool]:
        """Whether each word has an attention map. A word that matches nothing in the photo has none."""
        return self.attending if not self.attention or (found := self.attention[-1].found) is None else found.tolist()


class Variety(NamedTuple):
    """How much one post's attention maps vary. The first two fields are standard deviations over the mean weight."""

    between_regions: float  # within a word's map
    between_words: float  # of the words' total weights
    likeness: float  # the mean correlation between two words' maps


def variety_of(weights: Tensor) -> Variety:
    """`weights` is (words, rows, columns), for the words that were read."""
    maps = weights.flatten(1).double()
    magnitude = maps.abs().mean(dim=1).clamp_min(1e-12)
    normalised = F.normalize(maps - maps.mean(dim=1, keepdim=True), dim=1)
    pairs = (normalised @ normalised.T)[~torch.eye(len(maps), dtype=torch.bool)]
    return Variety(
        between_regions=float((maps.std(dim=1) / magnitude).mean()),
        between_words=float(magnitude.std(correction=0) / magnitude.mean()),
        likeness=float(pairs.mean()) if len(pairs) else 0,
    )


@torch.no_grad()
def internals_of(target: AttributionTarget) -> Internals:
    model = target.model
    curves = model.gate_curves(torch.tensor(DEVIATIONS, device=next(model.parameters()).device))
    gates = {name: curve.cpu().numpy() for name, curve in curves.items()}
    maps, shares = model.attention(target.output()), torch.zeros(len(target.words), 0)
    if maps:
        shares = token_shares(target.words, [span for _, span in model.attended_words(target.post.text)])
    by_word = [_by_word(attention, shares) for attention in maps]
    return Internals(by_word, shares.any(dim=1).tolist(), gates, model.histograms(target.features))


def _by_word(attention: Attention, shares: Tensor) -> Attention:
    """Average token maps into word maps. If the model reports which tokens matched the photo, use only those."""
    if attention.found is not None:
        shares = shares * attention.found[0].cpu()
    rows = shares / shares.sum(dim=1, keepdim=True).clamp_min(1e-9) @ attention.weights[0].cpu()
    found = None if attention.found is None else shares.any(dim=1)
    return attention._replace(weights=rows.unflatten(1, (isqrt(rows.shape[1]), -1)), found=found)


@dataclass(frozen=True)
class Explanation:
    """Scores and shares are in calibrated log-odds, and a positive one points to fake.

    Attributes:
        post: What was explained. For a screenshot, its image is cropped to the photo.
        prediction: The detector's verdict on it.
        method: The name of the method.
        typed_words: The `words` without their scores.
        unread: The `(start, end)` of each stretch of the text that the model never read.
        regions: Scores as (rows, columns) over the whole of that image, upright.
        shares: The Shapley value of each kind of input, such as text and image.
        share_notes: The model's notes on its inputs other than text and image.
        internals: The model's attention, gates and histograms.
        completeness: How closely the scores sum to the change in log-odds, if the method guarantees that they should.
        uses_occlusion: Whether the words' scores come from leaving each phrase out.
        detector: The detector that gave the verdict.
        score_words: Computes `phrases` and `words`, when one of them is first read.
    """

    post: Post
    prediction: Prediction
    method: str
    typed_words: list[Word]
    unread: list[Span]
    regions: Tensor
    shares: dict[str, float]
    share_notes: list[str]
    internals: Internals
    completeness: Completeness | None
    uses_occlusion: bool
    detector: Detector = field(repr=False)
    score_words: Callable[[], tuple[list[Phrase], list[Word]]] = field(repr=False)

    @property
    def words(self) -> list[Word]:
        """Each word as typed, with its `text`, `start`, `end`, `score` and whether it was `read`."""
        return self.score_words()[1]

    @property
    def phrases(self) -> list[Phrase]:
        """At most eight runs of those words, each with its `text`, `start`, `end` and the sum of their scores."""
        return self.score_words()[0]

    @property
    def p_blank(self) -> float:
        """The probability of fake for the neutral post. Adding the shares to its log-odds gives this post's."""
        return float(expit(logit(self.prediction.p_fake) - sum(self.shares.values())))

    @property
    def shown_scale(self) -> float:
        """The factor from scores to displayed scores, which for a paper's model explain its uncalibrated output."""
        return self.detector.checkpoint.config.calibration.temperature if self.prediction.output else 1

    @property
    def colour_scale(self) -> float:
        """The factor from scores to colour strength. Without it, large logits would saturate every colour."""
        spread = max(self.detector.checkpoint.logit_spread, REFERENCE_LOGIT_STD)
        return self.shown_scale * REFERENCE_LOGIT_STD / spread if self.prediction.output else 1

    @property
    def heatmap(self) -> Tensor:
        return self.regions * self.colour_scale

    @cached_property
    def fit(self) -> FitMap | None:
        """Where the photo shows what the text describes; `None` if the fit check's model is unavailable."""
        try:
            return fit_map(self.detector, self.post, self.phrases)
        except PostlensError:  # The fit check's finding says why.
            return None

    def to_dict(self) -> dict[str, Any]:
        """The output of `postlens explain --json`: the prediction's keys plus the explanation's."""
        return self.prediction.to_dict() | {
            "method": self.method,
            "words": [asdict(word) for word in self.words],
            "phrases": [phrase.to_dict() for phrase in self.phrases],
            "unread": [{"start": start, "end": end} for start, end in self.unread],
            "regions": _padded_to_image(self.regions, self.prediction.frame).tolist(),
            "shares": self.shares,
            "p_blank": self.p_blank,
            **({"attention": self._attention_entries()} if self.internals.attention else {}),
            **({"completeness": self.completeness._asdict()} if self.completeness else {}),
            **(self._fit_keys(self.fit) if self.fit else {}),
        }

    def _attention_entries(self) -> list[dict[str, Any]]:
        """Each word's map from the model's last cross-attention."""
        weights, found = self.internals.attention[-1].weights, self.internals.has_map
        return [
            {
                "text": word.text,
                "start": word.start,
                "end": word.end,
                "regions": _padded_to_image(grid, self.prediction.frame).tolist(),
            }
            for word, grid, has_map in zip(self.words, weights, found, strict=True)
            if has_map
        ]

    def _fit_keys(self, fit: FitMap) -> dict[str, Any]:
        """The fit maps as JSON. Cells outside a screenshot's photo get the map's minimum, or 0 if that is lower."""

        def rows(scores: Tensor) -> list[list[float]]:
            return _padded_to_image(scores, self.prediction.frame, outside=min(float(scores.min()), 0)).tolist()

        phrases = [
            {"start": phrase.start, "end": phrase.end, "found": found if fit.legible else None, "regions": rows(scores)}
            for phrase, found, scores in zip(self.phrases, fit.found, fit.phrases, strict=True)
        ]
        return {"fit_regions": rows(fit.regions), "fit_phrases": phrases}


def explain(
    detector: Detector, post: Post, method: str = DEFAULT_METHOD, progress: Progress = unreported
) -> Explanation:
    """The words and regions behind a verdict.

    Args:
        detector: The detector whose verdict is explained.
        post: The post, which needs both a text and an image.
        method: One of the names that `postlens explain --help` lists.
        progress: A slow method calls it with the share of the work that is done.

    Raises:
        PostlensError: If the post lacks a part, or there is no such method.
    """
    chosen, explaining = method_named(method), detector
    if chosen.float32 and detector.model.precision != torch.float32:
        explaining = Detector(detector.checkpoint, detector.cache)
    target = AttributionTarget(explaining, cropped := framed(post))
    with torch.enable_grad():
        attribution = chosen.attribute(target, progress)
    parts = shares(target)

    @cache
    def score_words() -> tuple[list[Phrase], list[Word]]:
        scores = attribution.words()
        if not attribution.completeness:  # A method with completeness has its own baseline, and its own sum to match.
            scores = adding_up_to(parts["text"], target.phrases, scores)
        return scored(target.phrases, target.words, scores)

    return Explanation(
        post=cropped,
        prediction=detector.predict(post),
        method=method,
        typed_words=target.words,
        unread=unread_spans(post.text, target.read_characters),
        regions=attribution.regions,
        shares=parts,
        share_notes=[fixed.note for fixed in target.fixed if fixed.note],
        internals=internals_of(target),
        completeness=attribution.completeness,
        uses_occlusion=attribution.uses_occlusion,
        detector=detector,
        score_words=score_words,
    )


def _padded_to_image(regions: Tensor, frame: Box | None, outside: float = 0) -> Tensor:
    """Pad a grid over a screenshot's photo (`frame`), so that it covers the whole image as it was given."""
    if frame is None:
        return regions
    rows, columns = len(regions) / (frame.bottom - frame.top), regions.shape[1] / (frame.right - frame.left)
    margins = frame.left * columns, (1 - frame.right) * columns, frame.top * rows, (1 - frame.bottom) * rows
    return torch.nn.functional.pad(regions, [round(margin) for margin in margins], value=outside)
