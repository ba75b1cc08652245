"""The blocks that most models have, and the diagram of a model that declares none."""

from dataclasses import replace
from math import isqrt
from typing import Any

import torch
import torch.nn.functional as F
from scipy.special import logit
from torch import Tensor

from postlens.detectors.config import Calibration
from postlens.detectors.diagrams.block import Bars, Block, Matrix, Picture, Regions, Sentence, Tokens, Trace
from postlens.encoders.backbone import Backbone
from postlens.encoders.preprocessing import Preprocessing
from postlens.post import Photo

CHANNELS = 48  # how many dimensions of each vector are drawn
FAMILIES = {"siglip": "SigLIP 2", "bert": "BERT", "swin": "Swin", "resnet": "ResNet", "vgg": "VGG"}


def plain_diagram(model: Any) -> list[Block]:
    def network(trace: Trace) -> list[Picture]:
        signals = {name: float(value) for name, value in trace.model.signals(trace.output).items()}
        scale = min([0, *signals.values()]), max([1, *signals.values()])
        readings = [Bars(signals, scale, "The numbers that it reports beside its verdict.")] if signals else []
        return [*readings, *trace.model.attention(trace.output), *trace.model.histograms(trace.features)]

    approach = model.approach or "turns both sides into one score"
    about = f"This is the part that was trained on labelled posts. It {approach}."
    return [
        text_block(range(1)),
        photo_block(range(1, 2)),
        words_block(model, range(1)),
        regions_block(model, range(1, 2)),
        Block("Network", f"The network of {model.title}", 2, range(2), about, network, code=model.network_class),
        verdict_block(3, range(2)),
    ]


def text_block(lanes: range) -> Block:
    def show(trace: Trace) -> list[Picture]:
        cleaned = trace.model.text.preprocessing.clean(trace.post.text).text
        return [Sentence(trace.post.text, "As it was typed."), Sentence(cleaned, "As the model gets it.")]

    about = (
        "The text is tidied first, in the same way as the training posts were. "
        "Links and mentions always go, so that the model cannot judge a post by who is named in it."
    )
    return Block("Text", "The post's text", 0, lanes, about, show, code=Preprocessing, given=True)


def photo_block(lanes: range) -> Block:
    about = (
        "The photo is turned upright and squeezed into a small square, with nothing cropped away. "
        "Fine detail and small print are lost on the way."
    )
    return Block(
        "Photo", "The post's photo", 0, lanes, about, lambda _: [Regions("As it was posted.")], code=Photo, given=True
    )


def words_block(model: Any, lanes: range, **details: Any) -> Block:
    def show(trace: Trace) -> list[Picture]:
        rows = trace.features["words"][0].flatten(1)
        each = "the whole text" if trace.model.text.is_pooled else "each token, from the top down,"
        return [
            Tokens(trace.model.text.tokens(trace.post.text), "The text in tokens: a rare word is cut into pieces."),
            vectors(rows, f"The first {CHANNELS} of the {rows.shape[1]:,} numbers that stand for {each} in the model."),
        ]

    family = family_of(model.text.backbone, "Text model")
    each = "them all into one" if model.text.is_pooled else "each into a"
    about = (
        f"{family} cuts the text into tokens and turns {each} "
        "list of numbers that captures its meaning. It learned this beforehand, from a huge amount of other text."
    )
    return replace(Block(family, f"{family} reads the text", 1, lanes, about, show, code=type(model.text)), **details)


def regions_block(model: Any, lanes: range, **details: Any) -> Block:
    def show(trace: Trace) -> list[Picture]:
        return [
            Regions(
                "Regions that look alike to the model have like colours.", pca_colours(trace.features["regions"][0])
            )
        ]

    family = family_of(model.image.backbone, "Image model")
    about = (
        f"{family} lays a grid over the photo, and turns each region into a list of numbers for what it shows. "
        "It learned this beforehand, from millions of other pictures."
    )
    block = Block(family, f"{family} looks at the photo", 1, lanes, about, show, code=type(model.image))
    return replace(block, **details)


def logits(trace: Trace) -> list[Picture]:
    real, fake = trace.output.logits[0].tolist()
    values = {"Logit": fake - real, "Calibrated": float(logit(trace.p_fake))}
    reading = (
        "Calibration rescales and shifts the logit. After that, zero is 50%, and above it the model leans to fake."
    )
    return [Bars(values, (-6, 6), reading, "{:+.2f}")]


def verdict_block(stage: int, lanes: range, equation: str = "", source: str = "") -> Block:
    about = (
        "All that came before ends in one number, the logit, which calibration turns into a score for fake. "
        "The model gives no verdict when that is close to even, or when the post is unlike those it learned from."
    )
    lines = [*filter(None, [equation]), r"p_\mathrm{fake} = \sigma(\mathrm{logit} / T + b)"]
    return Block("Verdict", "The verdict", stage, lanes, about, logits, lines, source, Calibration, verdict=True)


def family_of(backbone: Backbone, default: str) -> str:
    return next((name for key, name in FAMILIES.items() if key in backbone.id.rpartition("/")[2].lower()), default)


def vectors(rows: Tensor, reading: str) -> Matrix:
    return Matrix(F.layer_norm(rows, rows.shape[1:])[:, :CHANNELS] / 2, f"{reading} Green is high, and purple low.")


def pca_colours(regions: Tensor) -> Tensor:
    """The regions' first three principal components, as red, green and blue: (rows, columns, 3)."""
    components = torch.linalg.svd(regions.cpu() - regions.cpu().mean(dim=0), full_matrices=False).U
    colours = F.pad(components[:, :3], (0, max(3 - components.shape[1], 0))) * len(regions) ** 0.5
    return (0.5 + colours / 4).clamp(0, 1).unflatten(0, (isqrt(len(regions)), -1))
