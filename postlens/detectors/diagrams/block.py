"""What a model declares of itself for "How it works". The page draws these, and knows no model by name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from torch import Tensor

from postlens.detectors.readouts import Attention, Histograms
from postlens.post import Post


class Trace(NamedTuple):
    """One post on its way through a model.

    Attributes:
        model: The `Model`.
        post: With its caption, if the model reads one.
        features: What the network read, as a batch of one.
        output: And what it gave.
        p_fake: The calibrated probability.
    """

    model: Any
    post: Post
    features: Mapping[str, Tensor]
    output: Any
    p_fake: float


class Tokens(NamedTuple):
    """Short `pieces` of text, and one sentence of `reading` on them."""

    pieces: Sequence[str]
    reading: str


class Sentence(NamedTuple):
    """A `text`, and one sentence of `reading` on it."""

    text: str
    reading: str


class Bars(NamedTuple):
    """Named `values`, each a bar from zero on a `scale` of (least, most), and one sentence of `reading` on them."""

    values: Mapping[str, float]
    scale: tuple[float, float]
    reading: str
    form: str = "{:.2f}"


class Matrix(NamedTuple):
    """Rows of `strengths` from -1 to 1, and one sentence of `reading` that names both axes."""

    strengths: Tensor
    reading: str


class Regions(NamedTuple):
    """The photo, under the `colours` (rows, columns, 3) of its regions if given, and one sentence of `reading`."""

    reading: str
    colours: Tensor | None = None


Picture = Tokens | Sentence | Bars | Matrix | Regions | Attention | Histograms
GatedLogit = Callable[[Trace, Tensor, Tensor], Tensor]
"""The raw logit of fake at other deviations (n,) and other gates (n, 2). It must be linear in each gate."""


@dataclass(frozen=True)
class Block:
    """
    Attributes:
        title: A word or two, for the diagram.
        name: Spelt out.
        stage: How far along it stands, from 0.
        lanes: Where it stands across the flow. It reads from the last block before it in each of them.
        about: Two plain sentences.
        show: Its pictures for a post. The first also appears in the diagram.
        equations: Lines of LaTeX, as far as matplotlib reads it.
        source: Where a paper has them.
        code: The class or function that implements it.
        ablation: The row of `postlens reproduce` that lacks it. One of your own is named `WHOLE-without-PART`.
        knob: What a reader can change: the gates, how often the photo was saved, or its caption.
        given: Whether it is a part of the post, and so reads from no block.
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
        feeding: dict[int, list[int]] = {}
        for lane in end.lanes:
            if before := [place for place, each in enumerate(blocks) if each.stage < end.stage and lane in each.lanes]:
                feeding.setdefault(max(before, key=lambda place: blocks[place].stage), []).append(lane)
        yield from (Arrow(blocks[place], end, range(lanes[0], lanes[-1] + 1)) for place, lanes in feeding.items())
