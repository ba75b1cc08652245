"""A post's own words among the lines of a screen, without names, times and counters."""

from itertools import takewhile, zip_longest

import regex

from postlens.photos.ocr import Line, joined

TIME = r"(?<![\d$€£.,])(?:[01]?\d|2[0-3]):[0-5]\d\s*(?:[AP]\.?M\.?)?"
MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
# After a dot, any short unit counts. OCR often drops the dot, and then only X's English ones do.
AGE = rf"[·•]\s*(?:\d{{1,2}}\s?\p{{L}}{{1,4}}\b|[\d/.]{{6,10}})|\d{{1,2}}[smhd]\b|{MONTH}\s*\d{{1,2}}"
COUNTED = (
    r"views?|likes?|re(?:posts?|tweets?)|quote\s*tweets?|quotes?|bookmarks?|repl(?:y|ies)|comments?|shares?"
    r"|favou?rites?"
)
# With its year, in any language. OCR drops spaces.
DATE = r"\p{L}{3,9}\W*\d\d?\W*\d{4}|\d\d?\W*(?:de\s*)?\p{L}{3,9}\W*(?:de\s*)?\d\d|\d\d?[/.]\d\d?[/.]\d\d|\d{4}\D\d"
# What follows the text of a post on X: its time, date and app, or its counters and buttons.
FOOTER = regex.compile(
    rf"(?i)^\W*(?:\p{{Han}}{{2}})?{TIME}(?:[ap]\.?\s*m\.?|Uhr)?\W*(?:{DATE})"
    rf"|^\W*(?:{DATE})\d*\W*(?:(?:at\s*)?{TIME}\W*)?$|[·•]\s*Twitter\s*(?:for|Web)"
    rf"|^\W*(?:[\d.,]+[KM]?\s*(?:{COUNTED})\W*)+$|^(?:\W*(?:{COUNTED}|more)){{3,}}\W*$|^(?-i:RETWEETS?)$"
)
BUTTONS = (
    rf"{COUNTED}|follow(?:ing)?|subscribe|forwarded(?: many times)?|today|yesterday|online|edited|view translation"
    r"|(?:translate )?(?:post|tweet)|show more|show this thread|message"
)
BUTTON = regex.compile(rf"(?i)(?:{BUTTONS})|replying to\s*@.*")
# A line of nothing but times, dates, counters, icons and the words on buttons. OCR reads a speech bubble as Q.
FURNITURE = regex.compile(
    rf"(?i)(?:(?>{TIME}|(?:{BUTTONS})(?!\p{{L}})|{MONTH}(?=\s*\d)|Q?[\d.,]+[KM]?)|\W|\b[a-z]\b)*+"
)
# The line that names the author: in a timeline with the post's age and perhaps an icon, on its own page without.
DATED_HEADER = regex.compile(rf"(?i)@\w+\b\W*?(?:{AGE}).{{0,8}}$")
PLAIN_HEADER = regex.compile(r"^(?:\S+\s+){0,4}\S*@\w+\W*$")
LONGEST_NAME = 5  # in words; a longer line right above a photo is its text
HANDLE = regex.compile(r"@\w+")
ENDS_IN_TIME = regex.compile(rf"(?i)\s*{TIME}[\s✓✔√/]*$")


def is_interface(line: Line) -> bool:
    is_whole = FURNITURE.fullmatch(line.text) or HANDLE.fullmatch(line.text)
    return bool(is_whole or DATED_HEADER.search(line.text) or FOOTER.search(line.text))


def has_footer(lines: list[Line]) -> bool:
    return any(FOOTER.search(line.text) for line in lines)


def has_header(lines: list[Line]) -> bool:
    """Whether one names an author as X does."""
    return any(DATED_HEADER.search(line.text) or PLAIN_HEADER.search(line.text) for line in lines)


def post_text(above: list[Line], below: list[Line], photo_bottom: float = 1, photo_top: float = 1) -> str:
    """X puts the text above the photo, under a header. Messengers put a name there, and the text below."""
    lines = [line for line in above if FOOTER.search(line.text) or not BUTTON.fullmatch(line.text)]
    dated, plain = ([line for line in lines if each.search(line.text)] for each in (DATED_HEADER, PLAIN_HEADER))
    # The nearest post of a timeline; else the first handle, since later ones are mentions.
    if headers := dated[-1:] or plain[:1]:
        body = _until_footer([line for line in lines if line.middle > headers[0].bottom])
        return joined(body) or _caption([line for line in below if not is_interface(line)], photo_bottom)
    words = joined([line for line in above if not is_interface(line)])
    if lines and photo_top - lines[-1].bottom < 2 * lines[-1].height and len(lines[-1].text.split()) > LONGEST_NAME:
        return words
    return _caption(below, photo_bottom) or (words if not below else "")


def first_post_text(lines: list[Line]) -> str:
    """With no photo to show which post is meant, it is the first, and those below are replies."""
    headers = [place for place, line in enumerate(lines) if has_header([line])]
    replies = (place for place in headers[1:] if DATED_HEADER.search(joined(_row_of(lines[place], lines))))
    return post_text(lines[: next(replies, None)], [])


def _until_footer(lines: list[Line]) -> list[Line]:
    """Up to the post's time, its counters or its row of icons."""

    def is_footer(line: Line) -> bool:
        is_icons = len(row := _row_of(line, lines)) > 1 and not regex.search(r"\p{L}{3}|\p{Han}{2}", joined(row))
        return bool(is_icons or FOOTER.search(line.text) or (regex.search(TIME, line.text) and is_interface(line)))

    return [line for line in takewhile(lambda line: not is_footer(line), lines) if any(map(str.isalnum, line.text))]


def _row_of(line: Line, lines: list[Line]) -> list[Line]:
    """It and those beside it, from left to right."""
    beside = (each for each in lines if abs(each.middle - line.middle) < line.height / 2)
    return sorted(beside, key=lambda each: each.left)


def _caption(lines: list[Line], edge: float) -> str:
    """The lines under the photo, up to a gap or the time that closes the message."""
    parts = []
    for line, following in zip_longest(lines, lines[1:]):
        if line.top - edge > 2.5 * line.height:
            break
        goes_on = following and following.text[0].islower()
        if not goes_on and (ENDS_IN_TIME.search(line.text) or is_interface(line)):
            parts += [] if is_interface(line) else [ENDS_IN_TIME.sub("", line.text)]
            break
        parts.append(line.text)
        edge = line.bottom
    return " ".join(parts)
