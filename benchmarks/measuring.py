"""Posts that no cache has seen, and rows of results."""

import io
from collections.abc import Callable
from itertools import count
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from postlens.app.analyse.examples import EXAMPLES
from postlens.post import Post

SIZE = (640, 480)
_numbers = count()


class Upload(NamedTuple):
    text: str
    image: bytes

    def post(self) -> Post:
        return Post(self.text, self.image)


def new_uploads(wanted: int, size: tuple[int, int] = SIZE, grain: int = 0) -> list[Upload]:
    """Each has its own crop of an example's photo, and its own order of that example's words.

    An enlarged photo needs some levels of `grain` to be as slow to decode as a camera's.
    """
    uploads = []
    for _, number in zip(range(wanted), _numbers, strict=False):
        random, example = np.random.default_rng(number), EXAMPLES[number % len(EXAMPLES)].post()
        image = example.photo.upright()
        left, top, right, bottom = (random.uniform(0, 0.15, 4) * np.tile(image.size, 2)).tolist()
        part = image.resize(size, box=(left, top, image.width - right, image.height - bottom))
        if grain:
            noise = random.integers(-grain, grain + 1, (*size[::-1], 1), np.int16)
            part = Image.fromarray((np.asarray(part) + noise).clip(0, 255).astype(np.uint8))
        text = " ".join(random.permutation(example.text.split()))
        part.save(file := io.BytesIO(), "JPEG", quality=85)  # Not through `Photo`, which would keep it decoded.
        uploads.append(Upload(text, file.getvalue()))
    return uploads


def seconds(work: Callable[..., object], *arguments: Any) -> float:
    start = perf_counter()
    work(*arguments)
    return perf_counter() - start


def row(name: str, value: float, target: float, at_least: bool = False, **details: Any) -> dict[str, Any]:
    met = value >= target if at_least else value <= target
    return {"name": name, "value": value, "target": target, "met": bool(met), **details}


def ratio(name: str, ours: float, baseline: float, target: float, **details: Any) -> dict[str, Any]:
    return row(name, ours / baseline, target, seconds=ours, baseline_seconds=baseline, **details)
