"""The diagrams that the models declare, as pictures for the docs."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

from markupsafe import escape

from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.diagrams.block import Block, arrows
from postlens.detectors.registry import build_model

FOLDER = Path(__file__).parent.parent / "diagrams"
CHECKPOINTS = {"bsean": "bsean-reddit", "mfffnd": "mfffnd-reddit", "bsean-plus": "bsean-plus"}
WIDTH, HEIGHT, ARROW, GAP, LINE = 140, 340, 30, 8, 14
START = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"
font-family="sans-serif" font-size="11">
<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5"><path d="M0 0L8 4 0 8"/></marker>
<rect width="100%" height="100%" fill="white"/>"""


def diagrams() -> dict[Path, str]:
    return {
        FOLDER / f"{name}.svg": "\n".join(_shapes(build_model(Checkpoint.open(checkpoint).config).diagram())) + "\n"
        for name, checkpoint in CHECKPOINTS.items()
    }


def rewrite_diagrams() -> None:
    for path, svg in diagrams().items():
        path.write_text(svg, encoding="utf-8")


def _shapes(blocks: list[Block]) -> Iterator[str]:
    lane = HEIGHT // max(block.lanes.stop for block in blocks)

    def left(block: Block) -> int:
        return GAP + block.stage * (WIDTH + ARROW)

    def middle(lanes: range) -> int:
        return lane * (lanes.start + lanes.stop) // 2

    yield START.format(width=max(map(left, blocks)) + WIDTH + GAP, height=HEIGHT)
    for start, end, lanes in arrows(blocks):
        path = f"M{left(start) + WIDTH} {middle(lanes)}H{left(end)}"
        yield f'<path d="{path}" stroke="black" stroke-width="1.5" marker-end="url(#tip)"/>'
    for block in blocks:
        box = f'x="{left(block)}" y="{lane * block.lanes.start + GAP // 2}" height="{lane * len(block.lanes) - GAP}"'
        yield f'<rect {box} width="{WIDTH}" rx="8" fill="#e8f6f1" stroke="#009e73"/>'
        lines = [block.title, *textwrap.wrap(block.name, 22)]
        for number, line in enumerate(lines):
            place = (
                f'x="{left(block) + WIDTH // 2}" y="{middle(block.lanes) + LINE * (2 * number - len(lines) + 2) // 2}"'
            )
            weight = ' font-size="14" font-weight="bold"' if number == 0 else ""
            yield f'<text {place} text-anchor="middle"{weight}>{escape(line)}</text>'
    yield "</svg>"
