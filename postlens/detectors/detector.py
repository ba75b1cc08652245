"""From a post to a verdict. The page, the command line and the Python API all use this code."""

from collections.abc import Sequence
from os import PathLike
from typing import NamedTuple, Self

import regex
import torch
from PIL import Image

from postlens.detectors.abstention import MISMATCH
from postlens.detectors.checkpoint import REFERENCE, Checkpoint
from postlens.detectors.model import fake_logit
from postlens.detectors.prediction import (
    ANIMATED,
    FRAMED,
    IN_TRAINING,
    LINK_ONLY,
    NO_TOKENS,
    TOO_LONG,
    TRUNCATED,
    WEAK_SIGNS_ADD_UP,
    Prediction,
    Verdict,
    verdict_of,
)
from postlens.encoders.base import Features
from postlens.encoders.cache import BATCH, FeatureCache, MemoryCache
from postlens.encoders.loading import device, serving_precision
from postlens.encoders.preprocessing import LINK
from postlens.photos.screenshot import UNREADABLE, frame_of, framed, may_be_screenshot, parse_screenshot
from postlens.post import Box, Photo, Post

MAX_ASPECT = 5


class Measurement(NamedTuple):
    """The model's outputs for one post: everything needed to decide the verdict."""

    logit: float
    signals: dict[str, float | str]
    outlier_scores: dict[str, float]  # by kind: how far the post is from the training data
    has_tokens: bool  # whether anything of the text was left to read after cleaning
    truncated_to: int | None  # the number of tokens that were read, if that is not all of them
    frame: Box  # the part of the image that was judged
    aspect_ratio: float  # the longer side of that part divided by its shorter side


class Detector:
    """Scores posts with a checkpoint. Safe to share between threads: its only per-post state is a feature cache."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        cache: FeatureCache | None = None,
        precision: torch.dtype = torch.float32,
    ) -> None:
        """
        Args:
            checkpoint: The trained model.
            cache: Where features are kept; by default in memory, for the most recent posts.
            precision: The dtype of the frozen backbones' matrix multiplications.
        """
        self.checkpoint = checkpoint
        self.model = checkpoint.load_model(precision).to(device()).requires_grad_(False)
        self.training_reference = checkpoint.training_reference
        self.cache = cache or MemoryCache()

    @classmethod
    def from_pretrained(cls, reference: str | PathLike[str] | None = None) -> Self:
        """Open a trained detector. Its backbones are downloaded and loaded when they are first needed.

        Args:
            reference: A shipped name, a folder, or a Hub repo as `user/repo` or `user/repo@revision`; by default
                `bsean-plus`.

        Raises:
            PostlensError: If the checkpoint cannot be found or read.
        """
        return cls(Checkpoint.open(reference), precision=serving_precision())

    @property
    def name(self) -> str:
        return self.checkpoint.name

    def warm_up(self) -> Prediction:
        """Load the text and image backbones now, by scoring a made-up post."""
        return self.predict(Post("blank", Photo.from_image(Image.linear_gradient("L")), caption="blank"))

    def predict(self, post: Post) -> Prediction:
        """Judge one post. A post with no text or no image is `unsure`. In a screenshot, only the photo is judged.

        Args:
            post: What to judge.
        """
        return self.predict_many([post])[0]

    def predict_many(self, posts: Sequence[Post]) -> list[Prediction]:
        """Like `predict`, but in batches, which is faster per post.

        Args:
            posts: What to judge. The predictions are returned in the same order.
        """
        complete = [post for post in posts if not post.missing_parts]
        batches = (complete[start : start + BATCH] for start in range(0, len(complete), BATCH))
        measurements = (measurement for batch in batches for measurement in self.measure(batch))
        return [
            Prediction(post.id, self.name, Verdict.UNSURE, reasons=reasons, notes=training_notes(self.checkpoint, post))
            if (reasons := why_unscored(post))
            else judge(self.checkpoint, post, next(measurements))
            for post in posts
        ]

    @torch.no_grad()
    def features(self, posts: Sequence[Post]) -> Features:
        return self.model.features(self.model.inputs(posts, self.cache))

    @torch.no_grad()
    def measure(self, posts: Sequence[Post]) -> list[Measurement]:
        """Run the model on one batch of `posts`, each of which has a text and an image."""
        judged = self.model.captioned([framed(post) for post in posts])
        features = self.features(judged)
        output = self.model.network(features)
        signals = {name: values.tolist() for name, values in self.model.signals(output).items()}
        if self.model.captioner:
            signals["caption"] = [post.caption for post in judged]

        measurements, reference = [], self.training_reference
        for row, (post, logit) in enumerate(zip(judged, fake_logit(output).tolist(), strict=True)):
            tokenized = [encoder.read(post.text) for encoder in self.model.text_encoders]
            is_truncated, size = all(text.cut for text in tokenized), post.photo.header.size
            measurement = Measurement(
                logit=logit,
                signals={name: values[row] for name, values in signals.items()},
                outlier_scores=reference.outlier_scores(post, features["regions"][row]) if reference else {},
                has_tokens=any(span for text in tokenized for span in text.spans),
                truncated_to=max(len(text.ids) for text in tokenized) if is_truncated else None,
                frame=frame_of(posts[row]),
                aspect_ratio=max(size) / min(size),
            )
            measurements.append(measurement)
        return measurements


def judge(checkpoint: Checkpoint, post: Post, measured: Measurement) -> Prediction:
    """Turn the model's outputs into a verdict, with its reasons and notes. This step does not run the model."""
    rules, signals = checkpoint.config.unsure, measured.signals
    p_fake = float(checkpoint.config.calibration.probability(measured.logit))
    reasons = rules.reasons(p_fake, signals, measured.outlier_scores)
    if not measured.has_tokens:
        reasons.insert(0, LINK_ONLY if _is_link(post.text) else NO_TOKENS)
    if measured.aspect_ratio > MAX_ASPECT:
        reasons.insert(0, TOO_LONG.format(measured.aspect_ratio))

    notes, frame = [], None if measured.frame == Box() else measured.frame
    if animation := post.photo.animation:
        notes.append(ANIMATED.format(animation.judged + 1, animation.length))
    if frame:
        notes.append(FRAMED)
    if not reasons and rules.mismatched(signals):
        notes.append(MISMATCH)
    if measured.truncated_to:
        notes.append(TRUNCATED.format(measured.truncated_to))
    notes += training_notes(checkpoint, post)

    verdict, signs = verdict_of(p_fake, reasons), None
    if checkpoint.model_class.finds_signs():
        signs = [checkpoint.model_class.signal_descriptions[name].sign for name in rules.signs(signals)]
        signs = signs or ([WEAK_SIGNS_ADD_UP] if verdict == Verdict.FAKE else [])
    return Prediction(post.id, checkpoint.name, verdict, p_fake, reasons, notes, signals, measured.logit, frame, signs)


def training_notes(checkpoint: Checkpoint, post: Post) -> list[str]:
    """A note if this exact image file was in the training data. Only a photo lookup would recognise a copy."""
    if not (post.image and (checkpoint.folder / REFERENCE).exists()):  # Training writes that file last.
        return []
    return [IN_TRAINING] if post.image.sha256 in checkpoint.training_files else []


def why_unscored(post: Post) -> list[str]:
    if not post.image and _is_link(post.text):
        return [LINK_ONLY]
    reasons = [f"The post has no {name}, and the model needs both." for name in post.missing_parts]
    is_unreadable = (
        reasons and post.image and may_be_screenshot(post.image) and parse_screenshot(post.image).text is None
    )
    return [*reasons, UNREADABLE] if is_unreadable else reasons


def _is_link(text: str) -> bool:
    return bool(regex.fullmatch(rf"\s*(?:(?:{LINK}|[a-z.]+\.[a-z]{{2,}}/\S+)\s*)++", text))
