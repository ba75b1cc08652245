"""Figures for a paper or a slide: charts and galleries of posts, as files.

Matplotlib's own font has no Chinese, and it looks for no other by itself.

A chart for a paper or a slide, and any figure as a file.

Posts side by side, as a figure.
"""

import io
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from PIL import ImageOps

from postlens.errors import PostlensError
from postlens.post import Post
from postlens.render.plots.chart import BAND_OPACITY, INK, NEUTRAL, Chart, Series, drawing, tidy
from postlens.render.plots.heatmaps import overlay

USUAL = "DejaVu Sans"


class Fonts(NamedTuple):
    families: list[str]
    missing: set[str]  # the characters that no installed font has


def fonts_for(text: str) -> Fonts:
    found = {character: _family_with(character) for character in text if not character.isspace()}
    families = dict.fromkeys([USUAL, *filter(None, found.values())])
    return Fonts(list(families), {character for character, family in found.items() if not family})


@lru_cache(maxsize=4096)
def _family_with(character: str) -> str | None:
    having = (font.name for font in _installed() if font_manager.get_font(font.fname).get_char_index(ord(character)))
    return next(having, None)


@lru_cache(maxsize=1)
def _installed() -> list[font_manager.FontEntry]:
    """Sans-serif first. "Last Resort" has every character, as a box."""
    known = {font.fname for font in font_manager.fontManager.ttflist}
    for path in set(font_manager.findSystemFonts()) - known:  # Matplotlib's list misses what was installed after it.
        with suppress(OSError, RuntimeError):
            font_manager.fontManager.addfont(path)
    plain = (font for font in font_manager.fontManager.ttflist if font.weight == 400 and font.style == "normal")
    usable = (font for font in plain if "Last Resort" not in font.name and Path(font.fname).exists())
    return sorted(usable, key=lambda font: (font.name != USUAL, "Sans" not in font.name, font.name))


FORMATS = ("svg", "pdf", "png")
WIDTH = 6.5  # inches, that of a page's text
CHARACTERS_AN_INCH = 15
MARKERS = {None: "none", "circle": "o", "square": "s", "diamond": "D", "tick": "|"}


def titled(title: str, about: str, height: float, width: float = WIDTH) -> tuple[Figure, SubFigure]:
    """A figure that says what it was measured on, and the room under that."""
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", weight="bold", color=INK, parse_math=False)
    room = figure.add_subfigure(figure.add_gridspec()[0], facecolor="none")
    lines = textwrap.fill(about, int(width * CHARACTERS_AN_INCH))
    room.suptitle(lines, x=0.01, ha="left", size="small", color=INK, parse_math=False)
    return figure, room


def without_titles(figure: Figure) -> Figure:
    """For a paper, which gives a figure a caption of its own."""
    for part in figure, *figure.subfigs:
        part.suptitle("")
    return figure


def printable(chart: Chart) -> Figure:
    figure, room = titled(
        chart.title, chart.about, 2.2 + (0.14 + 0.11 * len(chart.series)) * len(chart.rows) if chart.rows else 5
    )
    if any(each.counts for each in chart.series):
        axes, lowest = room.subplots(2, sharex=True, height_ratios=(4, 1))
        _draw_histogram(lowest, chart)
    else:
        axes = lowest = room.subplots()
    handles = [_draw_series(axes, each, across=bool(chart.rows)) for each in chart.placed()]
    if chart.guide:
        axes.plot(*chart.guide, ":", color=NEUTRAL)
    if chart.mark is not None:
        axes.axvline(chart.mark, linestyle=":", color=NEUTRAL)
    if chart.rows:
        axes.set_yticks(-np.arange(len(chart.rows)), chart.rows, parse_math=False)
        axes.set_ylim(0.5 - len(chart.rows), 0.5)
    axes.set_ylabel(chart.y_label)
    lowest.set_xlabel(chart.x_label)
    axes.grid(axis="x" if chart.rows else "both", alpha=0.25)
    tidy(axes)
    names = [each.name for each in chart.series]
    legend = figure.legend(handles, names, loc="outside lower center", ncols=_columns(names), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def file_bytes(figure: Figure, format: str) -> bytes:
    """Letters that no installed font has are never drawn as boxes: an SVG leaves them to its viewer."""
    file, missing = io.BytesIO(), set[str]()
    with drawing:
        for text in figure.findobj(Text):
            fonts = fonts_for(text.get_text())
            text.set_fontfamily([*fonts.families, *(["sans-serif"] if fonts.missing else [])])
            missing.update(filter(str.isalpha, fonts.missing))
        if missing and format != "svg":
            raise PostlensError(
                f"No font here has “{min(missing)}”, so this figure comes as SVG only. Noto Sans CJK has Chinese."
            )
        # Publishers refuse Type 3 fonts, but only that type can embed every other font that a user's text may need.
        usual = all(text.get_fontfamily() == [USUAL] for text in figure.findobj(Text))
        with rc_context({"pdf.fonttype": 42 if usual else 3, "svg.fonttype": "none" if missing else "path"}):
            figure.savefig(file, format=format, dpi=200)
    return file.getvalue()


def _draw_series(axes: Axes, each: Series, across: bool) -> Line2D:
    if each.low and each.marker:
        draw, places = (axes.hlines, each.y) if across else (axes.vlines, each.x)
        draw(places, each.low, each.high, color=each.colour, linewidth=1.2)
    elif each.low:
        axes.fill_between(each.x, each.low, each.high, color=each.colour, alpha=BAND_OPACITY, linewidth=0)
    return axes.plot(each.x, each.y, color=each.colour, linestyle=each.line, marker=MARKERS[each.marker], ms=5)[0]


def _draw_histogram(axes: Axes, chart: Chart) -> None:
    for each, centres, width in chart.histogram():
        axes.bar(centres, each.counts, width, color=each.colour)
    axes.set_ylabel("Posts")
    tidy(axes)


def _columns(names: Sequence[str]) -> int:
    return max(1, min(3 if len(names) == 3 else 2, 80 // (max(map(len, names)) + 6)))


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
