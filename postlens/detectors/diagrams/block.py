"""The types in which a model describes its diagram for "How it works". The page needs no model-specific code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from torch import Tensor

from postlens.detectors.readouts import Attention, Histograms
from postlens.post import Post


class Trace(NamedTuple):
    """The inputs and outputs of one post's forward pass.

    Attributes:
        model: The `Model`.
        post: The post, with its caption, if the model reads one.
        features: What the network read, as a batch of one.
        output: What the network returned.
        p_fake: The calibrated probability.
    """

    model: Any
    post: Post
    features: Mapping[str, Tensor]
    output: Any
    p_fake: float


class Tokens(NamedTuple):
    """Short `pieces` of text. In every picture type, `reading` is a sentence that tells how to read the picture."""

    pieces: Sequence[str]
    reading: str


class Sentence(NamedTuple):
    """A `text`, with its `reading`."""

    text: str
    reading: str


class Bars(NamedTuple):
    """Named `values`, drawn as bars from zero on a `scale` of (minimum, maximum) and formatted with `form`."""

    values: Mapping[str, float]
    scale: tuple[float, float]
    reading: str
    form: str = "{:.2f}"


class Matrix(NamedTuple):
    """A heatmap of `strengths` from -1 to 1. Its `reading` names both axes."""

    strengths: Tensor
    reading: str


class Regions(NamedTuple):
    """The photo, overlaid with the `colours` (rows, columns, 3) of its regions if they are given."""

    reading: str
    colours: Tensor | None = None


Picture = Tokens | Sentence | Bars | Matrix | Regions | Attention | Histograms
GatedLogit = Callable[[Trace, Tensor, Tensor], Tensor]
"""Recomputes the raw logit of fake for given deviations (n,) and gates (n, 2). It must be linear in each gate."""


@dataclass(frozen=True)
class Block:
    """
    Attributes:
        title: A word or two, for the diagram.
        name: Its full name.
        stage: Its position along the data flow, from 0.
        lanes: The swim lanes that it spans, across the flow. In each, its input is the closest earlier block.
        about: Two plain sentences.
        show: Returns its pictures for a post. The first also appears in the diagram.
        equations: Lines of LaTeX, in the subset that matplotlib supports.
        source: Where the equations are in the paper.
        code: The class or function that implements it.
        ablation: The row of `postlens reproduce` that leaves this block out. Name your own `WHOLE-without-PART`.
        knob: What a reader can change: the gates, how often the photo was saved, or its caption.
        given: Whether it is a part of the post, and so has no incoming arrows.
        verdict: Whether the detector's answer comes out of it.
    """

    title: str
    name: str
    stage: int
    lanes: range
    about: str
    show: Callable[[Trace], Sequence[Picture]]
    equations: Sequence[str] = ()
    source: str = ""
    code: Any = None
    ablation: str = ""
    knob: GatedLogit | Literal["saves", "caption"] | None = None
    given: bool = False
    verdict: bool = False


class Arrow(NamedTuple):
    start: Block
    end: Block
    lanes: range


def arrows(blocks: Sequence[Block]) -> Iterator[Arrow]:
    for end in (block for block in blocks if not block.given):
        lanes_by_source: dict[int, list[int]] = {}
        for lane in end.lanes:
            before = [index for index, block in enumerate(blocks) if block.stage < end.stage and lane in block.lanes]
            if before:
                lanes_by_source.setdefault(max(before, key=lambda index: blocks[index].stage), []).append(lane)
        yield from (
            Arrow(blocks[index], end, range(lanes[0], lanes[-1] + 1)) for index, lanes in lanes_by_source.items()
        )
