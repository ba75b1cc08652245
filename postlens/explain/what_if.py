"""Change one thing about a post, and see what the detector says then."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from postlens.detectors.detector import Detector
from postlens.detectors.prediction import Prediction
from postlens.errors import PostlensError
from postlens.explain.explanation import Explanation
from postlens.explain.words import WORD
from postlens.photos.screenshot import framed
from postlens.post import Box, Photo, Post


class Outcome(NamedTuple):
    post: Post
    prediction: Prediction


class WhatIf(NamedTuple):
    description: str
    before: Outcome
    after: Outcome


@dataclass(frozen=True)
class Change:
    without: Sequence[str] = ()
    text: str | None = None
    image: Photo | None = None
    quality: int | None = None

    def __str__(self) -> str:
        parts = {
            "with another text": self.text,
            f"without {', '.join(f'“{word}”' for word in self.without)}": self.without,
            "with another photo": self.image,
            f"saved again as a JPEG of quality {self.quality}": self.quality,
        }
        return ", ".join(part for part, applies in parts.items() if applies)

    def apply(self, post: Post) -> Post:
        """The words to remove come from the post's own text, so a text that replaces it need not have them."""
        text = self.text or post.text
        if absent := set(self.without) - {*removable_words(post.text), *removable_words(text)}:
            raise PostlensError(f"The text has no word '{min(absent)}'.")
        text = WORD.sub(lambda word: " " if word[0] in self.without else word[0], text)
        image = framed(Post(image=self.image) if self.image else post).photo
        image = image.recompressed(self.quality) if self.quality else image
        return replace(post, text=text, image=image, caption=None if self.image else post.caption, frame=Box())


def removable_words(text: str) -> list[str]:
    return list(dict.fromkeys(WORD.findall(text)))


def what_if(detector: Detector, post: Post, change: Change) -> WhatIf:
    if not str(change):
        raise PostlensError("Choose something to change first.")
    changed = change.apply(post)
    return WhatIf(str(change), *(Outcome(version, detector.predict(version)) for version in (framed(post), changed)))


def default_changes(explanation: Explanation) -> list[Change]:
    """The changes that a report tries by default: removing the strongest word, and recompressing the photo."""
    strongest = sorted((word for word in explanation.words if word.read), key=lambda word: -abs(word.score))[:1]
    return [*(Change(without=[word.text]) for word in strongest), Change(quality=50)]
