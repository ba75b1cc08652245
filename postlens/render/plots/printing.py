"""Draw charts and galleries of posts with matplotlib, and save figures as files for a paper or a slide."""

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

DEFAULT_FONT = "DejaVu Sans"
FORMATS = ("svg", "pdf", "png")
WIDTH = 6.5  # a page's text width, in inches
CHARACTERS_PER_INCH = 15
MARKERS = {None: "none", "circle": "o", "square": "s", "diamond": "D", "tick": "|"}
PHOTO_SIZE = (480, 320)
CARD_LINE_WIDTH, CARD_MAX_LINES = 38, 4  # the width is in Latin letters
NO_FONT = "(No installed font has this text's script.)"


class Fonts(NamedTuple):
    families: list[str]
    missing: set[str]  # the characters that no installed font has


def fonts_for(text: str) -> Fonts:
    """Finds fallback fonts, since matplotlib's default has no Chinese and it looks for no other by itself."""
    found = {character: _family_with(character) for character in text if not character.isspace()}
    families = dict.fromkeys([DEFAULT_FONT, *filter(None, found.values())])
    return Fonts(list(families), {character for character, family in found.items() if not family})


@lru_cache(maxsize=4096)
def _family_with(character: str) -> str | None:
    families = (font.name for font in _installed() if font_manager.get_font(font.fname).get_char_index(ord(character)))
    return next(families, None)


@lru_cache(maxsize=1)
def _installed() -> list[font_manager.FontEntry]:
    """The installed fonts, sans-serif first. Skips "Last Resort", which draws every character as a box."""
    known = {font.fname for font in font_manager.fontManager.ttflist}
    for path in set(font_manager.findSystemFonts()) - known:  # installed since matplotlib cached its list
        with suppress(OSError, RuntimeError):
            font_manager.fontManager.addfont(path)
    plain = (font for font in font_manager.fontManager.ttflist if font.weight == 400 and font.style == "normal")
    usable = (font for font in plain if "Last Resort" not in font.name and Path(font.fname).exists())
    return sorted(usable, key=lambda font: (font.name != DEFAULT_FONT, "Sans" not in font.name, font.name))


def titled(title: str, about: str, height: float, width: float = WIDTH) -> tuple[Figure, SubFigure]:
    """A figure with a title and the subtitle `about` (what it was measured on), and the subfigure to draw in."""
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", weight="bold", color=INK, parse_math=False)
    body = figure.add_subfigure(figure.add_gridspec()[0], facecolor="none")
    lines = textwrap.fill(about, int(width * CHARACTERS_PER_INCH))
    body.suptitle(lines, x=0.01, ha="left", size="small", color=INK, parse_math=False)
    return figure, body


def without_titles(figure: Figure) -> Figure:
    """Removes the titles, for a paper that gives the figure its own caption."""
    for part in figure, *figure.subfigs:
        part.suptitle("")
    return figure


def printable(chart: Chart) -> Figure:
    figure, body = titled(
        chart.title, chart.about, 2.2 + (0.14 + 0.11 * len(chart.series)) * len(chart.rows) if chart.rows else 5
    )
    if any(series.counts for series in chart.series):
        axes, bottom_axes = body.subplots(2, sharex=True, height_ratios=(4, 1))
        _draw_histogram(bottom_axes, chart)
    else:
        axes = bottom_axes = body.subplots()
    handles = [_draw_series(axes, series, horizontal=bool(chart.rows)) for series in chart.placed()]
    if chart.guide:
        axes.plot(*chart.guide, ":", color=NEUTRAL)
    if chart.mark is not None:
        axes.axvline(chart.mark, linestyle=":", color=NEUTRAL)
    if chart.rows:
        axes.set_yticks(-np.arange(len(chart.rows)), chart.rows, parse_math=False)
        axes.set_ylim(0.5 - len(chart.rows), 0.5)
    axes.set_ylabel(chart.y_label)
    bottom_axes.set_xlabel(chart.x_label)
    axes.grid(axis="x" if chart.rows else "both", alpha=0.25)
    tidy(axes)
    names = [series.name for series in chart.series]
    legend = figure.legend(handles, names, loc="outside lower center", ncols=_legend_columns(names), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def file_bytes(figure: Figure, format: str) -> bytes:
    """If no installed font has some letter, only SVG works, as its viewer picks the font. Other formats raise."""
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
        default_only = all(text.get_fontfamily() == [DEFAULT_FONT] for text in figure.findobj(Text))
        with rc_context({"pdf.fonttype": 42 if default_only else 3, "svg.fonttype": "none" if missing else "path"}):
            figure.savefig(file, format=format, dpi=200)
    return file.getvalue()


def _draw_series(axes: Axes, series: Series, horizontal: bool) -> Line2D:
    if series.low and series.marker:
        draw, positions = (axes.hlines, series.y) if horizontal else (axes.vlines, series.x)
        draw(positions, series.low, series.high, color=series.colour, linewidth=1.2)
    elif series.low:
        axes.fill_between(series.x, series.low, series.high, color=series.colour, alpha=BAND_OPACITY, linewidth=0)
    return axes.plot(
        series.x, series.y, color=series.colour, linestyle=series.line, marker=MARKERS[series.marker], ms=5
    )[0]


def _draw_histogram(axes: Axes, chart: Chart) -> None:
    for series, centres, width in chart.histogram():
        axes.bar(centres, series.counts, width, color=series.colour)
    axes.set_ylabel("Posts")
    tidy(axes)


def _legend_columns(names: Sequence[str]) -> int:
    return max(1, min(3 if len(names) == 3 else 2, 80 // (max(map(len, names)) + 6)))


class Card(NamedTuple):
    post: Post
    caption: str
    heatmap: np.ndarray | None = None


class Gallery(NamedTuple):
    title: str
    about: str
    shelves: dict[str, list[Card]]  # rows of cards, keyed by heading


def gallery_figure(gallery: Gallery) -> Figure:
    figure, body = titled(gallery.title, gallery.about, 1 + 3.3 * len(gallery.shelves), width=7.5)
    columns = max(3, *map(len, gallery.shelves.values()))
    parts = body.subfigures(len(gallery.shelves), squeeze=False).flat
    for part, (heading, cards) in zip(parts, gallery.shelves.items(), strict=True):
        part.suptitle(heading, x=0.01, ha="left", size="medium", weight="bold", parse_math=False)
        grid = part.add_gridspec(2, columns, height_ratios=(1, 1))
        for index, card in enumerate(cards):
            _draw_card(card, part.add_subplot(grid[0, index]), part.add_subplot(grid[1, index]))
    return figure


def _draw_card(card: Card, above: Axes, below: Axes) -> None:
    photo = ImageOps.contain(card.post.photo.upright(), PHOTO_SIZE)
    if card.heatmap is not None:
        layer = overlay(card.heatmap, photo.size)
        photo.paste(layer, mask=layer)
    above.imshow(ImageOps.pad(photo, PHOTO_SIZE, color="#eeeeee"))
    text, name = _wrapped(_drawable(card.post.text)), _wrapped(f"Post {card.post.id}")[:1]
    lines = [*text, "", *name, *(line for part in card.caption.splitlines() for line in _wrapped(part))]
    below.text(0.02, 1, "\n".join(lines), va="top", size="x-small", linespacing=1.4, parse_math=False, in_layout=False)
    for axes in above, below:
        axes.set_axis_off()


def _drawable(text: str) -> str:
    """Drops characters that no font has, such as emoji. Returns `NO_FONT` if that is half the text or more."""
    missing = fonts_for(text).missing
    kept = "".join(character for character in text if character not in missing)
    return kept if 2 * len(kept) > len(text) else NO_FONT


def _wrapped(text: str) -> list[str]:
    wide = sum(east_asian_width(character) in "WF" for character in text) / max(len(text), 1)
    return textwrap.wrap(text, int(CARD_LINE_WIDTH / (1 + wide)), max_lines=CARD_MAX_LINES, placeholder="…")
