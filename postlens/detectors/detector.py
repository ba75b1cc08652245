"""From a post to a verdict: the one path that the page, the command line and Python all take."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import torch
from PIL import Image
from torch import Tensor

from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.model import fake_logit
from postlens.detectors.prediction import IN_TRAINING, Prediction, Verdict
from postlens.detectors.unsure import MISMATCH
from postlens.encoders.backbones import device, serving_dtype
from postlens.encoders.base import Features
from postlens.encoders.cache import BATCH, FeatureCache, MemoryCache
from postlens.post import Photo, Post
from postlens.provenance.index import PhotoIndex, seen_before, with_shipped


class Detector:
    """Safe to share between threads: nothing about a post is kept on it, bar a cache of features."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        cache: FeatureCache | None = None,
        indexes: Sequence[PhotoIndex] = (),
        dtype: torch.dtype = torch.float32,
    ) -> None:
        """Photos are looked up in `indexes`, and the frozen backbones multiply in `dtype`."""
        self.checkpoint, self.indexes = checkpoint, tuple(indexes)
        self.model = checkpoint.load_model().to(device()).requires_grad_(False)
        self.familiar = checkpoint.familiar
        self.cache = cache or MemoryCache()
        for encoder in self.model.text, self.model.image:
            encoder.dtype = torch.float32 if encoder.private else dtype

    @classmethod
    def from_pretrained(
        cls, reference: str | PathLike[str] | None = None, indexes: Iterable[str | PathLike[str]] = ()
    ) -> Self:
        """A shipped name, a folder, or a Hub repo as `user/repo` or `user/repo@revision`; else the default.

        Photos are looked up in the shipped index, and in the folders `indexes`.
        """
        return cls(Checkpoint.open(reference), indexes=with_shipped(map(Path, indexes)), dtype=serving_dtype())

    @property
    def name(self) -> str:
        return self.checkpoint.name

    def warm_up(self) -> Prediction:
        """Load the text and image backbones now, by scoring a made-up post."""
        return self.predict(Post("blank", Photo.from_image(Image.linear_gradient("L")), caption="blank"))

    def predict(self, post: Post, look_up: bool = True) -> Prediction:
        return self.predict_many([post], look_up)[0]

    def predict_many(self, posts: Sequence[Post], look_up: bool = True) -> list[Prediction]:
        """Matches in the indexes are added once the verdicts stand, so they cannot sway one."""
        whole = [post for post in posts if not missing_parts(post)]
        scored = (each for start in range(0, len(whole), BATCH) for each in self._score(whole[start : start + BATCH]))
        predictions = [
            Prediction(post.id, self.name, Verdict.UNSURE, reasons=lacks)
            if (lacks := missing_parts(post))
            else next(scored)
            for post in posts
        ]
        if not (look_up and self.indexes):
            return predictions
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            found = pool.map(lambda post: seen_before(post.image, self.indexes) if post.image else [], posts)
        return [self._with_matches(*each) for each in zip(posts, predictions, found, strict=True)]

    def _with_matches(self, post: Post, prediction: Prediction, matches: Sequence[dict[str, Any]]) -> Prediction:
        files = {post.image and post.image.sha256, *(match["sha256"] for match in matches)}
        notes = [IN_TRAINING] if files & self.checkpoint.training_files else []
        return replace(prediction, seen_before=[dict(match) for match in matches], notes=prediction.notes + notes)

    @torch.no_grad()
    def features(self, posts: Sequence[Post]) -> Features:
        return self.model.features(self.model.inputs(posts, self.cache))

    @torch.no_grad()
    def _score(self, posts: Sequence[Post]) -> list[Prediction]:
        posts = self.model.captioned(posts)
        features = self.features(posts)
        output = self.model.network(features)
        signals = {name: values.tolist() for name, values in self.model.signals(output).items()}
        if self.model.captioner:
            signals["caption"] = [post.caption for post in posts]
        return [
            self._judge(post, logit, {name: values[row] for name, values in signals.items()}, features["regions"][row])
            for row, (post, logit) in enumerate(zip(posts, fake_logit(output).tolist(), strict=True))
        ]

    def _judge(self, post: Post, logit: float, signals: dict[str, float | str], regions: Tensor) -> Prediction:
        config, reading = self.checkpoint.config, self.model.text.read(post.text)
        p_fake = float(config.calibration.probability(logit))
        reasons = config.unsure.reasons(p_fake, signals, self.familiar.oddities(post, regions) if self.familiar else {})
        notes = []
        if not any(reading.spans):
            reasons.insert(0, "The text has nothing that this model reads; links and mentions are left out.")
        if not reasons and config.unsure.mismatched(signals):
            notes.append(MISMATCH)
        if reading.cut:
            notes.append(f"The text was cut: the model read only its first {config.preprocessing.max_tokens} tokens.")
        verdict = Verdict.UNSURE if reasons else Verdict.FAKE if p_fake >= 0.5 else Verdict.REAL
        return Prediction(post.id, self.name, verdict, p_fake, reasons, notes, signals, logit=logit)


def missing_parts(post: Post) -> list[str]:
    parts = {"text": post.text.strip(), "image": post.image}
    return [f"The post has no {name}, and the model needs both." for name, part in parts.items() if not part]
