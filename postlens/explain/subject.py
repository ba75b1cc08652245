"""One post before one detector, as plain functions. Captum gets these, and never a module that others share."""

from functools import cached_property
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from postlens.detectors.detector import Detector, missing_parts
from postlens.detectors.model import fake_logit
from postlens.encoders.base import Features, collate
from postlens.errors import PostlensError
from postlens.explain.words import split_words, without
from postlens.post import Photo, Post

GREY = (124, 116, 104)  # ImageNet's mean colour: what stands in for the picture, or for a part of it.
BLANK = Photo.from_image(Image.new("RGB", (32, 32), GREY))


class Subject:
    """Evidence is measured against a blank post: as many padding tokens, over a grey picture."""

    def __init__(self, detector: Detector, post: Post) -> None:
        if lacks := missing_parts(post):
            raise PostlensError(lacks[0])
        self.detector, self.model, self.post = detector, detector.model, post
        self.features = detector.features([post])  # The verdict has left these in the detector's cache.
        self.reading = self.model.text.read(post.text)
        self.words, self.token_shares = split_words(post.text, self.reading)
        self.side = round(self.features["regions"].shape[1] ** 0.5)

    @property
    def read_text(self) -> str:
        """Without its unread tail, or taking a word out would let new ones slide into the model's view."""
        ends = [word.end for word in self.words if word.read]
        return self.post.text[: ends[-1]] if self.reading.cut and ends else self.post.text

    def output(self, **changed: Tensor) -> Any:
        """The network's output for a batch of changes to the features; the rest are held fixed."""
        size = max(map(len, changed.values()), default=1)
        return self.model.network(
            {name: values.expand(size, *values.shape[1:]) for name, values in (self.features | changed).items()}
        )

    @cached_property
    def omissions(self) -> Tensor:
        """For an encoder that sums a text up: `words` without each word that it reads, in turn."""
        text = self.read_text
        texts = [without(text, [word]) for word in self.words if word.read] or [text]
        encoded = self.detector.cache.features(self.model.text, [Post(text) for text in texts])
        return collate(encoded)["words"].to(self.features["words"].device)

    def spread(self, of_omissions: Tensor) -> Tensor:
        """From a row for each omission to a row for each word, with zeros for the unread."""
        read = torch.tensor([word.read for word in self.words])
        rows = torch.zeros(len(read), *of_omissions.shape[1:])
        rows[read] = of_omissions[: int(read.sum())].cpu()
        return rows

    def log_odds(self, **changed: Tensor) -> Tensor:
        return self.detector.checkpoint.config.calibration.log_odds(fake_logit(self.output(**changed)))

    def at_seam(self, words: Tensor, regions: Tensor) -> Tensor:
        # The zero keeps both inputs in the graph of a variant that reads only one.
        return self.log_odds(words=words, regions=regions) + 0 * (words.sum() + regions.sum())

    def through_backbones(self, embeddings: Tensor, pixels: Tensor) -> Tensor:
        mask = self.features["word_mask"].expand(len(embeddings), -1)
        return self.at_seam(self.model.text.words(embeddings, mask), self.model.image.regions(pixels))

    def backbone_inputs(self, blank: bool = False) -> tuple[Tensor, Tensor]:
        """The token embeddings and the pixels, of the post or of the blank post."""
        text, image, ids = self.model.text, self.model.image, torch.tensor([self.reading.ids])
        pixels = image.prepare(Post(image=BLANK) if blank else self.post)["pixels"]
        return text.embed(text.blanked(ids) if blank else ids), pixels[None].to(image.device)

    @cached_property
    @torch.no_grad()
    def blank(self) -> Features:
        embeddings, pixels = self.backbone_inputs(blank=True)
        if self.model.image.private:
            regions = self.model.image.regions(pixels)
        else:
            [cached] = self.detector.cache.features(self.model.image, [Post(image=BLANK)])
            regions = cached["regions"][None].to(pixels.device)
        return {"words": self.model.text.words(embeddings, self.features["word_mask"]), "regions": regions}
