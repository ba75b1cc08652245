"""Whether the default detector's attention and heatmap point at the right things, and how much BSEAN's parts count.

From the root of a clone: .venv/bin/python -m benchmarks.grounding DATA [--validation] [--json]
It takes test posts, or with --validation those on which a choice may be made.
"""

import sys
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from postlens import Detector, Post
from postlens.data import read_dataset
from postlens.data.dataset import Example, Split, pick_per_photo
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.model import fake_logit
from postlens.encoders.cache import DiskCache
from postlens.evaluation.metrics import auc
from postlens.evaluation.scores import batches_of
from postlens.explain.attribution import AttributionTarget, blurred
from postlens.explain.explanation import internals_of
from postlens.explain.methods.fast import fast_heatmap
from postlens.files import cache_folder
from postlens.photos.augmentation import binary_mask
from postlens.post import Label
from postlens.render.plots.heatmaps import FULL_COLOUR_STRENGTH, WEAK_STRENGTH, region_strengths

from .fit_maps import collage
from .heatmaps import correlation, mirrored
from .reporting import print_rows

COLLAGES, EDITED = 60, 30  # The latter are mirrored and blurred.
BLURRED_SHARE = 0.1
ANY_TEXT = "A photo"

Row = dict[str, Any]


def row(name: str, values: Sized, against: str = "", summary: Callable[..., Any] = np.mean) -> Row:
    return {"name": name, "value": float(summary(values)), "of": len(values), "against": against}


def on_collages(detector: Detector, true: Sequence[Example]) -> Iterator[Row]:
    """Two photos beside or above each other, under both texts. A peak on the seam is a miss."""
    posts, hits, sides, found = [each.post for each in true[: 2 * COLLAGES]], [], [], []
    for number, (first, second) in enumerate(zip(posts[::2], posts[1::2], strict=False)):
        stacked = number % 2 == 1
        target = AttributionTarget(
            detector, Post(f"{first.text} {second.text}", collage(first.photo, second.photo, stacked, True))
        )
        internals = internals_of(target)
        found += [has for has, attends in zip(internals.has_map, internals.attending, strict=True) if attends]
        for word, weights, has_map in zip(
            target.words, internals.attention[-1].weights, internals.has_map, strict=True
        ):
            if has_map:
                along = divmod(int(weights.argmax()), len(weights))[0 if stacked else 1] - (len(weights) - 1) / 2
                sides.append(word.start < len(first.text))
                hits.append(along < 0 if sides[-1] else along > 0)
    yield row("Content words that have a map, on collages", found)
    yield row(
        "Of those, with the peak in their own half",
        hits,
        f"the best fixed place: {max(np.mean(sides), 1 - np.mean(sides)):.0%}",
    )


def on_splices(detector: Detector, splices: Sequence[Example]) -> Iterator[Row]:
    subjects = [AttributionTarget(detector, replace(each.post, text=ANY_TEXT)) for each in splices]
    maps = [fast_heatmap(target) for target in subjects]
    size = len(maps[0]), len(maps[0])
    inside = (
        np.array([binary_mask(each.mask).resize(size, Image.Resampling.BOX) for each in splices if each.mask]) > 127
    )
    hits = [mask.flat[int(each.argmax())] for mask, each in zip(inside, maps, strict=True)]
    yield row(
        "The heatmap's peak inside the mask, on CASIA's splices",
        hits,
        f"the best fixed place: {inside.mean(axis=0).max():.0%}",
    )
    yield row("Splices with a region in full colour", [strength(each) >= FULL_COLOUR_STRENGTH for each in maps])

    some, random = list(zip(subjects, maps, strict=True))[:EDITED], torch.Generator().manual_seed(0)
    mirror = [
        correlation(each, fast_heatmap(AttributionTarget(detector, mirrored(target.post))).flip(1))
        for target, each in some
    ]
    yield row("Median correlation with the mirrored photo's map", mirror, summary=np.median)
    lower = [
        score_when_blurred(target, each) < score_when_blurred(target, torch.rand(size, generator=random))
        for target, each in some
    ]
    yield row("Blurring the top tenth of the regions lowers the score more than a random tenth", lower)


def strength(regions: torch.Tensor) -> float:
    return float(region_strengths(regions.numpy(), finds_signs=True).max())


@torch.no_grad()
def score_when_blurred(target: AttributionTarget, ranking: torch.Tensor) -> float:
    shown, image = (ranking < ranking.quantile(1 - BLURRED_SHARE)).float(), target.model.image
    return float(target.log_odds(**image.grids(blurred(image.pixels(target.post), shown[None]))))


def on_honest_photos(detector: Detector, news: Sequence[Example]) -> Iterator[Row]:
    strengths = np.array([strength(fast_heatmap(AttributionTarget(detector, each.post))) for each in news])
    yield row("True news photos with a region in full colour", strengths >= FULL_COLOUR_STRENGTH)
    yield row("With a mark that is more than pale", strengths >= WEAK_STRENGTH)


def uniform_attention(network: Any) -> None:
    for block in network.sie.text_cross, network.sie.image_cross:
        for queries in block.attention.in_proj_weight, block.attention.in_proj_bias:
            queries[: network.config.width] = 0


def fixed_gates(network: Any) -> None:
    network.sdc.to_logits.parametrizations.weight.original.fill_(-30)


def regions_alone(network: Any) -> None:
    network.classifier.zero_()
    network.term_weights[0] = -30


@torch.no_grad()
def with_parts_off(detector: Detector, name: str, examples: Sequence[Example]) -> Iterator[Row]:
    """The trained network, changed and not trained again. Each photo counts once."""
    changes = {"Uniform cross-attention": uniform_attention, "Fixed gates": fixed_gates, "Without BSEAN": regions_alone}
    networks = [detector.model.network, *(Detector(detector.checkpoint).model.network for _ in changes)]
    for change, network in zip(changes.values(), networks[1:], strict=True):
        change(network)
    batches = (detector.features([each.post for each in batch]) for batch in batches_of(examples))
    logits = torch.cat([torch.stack([fake_logit(network(batch)) for network in networks]) for batch in batches], dim=1)
    whole, *changed = detector.checkpoint.config.calibration.probability(logits.numpy())
    fake, ones = np.array([each.label == Label.FAKE for each in examples]), np.ones(len(examples))
    for title, scores in zip(changes, changed, strict=True):
        aucs = f"AUC {auc(fake, whole, ones):.3f} to {auc(fake, scores, ones):.3f}"
        yield row(f"{title}: mean change in the probability, on {name}", np.abs(scores - whole), aucs)


def held_out(data: Path, split: Split, checkpoint: Checkpoint) -> list[Example]:
    """One post of each photo that the checkpoint has scored in that split."""
    scored = checkpoint.predictions[checkpoint.predictions.split == split]
    groups = dict(zip(scored.id, scored.photo_group, strict=True))
    examples = (each for each in read_dataset(data).examples if each.post.id in groups)
    return pick_per_photo([replace(each, photo_group=groups[each.post.id]) for each in examples])


def rows(data: Path, split: Split) -> Iterator[Row]:
    detector = Detector(Checkpoint.open(), DiskCache(cache_folder()))
    reddit, twitter = (held_out(data / name, split, detector.checkpoint) for name in ("fakeddit", "mediaeval2016"))
    pheme = held_out(data / "pheme_news", Split.VALIDATION, detector.checkpoint)  # It has no test split.
    edited = read_dataset(data / "casia", textless=True).textless
    yield from on_collages(detector, [each for each in reddit if each.label == Label.REAL])
    yield from on_splices(detector, [each for each in edited if (each.split, each.kind) == (split, "splice")])
    yield from on_honest_photos(detector, [each for each in twitter + pheme if each.label == Label.REAL])
    yield from with_parts_off(detector, "Fakeddit", reddit)
    yield from with_parts_off(detector, "MediaEval", twitter)


if __name__ == "__main__":
    chosen = Split.VALIDATION if "--validation" in sys.argv else Split.TEST
    print_rows(rows(Path(sys.argv[1]), chosen), "{name}: {value:.3f} of {of}; {against}".format)
