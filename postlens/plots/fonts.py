"""Matplotlib's own font has no Chinese, and it looks for no other by itself."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from matplotlib import font_manager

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
