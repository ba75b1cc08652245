"""From a post to a verdict: the one path that the page, the command line and Python all take."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import regex
import torch
from PIL import Image
from torch import Tensor

from postlens.animation import Animation
from postlens.detectors.abstention import MISMATCH
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.model import fake_logit
from postlens.detectors.prediction import (
    ANIMATED,
    FRAMED,
    IN_TRAINING,
    NO_LINKS,
    SMALL_SIGNS,
    Prediction,
    Verdict,
    verdict_of,
)
from postlens.encoders.base import Features
from postlens.encoders.cache import BATCH, FeatureCache, MemoryCache
from postlens.encoders.loading import device, serving_precision
from postlens.encoders.preprocessing import LINK
from postlens.factchecks.archive import Archive, with_fetched
from postlens.photos.frames import frame_of, framed
from postlens.photos.index import PhotoIndex, matches_of, with_shipped
from postlens.photos.screenshot import UNREADABLE, may_be_screenshot, propose
from postlens.post import Box, Photo, Post

MAX_ASPECT = 5


class Detector:
    """Safe to share between threads: nothing about a post is kept on it, bar a cache of features."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        cache: FeatureCache | None = None,
        indexes: Sequence[PhotoIndex] = (),
        precision: torch.dtype = torch.float32,
        archives: Sequence[Archive] = (),
    ) -> None:
        """
        Args:
            checkpoint: The trained model.
            cache: Where features are kept; by default in memory, for the most recent posts.
            indexes: Where photos are looked up.
            precision: Of the frozen backbones' matrix products.
            archives: Where `analyse` looks claims up.
        """
        self.checkpoint, self.indexes, self.archives = checkpoint, tuple(indexes), tuple(archives)
        self.model = checkpoint.load_model(precision).to(device()).requires_grad_(False)
        self.reference = checkpoint.training_reference
        self.cache = cache or MemoryCache()

    @classmethod
    def from_pretrained(
        cls,
        reference: str | PathLike[str] | None = None,
        indexes: Iterable[str | PathLike[str]] = (),
        factchecks: Iterable[str | PathLike[str]] = (),
    ) -> Self:
        """Open a trained detector. Its backbones are downloaded and loaded when they are first needed.

        Args:
            reference: A shipped name, a folder, or a Hub repo as `user/repo` or `user/repo@revision`; by default
                `bsean-plus`.
            indexes: Folders made by `postlens index`, to look photos up in beside the shipped index.
            factchecks: Folders made by `postlens factchecks`, to look claims up in beside the fetched feed.

        Raises:
            PostlensError: If the checkpoint, an index or an archive cannot be found or read.
        """
        photos, claims = with_shipped(map(Path, indexes)), with_fetched(map(Path, factchecks))
        return cls(Checkpoint.open(reference), indexes=photos, precision=serving_precision(), archives=claims)

    @property
    def name(self) -> str:
        return self.checkpoint.name

    def warm_up(self) -> Prediction:
        """Load the text and image backbones now, by scoring a made-up post."""
        return self.predict(Post("blank", Photo.from_image(Image.linear_gradient("L")), caption="blank"))

    def predict(self, post: Post, look_up: bool = True) -> Prediction:
        """The verdict on one post. A post with no text or no image is `unsure`. Of a screenshot, the photo is judged.

        Args:
            post: What to judge.
            look_up: Whether to look its photo up in the indexes, which fills `seen_before` and moves no probability.
        """
        return self.predict_many([post], look_up)[0]

    def predict_many(self, posts: Sequence[Post], look_up: bool = True) -> list[Prediction]:
        """As `predict`, but faster for each post.

        Args:
            posts: What to judge. The predictions come in their order.
            look_up: Whether to look their photos up in the indexes.
        """
        whole = [post for post in posts if not post.missing_parts]
        scored = (each for start in range(0, len(whole), BATCH) for each in self._score(whole[start : start + BATCH]))
        predictions = [
            Prediction(post.id, self.name, Verdict.UNSURE, reasons=lacks)
            if (lacks := why_unscored(post))
            else next(scored)
            for post in posts
        ]
        if not (look_up and self.indexes):
            return predictions
        # Matches are added once the verdicts stand, so they cannot sway one.
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            found = pool.map(lambda post: matches_of(post, self.indexes), posts)
        return [self._with_matches(*each) for each in zip(posts, predictions, found, strict=True)]

    def _with_matches(self, post: Post, prediction: Prediction, matches: Sequence[dict[str, Any]]) -> Prediction:
        files = {post.image and post.image.sha256, *(match["sha256"] for match in matches if not match["beside"])}
        notes = [IN_TRAINING] if files & self.checkpoint.training_files else []
        return replace(prediction, seen_before=[dict(match) for match in matches], notes=prediction.notes + notes)

    @torch.no_grad()
    def features(self, posts: Sequence[Post]) -> Features:
        return self.model.features(self.model.inputs(posts, self.cache))

    @torch.no_grad()
    def _score(self, posts: Sequence[Post]) -> list[Prediction]:
        frames, animations = [frame_of(post) for post in posts], [post.photo.animation for post in posts]
        posts = self.model.captioned([framed(post) for post in posts])
        features = self.features(posts)
        output = self.model.network(features)
        signals = {name: values.tolist() for name, values in self.model.signals(output).items()}
        if self.model.captioner:
            signals["caption"] = [post.caption for post in posts]
        predictions = [
            self._judge(post, logit, {name: values[row] for name, values in signals.items()}, features["regions"][row])
            for row, (post, logit) in enumerate(zip(posts, fake_logit(output).tolist(), strict=True))
        ]
        return list(map(_with_part_judged, predictions, frames, animations))

    def _judge(self, post: Post, logit: float, signals: dict[str, float | str], regions: Tensor) -> Prediction:
        config = self.checkpoint.config
        p_fake = float(config.calibration.probability(logit))
        outlier_scores = self.reference.outlier_scores(post, regions) if self.reference else {}
        reasons, notes = config.unsure.reasons(p_fake, signals, outlier_scores), []
        readings = [encoder.read(post.text) for encoder in self.model.text_encoders]
        if not any(span for reading in readings for span in reading.spans):
            unread = "The text has nothing that this model reads; links and mentions are left out."
            reasons.insert(0, NO_LINKS if _is_link(post.text) else unread)
        if (aspect := max(size := post.photo.header.size) / min(size)) > MAX_ASPECT:
            reasons.insert(0, f"The image is {aspect:.0f} times as long as wide, and the model sees only a blur of it.")
        if not reasons and config.unsure.mismatched(signals):
            notes.append(MISMATCH)
        if all(reading.cut for reading in readings):
            tokens = max(len(reading.ids) for reading in readings)
            notes.append(f"The text was cut: the model read only its first {tokens} tokens.")
        verdict = verdict_of(p_fake, reasons)
        signs = self._signs(signals, verdict) if self.model.finds_signs() else None
        return Prediction(post.id, self.name, verdict, p_fake, reasons, notes, signals, logit=logit, signs=signs)

    def _signs(self, signals: dict[str, float | str], verdict: Verdict) -> list[str]:
        signs = [self.model.signal_descriptions[name].sign for name in self.checkpoint.config.unsure.signs(signals)]
        return signs or ([SMALL_SIGNS] if verdict == Verdict.FAKE else [])


def why_unscored(post: Post) -> list[str]:
    if not post.image and _is_link(post.text):
        return [NO_LINKS]
    reasons = [f"The post has no {name}, and the model needs both." for name in post.missing_parts]
    is_unreadable = reasons and post.image and may_be_screenshot(post.image) and propose(post.image).text is None
    return [*reasons, UNREADABLE] if is_unreadable else reasons


def _is_link(text: str) -> bool:
    return bool(regex.fullmatch(rf"\s*(?:(?:{LINK}|[a-z.]+\.[a-z]{{2,}}/\S+)\s*)++", text))


def _with_part_judged(prediction: Prediction, frame: Box, animation: Animation | None) -> Prediction:
    notes = [ANIMATED.format(animation.judged + 1, animation.length)] if animation else []
    if frame != Box():
        return replace(prediction, frame=frame, notes=[*notes, FRAMED, *prediction.notes])
    return replace(prediction, notes=[*notes, *prediction.notes])
