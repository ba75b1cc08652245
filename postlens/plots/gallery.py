"""Posts side by side, as a figure."""

import textwrap
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import ImageOps

from postlens.plots.fonts import fonts_for
from postlens.plots.heatmaps import overlay
from postlens.plots.printing import titled
from postlens.post import Post

PHOTO_SIZE = (480, 320)
LINE_WIDTH, LINES = 38, 4  # in Latin letters
NO_FONT = "(No installed font has this text's script.)"


class Card(NamedTuple):
    post: Post
    caption: str
    heatmap: np.ndarray | None = None


class Gallery(NamedTuple):
    title: str
    about: str
    shelves: dict[str, list[Card]]  # by their headings


def gallery_figure(gallery: Gallery) -> Figure:
    figure, room = titled(gallery.title, gallery.about, 1 + 3.3 * len(gallery.shelves), width=7.5)
    columns = max(3, *map(len, gallery.shelves.values()))
    parts = room.subfigures(len(gallery.shelves), squeeze=False).flat
    for part, (heading, cards) in zip(parts, gallery.shelves.items(), strict=True):
        part.suptitle(heading, x=0.01, ha="left", size="medium", weight="bold", parse_math=False)
        grid = part.add_gridspec(2, columns, height_ratios=(1, 1))
        for place, card in enumerate(cards):
            _draw(card, part.add_subplot(grid[0, place]), part.add_subplot(grid[1, place]))
    return figure


def _draw(card: Card, above: Axes, below: Axes) -> None:
    photo = ImageOps.contain(card.post.photo.upright(), PHOTO_SIZE)
    if card.heatmap is not None:
        layer = overlay(card.heatmap, photo.size)
        photo.paste(layer, mask=layer)
    above.imshow(ImageOps.pad(photo, PHOTO_SIZE, color="#eeeeee"))
    text, name = _wrapped(_drawable(card.post.text)), _wrapped(f"Post {card.post.id}")[:1]
    lines = [*text, "", *name, *(line for each in card.caption.splitlines() for line in _wrapped(each))]
    below.text(0.02, 1, "\n".join(lines), va="top", size="x-small", linespacing=1.4, parse_math=False, in_layout=False)
    for axes in above, below:
        axes.set_axis_off()


def _drawable(text: str) -> str:
    """Less the odd emoji that no font has."""
    missing = fonts_for(text).missing
    kept = "".join(character for character in text if character not in missing)
    return kept if 2 * len(kept) > len(text) else NO_FONT


def _wrapped(text: str) -> list[str]:
    wide = sum(east_asian_width(character) in "WF" for character in text) / max(len(text), 1)
    return textwrap.wrap(text, int(LINE_WIDTH / (1 + wide)), max_lines=LINES, placeholder="…")
