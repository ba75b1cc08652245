"""The speed of a detector by itself."""

from collections import deque
from collections.abc import Iterator
from statistics import median
from typing import Any

import numpy as np
import torch
from captum.attr import IntegratedGradients

from postlens.analysis import Lookups, analyse, analyse_rows
from postlens.detectors.checkpoint import DEFAULT, Checkpoint
from postlens.detectors.detector import Detector
from postlens.encoders.loading import device
from postlens.explain.attribution import AttributionTarget
from postlens.explain.explanation import explain
from postlens.photos.index import matches_of
from postlens.post import Post

from .measuring import Upload, new_uploads, ratio, row, seconds

REPEATS, TABLE_POSTS = 24, 200
PHOTO_SIZES = {"600 pixels": (600, 400), "12 megapixels": (4032, 3024)}
GRAIN = 8  # which makes the larger a file of about 3 MB

Rows = Iterator[dict[str, Any]]


def verdicts(checkpoint: str | None) -> Rows:
    """From the file's bytes to the verdict. The two sides take turns, so that a busy moment slows both."""
    for name in [checkpoint] if checkpoint else [DEFAULT, "bsean-reddit"]:
        tuned, plain = warm_pair(name)
        uploads = new_uploads(REPEATS)
        times = [(seconds(verdict, tuned, each), bare_seconds(plain, each.post())) for each in uploads]
        ours, bare = map(median, zip(*times, strict=True))
        yield ratio(
            f"a verdict without checks / the bare backbones ({tuned.name})",
            ours,
            bare,
            0.6 if is_tuned(tuned) else 1.15,
        )
        if is_tuned(tuned):
            exact = Detector(tuned.checkpoint)
            exact.warm_up()
            times = [(seconds(verdict, exact, each), bare_seconds(plain, each.post())) for each in uploads]
            ours, bare = map(median, zip(*times, strict=True))
            yield ratio(f"the same in float32 ({tuned.name})", ours, bare, 1.15)
            drift = np.abs([verdict(tuned, each) - verdict(plain, each) for each in uploads])
            posts = f"on {REPEATS} made-up posts ({tuned.name})"
            yield row(f"mean change in probability from float32, {posts}", float(drift.mean()), 0.005)
            yield row(f"largest change in probability from float32, {posts}", float(drift.max()), 0.05)


def answers(checkpoint: str | None) -> Rows:
    """From the file's bytes, with no lookup on either side. Each side has its own posts, so that no cache helps."""
    tuned, _ = warm_pair(checkpoint)

    def answer(upload: Upload) -> None:
        analyse(upload.post(), tuned, look_up=False)

    answer(new_uploads(1)[0])
    for name, size in PHOTO_SIZES.items():
        pairs = (new_uploads(2, size) for _ in range(REPEATS // 2))
        times = [(seconds(answer, first), seconds(verdict, tuned, second)) for first, second in pairs]
        whole, alone = map(median, zip(*times, strict=True))
        yield ratio(
            f"a verdict with every check but the lookup / the verdict alone, on {name} ({tuned.name})",
            whole,
            alone,
            1.6,
        )


def lookup(checkpoint: str | None) -> Rows:
    """From the file's bytes. The lookup is timed first, so the rest of the answer finds it cached."""
    tuned, indexes = warm_pair(checkpoint)[0], Lookups.open().indexes

    def timed(upload: Upload) -> tuple[float, float]:
        decoding, looking_up = seconds(upload.post), seconds(matches_of, upload.post(), indexes)
        return looking_up, decoding + looking_up + seconds(analyse, upload.post(), tuned)

    looking_up, whole = map(median, zip(*map(timed, new_uploads(REPEATS)), strict=True))
    yield ratio(f"the photo lookup / a whole answer ({tuned.name})", looking_up, whole, 0.12)


def large_photo(checkpoint: str | None) -> Rows:
    """From the file's bytes, with every check."""
    tuned, _ = warm_pair(checkpoint)

    def timed(size: tuple[int, int]) -> float:
        return seconds(lambda upload: analyse(upload.post(), tuned), *new_uploads(1, size, GRAIN))

    times = [[*map(timed, PHOTO_SIZES.values())] for _ in range(REPEATS)]
    small, large = map(median, zip(*times, strict=True))
    yield ratio(f"a whole answer on 12 megapixels / one on 600 pixels ({tuned.name})", large, small, 1.25)


def explanation(checkpoint: str | None) -> Rows:
    tuned, plain = warm_pair(checkpoint)
    first, *posts = (each.post() for each in new_uploads(9))
    explained(tuned, first)

    def timed(post: Post) -> tuple[float, float]:
        """An explanation follows an answer."""
        alone = seconds(tuned.predict, post)
        analyse(post, tuned)
        return alone, seconds(explained, tuned, post)

    wordy = [Post(" ".join(each.text for each in new_uploads(4)), upload.image) for upload in new_uploads(5)]
    for length, chosen in ("50 words", wordy), ("a sentence", posts):
        alone, fast = map(median, zip(*map(timed, chosen), strict=True))
        yield ratio(f"default explanation of {length}, with its fit map / one verdict ({tuned.name})", fast, alone, 5)
    target = AttributionTarget(plain, posts[0])
    inputs = target.backbone_inputs(), target.backbone_inputs(blank=True)
    method = IntegratedGradients(target.through_backbones)
    slow = seconds(lambda: method.attribute(*inputs, n_steps=50, internal_batch_size=5))
    yield ratio(f"default explanation / 50-step integrated gradients ({tuned.name})", fast, slow, 0.1)


def table(checkpoint: str | None) -> Rows:
    """Every side runs every check, on posts of its own."""
    tuned, plain = warm_pair(checkpoint)
    sides = {"float32": Detector(tuned.checkpoint)} | {str(tuned.model.image.dtype).removeprefix("torch."): tuned}
    singly = seconds(deque, (analyse(each.post(), plain) for each in new_uploads(TABLE_POSTS)))
    for precision, detector in sides.items():
        target = 4 if precision == "bfloat16" else 1.8 if torch.backends.cpu.get_cpu_capability() == "AVX2" else 2.5
        detector.warm_up()
        ours = seconds(deque, analyse_rows(detector, Lookups.open(), map(Upload.post, new_uploads(TABLE_POSTS))))
        name = f"speed-up on a table of {TABLE_POSTS} in {precision}, over plain PyTorch ({tuned.name})"
        yield row(name, singly / ours, target, at_least=True, seconds=ours, baseline_seconds=singly)


def edited_text(checkpoint: str | None) -> Rows:
    tuned, _ = warm_pair(checkpoint)
    times = [
        (seconds(verdict, tuned, each), seconds(verdict, tuned, each._replace(text=f"Look at this {each.text}")))
        for each in new_uploads(REPEATS // 2)
    ]
    first, edited = map(median, zip(*times, strict=True))
    yield ratio(f"same photo, edited text / the first verdict ({tuned.name})", edited, first, 0.6)


def warm_pair(checkpoint: str | None) -> tuple[Detector, Detector]:
    """As it is served, and with its backbones as their libraries build them, in float32."""
    tuned = Detector.from_pretrained(checkpoint)
    plain = Detector(Checkpoint.open(checkpoint))
    for encoder in plain.model.named_encoders.values():
        if not encoder.private:
            encoder.module = encoder.build(encoder.backbone).to(device()).eval().requires_grad_(False)
    for detector in tuned, plain:
        detector.warm_up()
    return tuned, plain


def is_tuned(detector: Detector) -> bool:
    return detector.model.image.dtype != torch.float32


def explained(detector: Detector, post: Post) -> object:
    """With its word scores and its fit map, which are made only when they are asked for."""
    return explain(detector, post).to_dict()


def verdict(detector: Detector, upload: Upload) -> float:
    return detector.predict(upload.post()).p_fake or 0


@torch.no_grad()
def bare_seconds(detector: Detector, post: Post) -> float:
    """The two forward passes alone, as their libraries offer them, on tensors that are ready."""
    text, image = detector.model.text, detector.model.image
    ids, pixels = (each[None].to(text.device) for each in (text.prepare(post)["token_ids"], image.pixels(post)))
    read, see = getattr(text.module, "text_model", text.module), getattr(image.module, "vision_model", image.module)
    return seconds(lambda: (read(ids)[0].cpu(), see(pixels)[0].cpu()))
