"""From a post to a verdict: the one path that the page, the command line and Python all take."""

from collections.abc import Sequence
from os import PathLike
from typing import Self

import torch
from PIL import Image

from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.model import fake_logit
from postlens.detectors.prediction import Prediction, Verdict
from postlens.encoders.backbones import device
from postlens.encoders.base import Features
from postlens.encoders.cache import BATCH, FeatureCache, MemoryCache
from postlens.post import Photo, Post


class Detector:
    """Safe to share between threads: nothing about a post is kept on it, bar a cache of features."""

    def __init__(self, checkpoint: Checkpoint, cache: FeatureCache | None = None) -> None:
        self.checkpoint = checkpoint
        self.model = checkpoint.load_model().to(device()).requires_grad_(False)
        self.cache = cache or MemoryCache()

    @classmethod
    def from_pretrained(cls, reference: str | PathLike[str] | None = None) -> Self:
        """A shipped name, a folder, or a Hub repo as `user/repo` or `user/repo@revision`; else the default."""
        return cls(Checkpoint.open(reference))

    @property
    def name(self) -> str:
        return self.checkpoint.name

    def warm_up(self) -> Prediction:
        """Load the text and image backbones now, by scoring a blank post."""
        return self.predict(Post("blank", Photo.from_image(Image.new("RGB", (64, 64))), caption="blank"))

    def predict(self, post: Post) -> Prediction:
        return self.predict_many([post])[0]

    def predict_many(self, posts: Sequence[Post]) -> list[Prediction]:
        whole = [post for post in posts if not missing_parts(post)]
        scored = (each for start in range(0, len(whole), BATCH) for each in self._score(whole[start : start + BATCH]))
        return [
            Prediction(post.id, self.name, Verdict.UNSURE, reasons=lacks)
            if (lacks := missing_parts(post))
            else next(scored)
            for post in posts
        ]

    @torch.no_grad()
    def features(self, posts: Sequence[Post]) -> Features:
        return self.model.features(self.model.inputs(posts, self.cache))

    @torch.no_grad()
    def _score(self, posts: Sequence[Post]) -> list[Prediction]:
        posts = self.model.captioned(posts)
        output = self.model.network(self.features(posts))
        signals = {name: values.tolist() for name, values in self.model.signals(output).items()}
        if self.model.captioner:
            signals["caption"] = [post.caption for post in posts]
        return [
            self._judge(post, logit, {name: values[row] for name, values in signals.items()})
            for row, (post, logit) in enumerate(zip(posts, fake_logit(output).tolist(), strict=True))
        ]

    def _judge(self, post: Post, logit: float, signals: dict[str, float | str]) -> Prediction:
        config, reading = self.checkpoint.config, self.model.text.read(post.text)
        p_fake = float(config.calibration.probability(logit))
        reasons, notes = [], []
        if not any(reading.spans):
            reasons.append("The text has nothing that this model reads; links and mentions are left out.")
        if abs(p_fake - 0.5) < config.unsure.margin:
            reasons.append("The probability is too close to even.")
        if reading.cut:
            notes.append(f"The text was cut: the model read only its first {config.preprocessing.max_tokens} tokens.")
        verdict = Verdict.UNSURE if reasons else Verdict.FAKE if p_fake >= 0.5 else Verdict.REAL
        return Prediction(post.id, self.name, verdict, p_fake, reasons, notes, signals, logit=logit)


def missing_parts(post: Post) -> list[str]:
    parts = {"text": post.text.strip(), "image": post.image}
    return [f"The post has no {name}, and the model needs both." for name, part in parts.items() if not part]
