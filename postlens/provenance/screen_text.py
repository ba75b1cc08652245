"""A post's own words among the lines of a screen, without names, times and counters."""

import regex

from postlens.provenance.ocr import Line, joined

TIME = r"(?<![\d$€£.,])(?:[01]?\d|2[0-3]):[0-5]\d\s*(?:[AP]\.?M\.?)?"
MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
AGE = rf"\d{{1,2}}\s?\p{{L}}{{1,4}}\b|{MONTH}\s*\d{{1,2}}|[\d/.]{{6,10}}"
BUTTONS = (
    r"views?|likes?|re(?:posts?|tweets?)|quotes?|bookmarks?|repl(?:y|ies)|comments?|shares?|follow(?:ing)?|subscribe"
    r"|forwarded(?: many times)?|today|yesterday|online|edited|(?:translate )?(?:post|tweet)|show more|message"
)
BUTTON = regex.compile(rf"(?i)(?:{BUTTONS})|replying to\s*@.*")
# A line of nothing but times, dates, counters, icons and the words on buttons.
FURNITURE = regex.compile(rf"(?i)(?:(?>{TIME}|(?:{BUTTONS})\b|{MONTH}(?=\s*\d)|[\d.,]+[KM]?)|\W|\b[a-z]\b)*+")
# The line that names the author: a handle alone, or followed by the post's age and perhaps an icon.
HEADER = regex.compile(rf"(?i)^@\w+$|@\w+\W+(?:{AGE}).{{0,8}}$")
LOOSE_HEADER = regex.compile(r"^(?:\S+\s+){1,4}@\w+\W*$")
ENDS_IN_TIME = regex.compile(rf"(?i)\s*{TIME}[\s✓✔√/]*$")


def is_interface(line: Line) -> bool:
    return bool(FURNITURE.fullmatch(line.text) or HEADER.search(line.text))


def post_text(above: list[Line], below: list[Line], photo_bottom: float = 1) -> str:
    """X puts the text above the photo, under a header. Messengers put a name there, and the text below."""
    for pattern in HEADER, LOOSE_HEADER:
        for header in reversed([line for line in above if pattern.search(line.text) and not BUTTON.match(line.text)]):
            body = [line for line in above if line.middle > header.bottom and not BUTTON.fullmatch(line.text)]
            if text := joined(_until_time(body)):
                return text
    if any(HEADER.search(line.text) for line in above):  # a post with no words, or a network that puts them below
        return _caption([line for line in below if not is_interface(line)], photo_bottom)
    words = joined([line for line in above if not is_interface(line)])
    return _caption(below, photo_bottom) or (words if not below else "")


def _until_time(lines: list[Line]) -> list[Line]:
    """Up to the line with the post's time and counters."""
    ends = (place for place, line in enumerate(lines) if regex.search(TIME, line.text) and is_interface(line))
    return lines[: next(ends, None)]


def _caption(lines: list[Line], edge: float) -> str:
    """The lines under the photo, up to a gap or the time that closes the message."""
    parts = []
    for line in lines:
        if line.top - edge > 2.5 * line.height or (is_interface(line) and not ENDS_IN_TIME.search(line.text)):
            break
        parts.append(ENDS_IN_TIME.sub("", line.text))
        if parts[-1] != line.text:
            break
        edge = line.bottom
    return " ".join(parts).strip()
