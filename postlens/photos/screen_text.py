"""Picking out a post's own text from a screenshot's OCR lines, without names, times and counters.

The first half handles X and messengers. The second handles the "feeds": Instagram and Facebook.
"""

from difflib import SequenceMatcher
from itertools import pairwise, takewhile, zip_longest

import regex

from postlens.photos.ocr import Line, joined, rows_of
from postlens.post import Box

TIME = r"(?<![\d$€£.,])(?:[01]?\d|2[0-3]):[0-5]\d\s*(?:[AP]\.?M\.?)?"
MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
# A post's age, such as "· 3h". After the dot, any short unit matches. If OCR drops it, only X's English units do.
AGE = rf"[·•]\s*(?:\d{{1,2}}\s?\p{{L}}{{1,4}}\b|[\d/.]{{6,10}})|\d{{1,2}}[smhd]\b|{MONTH}\s*\d{{1,2}}"
COUNTERS = (
    r"views?|likes?|re(?:posts?|tweets?)|quote\s*tweets?|quotes?|bookmarks?|repl(?:y|ies)|comments?|shares?"
    r"|favou?rites?"
)
# A date with its year, in any language. Spaces are optional, since OCR drops them.
DATE = r"\p{L}{3,9}\W*\d\d?\W*\d{4}|\d\d?\W*(?:de\s*)?\p{L}{3,9}\W*(?:de\s*)?\d\d|\d\d?[/.]\d\d?[/.]\d\d|\d{4}\D\d"
# What follows the text of a post on X: its time, date and app, or its counters and buttons.
FOOTER = regex.compile(
    rf"(?i)^\W*(?:\p{{Han}}{{2}})?{TIME}(?:[ap]\.?\s*m\.?|Uhr)?\W*(?:{DATE})"
    rf"|^\W*(?:{DATE})\d*\W*(?:(?:at\s*)?{TIME}\W*)?$|[·•]\s*Twitter\s*(?:for|Web)"
    rf"|^\W*(?:[\d.,]+[KM]?\s*(?:{COUNTERS})\W*)+$|^(?:\W*(?:{COUNTERS}|more)){{3,}}\W*$|^(?-i:RETWEETS?)$"
)
BUTTONS = (
    rf"{COUNTERS}|follow(?:ing)?|subscribe|forwarded(?: many times)?|today|yesterday|online|edited|view translation"
    r"|(?:translate )?(?:post|tweet)|show more|show this thread|message"
)
BUTTON = regex.compile(rf"(?i)(?:{BUTTONS})|replying to\s*@.*")
# A line of only times, dates, counters, icons and button labels. OCR reads a speech bubble as Q.
UI_ELEMENTS = regex.compile(
    rf"(?i)(?:(?>{TIME}|(?:{BUTTONS})(?!\p{{L}})|{MONTH}(?=\s*\d)|Q?[\d.,]+[KM]?)|\W|\b[a-z]\b)*+"
)
# The line that names the author: in a timeline with the post's age and perhaps an icon, on its own page without.
DATED_HEADER = regex.compile(rf"(?i)@\w+\b\W*?(?:{AGE}).{{0,8}}$")
PLAIN_HEADER = regex.compile(r"^(?:\S+\s+){0,4}\S*@\w+\W*$")
LONGEST_NAME = 5  # in words; a longer line right above a photo is its text
HANDLE = regex.compile(r"@\w+")
ENDS_IN_TIME = regex.compile(rf"(?i)\s*{TIME}[\s✓✔√/]*$")


def is_interface(line: Line) -> bool:
    is_whole = UI_ELEMENTS.fullmatch(line.text) or HANDLE.fullmatch(line.text)
    return bool(is_whole or DATED_HEADER.search(line.text) or FOOTER.search(line.text))


def has_footer(lines: list[Line]) -> bool:
    return any(FOOTER.search(line.text) for line in lines)


def has_header(lines: list[Line]) -> bool:
    """Whether any line names an author as X does."""
    return any(DATED_HEADER.search(line.text) or PLAIN_HEADER.search(line.text) for line in lines)


def post_text(above: list[Line], below: list[Line], photo_bottom: float = 1, photo_top: float = 1) -> str:
    """Extract a post's text. X puts it above the photo, under a header. Messengers put it below the photo."""
    lines = [line for line in above if FOOTER.search(line.text) or not BUTTON.fullmatch(line.text)]
    dated, plain = ([line for line in lines if regexp.search(line.text)] for regexp in (DATED_HEADER, PLAIN_HEADER))
    # In a timeline, use the header nearest the photo. Otherwise use the first handle, since later ones are mentions.
    if headers := dated[-1:] or plain[:1]:
        body = _until_footer([line for line in lines if line.middle > headers[0].bottom])
        return joined(body) or _caption([line for line in below if not is_interface(line)], photo_bottom)
    words = joined([line for line in above if not is_interface(line)])
    if lines and photo_top - lines[-1].bottom < 2 * lines[-1].height and len(lines[-1].text.split()) > LONGEST_NAME:
        return words
    return _caption(below, photo_bottom) or (words if not below else "")


def first_post_text(lines: list[Line]) -> str:
    """Extract the first post's text, for a screenshot with no photo. The posts below it are taken to be replies."""
    headers = [index for index, line in enumerate(lines) if has_header([line])]
    replies = (index for index in headers[1:] if DATED_HEADER.search(joined(_row_of(lines[index], lines))))
    return post_text(lines[: next(replies, None)], [])


def _until_footer(lines: list[Line]) -> list[Line]:
    """Return the lines before the post's time, its counters or its row of icons."""

    def is_footer(line: Line) -> bool:
        is_icons = len(row := _row_of(line, lines)) > 1 and not regex.search(r"\p{L}{3}|\p{Han}{2}", joined(row))
        return bool(is_icons or FOOTER.search(line.text) or (regex.search(TIME, line.text) and is_interface(line)))

    return [line for line in takewhile(lambda line: not is_footer(line), lines) if any(map(str.isalnum, line.text))]


def _row_of(line: Line, lines: list[Line]) -> list[Line]:
    """Return the line and those beside it, from left to right."""
    beside = (other for other in lines if abs(other.middle - line.middle) < line.height / 2)
    return sorted(beside, key=lambda other: other.left)


def _caption(lines: list[Line], edge: float) -> str:
    """The lines under the photo, up to a gap or the time that closes the message."""
    parts = []
    for line, following in zip_longest(lines, lines[1:]):
        if line.top - edge > 2.5 * line.height:
            break
        continues = following and following.text[0].islower()
        if not continues and (ENDS_IN_TIME.search(line.text) or is_interface(line)):
            parts += [] if is_interface(line) else [ENDS_IN_TIME.sub("", line.text)]
            break
        parts.append(line.text)
        edge = line.bottom
    return " ".join(parts)


# Instagram puts a post's text under the photo, and Facebook puts it above.
# The patterns are loose, since OCR drops spaces and dots, and reads an icon as a character or two.
COUNT = r"\d[\d.,]*\s*[KM]?"
UNIT = r"(?:(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year)s?|[smhdwy])"
DAY = rf"(?:(?:\d{{1,2}}\s*{MONTH}|{MONTH}\s*\d{{1,2}})(?:,?\s*\d{{4}})?|yesterday)"
WHEN = rf"(?:(?:\d{{1,2}}|an?)\s*{UNIT}(?:\s*ago)?|{DAY}(?:\s*at\s*{TIME})?|just\s*now|sponsored)"
TRANSLATE = r"see\s*(?:translation|original)|rate\s*this\s*translation"
# Facebook's timestamp line, under the name. In a group, it starts with the author's name.
TIMESTAMP = regex.compile(rf"(?:\p{{Lu}}[^@·•]*[·•]\s*)?(?i:{WHEN}(?:\W*edited)?)\W*\w?\W*")
REACTIONS = regex.compile(rf"(?i)like.{{0,6}}comment.{{0,14}}(?:share|send)|{COUNT}\s*comments?\W*{COUNT}\s*shares?")
LIKES = regex.compile(rf"(?i)(?:\S{{1,3}}\s)?liked\s*by.*|{COUNT}\s*(?:likes?|views?)|be\s*the\s*first\s*to\s*like.*")
COMMENTS = regex.compile(rf"(?i)view\s*(?:all|more|1)\s*(?:{COUNT})?\s*comments?|add\s*a\s*comment.*")
FEED_FOOTER = regex.compile(rf"(?i)(?:(?:{WHEN}|{TRANSLATE}|edited|{COUNT}\s*likes?|reply)\W*)++")
LIKERS = regex.compile(rf"(?:\p{{Lu}}\S*\s*){{1,4}}and\s*{COUNT}\s*others")
ICON_COUNTS = regex.compile(r"(?:[\W\p{Lu}]{0,3}\d[\d.,]*+){2,}+[KM]?")
MORE = regex.compile(r"(?i)\s*(?:(?:…|\.{2,})\s*(?:see\s*)?more|\.?\s*see\s*(?:more|less))$")
USERNAME = regex.compile(r"[a-z\d_][a-z\d_.]{2,29}")
INDENT, FLUSH = 0.06, 0.015  # in widths of the photo: a name stands beside its avatar
PARAGRAPH_GAP, MAX_GAP = 0.15, 2  # in heights of a line
WRAP_SLACK_LETTERS = 7  # for the margin, and for letters wider than the average
MIN_COUNTS = 3  # beside the icons, in the newer layout
MIN_NAME_SIMILARITY = 0.8


def is_feed_interface(line: Line) -> bool:
    is_whole = any(
        pattern.fullmatch(line.text) for pattern in (TIMESTAMP, LIKES, LIKERS, ICON_COUNTS, COMMENTS, FEED_FOOTER)
    )
    return is_whole or is_interface(line)


def feed_text(above: list[Line], below: list[Line], photo: Box) -> str | None:
    """Extract an Instagram or Facebook post's text. Return `None` for any other app, and "" if the post has no text."""
    rows, under = rows_of(above), rows_of(below)
    names = [
        line
        for line in above
        if USERNAME.match(line.text) and line.middle > rows[-2:][0].top and _is_indented(line, photo.left, photo)
    ]
    # Instagram's icons and likes come first, and then the caption, which starts with the author's name.
    counters = list(takewhile(lambda row: LIKES.fullmatch(row.text) or _is_icons(row), under))
    words = under[len(counters) :]
    has_room_for_icons = words and words[0].top - photo.bottom > words[0].height
    if (
        has_room_for_icons
        and any(map(is_feed_interface, under))
        and (caption := _feed_caption(words, names, photo.right))
    ):
        return caption
    if (text := _facebook_text(rows, under, photo)) is not None:
        return text
    if has_header(above) and not names:
        return None
    if any(LIKES.fullmatch(row.text) for row in counters) or any(COMMENTS.fullmatch(row.text) for row in under):
        # Text that starts with a name other than the author's is a comment. If the header is cut off, we cannot tell.
        return "" if names else _feed_caption(words, words[:1], photo.right)
    has_counts = len(regex.findall(COUNT, joined(counters[:1]))) >= MIN_COUNTS
    return "" if names and has_counts and not has_header(above) else None


def panel_text(beside: list[Line]) -> str | None:
    """Extract the text from the panel beside the photo, where desktop sites show an opened post."""
    rows = rows_of(beside)
    if any(LIKES.fullmatch(row.text) or COMMENTS.fullmatch(row.text) for row in rows) and USERNAME.match(rows[0].text):
        right = max(row.right for row in rows)
        # A location and a button may come between the name and the caption.
        return next(filter(None, (_feed_caption(rows[start:], rows[:1], right) for start in (1, 2, 3))), "")
    if any(TIMESTAMP.fullmatch(row.text) for row in rows[:3]):
        return text_under_stamp(rows)
    return None


def text_under_stamp(lines: list[Line]) -> str | None:
    """Extract the first Facebook post's text, from its timestamp to its reactions, where no photo marks its end."""
    rows = rows_of(lines)
    stamp = next((index for index, row in enumerate(rows) if TIMESTAMP.fullmatch(row.text)), None)
    if stamp is None or not any(REACTIONS.search(row.text) for row in rows[stamp:]):
        return None
    body = takewhile(lambda row: not (is_feed_interface(row) or REACTIONS.search(row.text)), rows[stamp + 1 :])
    return MORE.sub("", joined(list(body)))


def _facebook_text(rows: list[Line], under: list[Line], photo: Box) -> str | None:
    indented = [
        index
        for index, row in enumerate(rows)
        if _is_indented(row, min(photo.left, *(other.left for other in rows[index:])), photo)
    ]
    stamps = [index for index in indented if TIMESTAMP.fullmatch(rows[index].text)]
    # A meme may say "10 years ago" too, but not left-aligned under a name.
    flush = FLUSH * (photo.right - photo.left)
    is_under_name = any(abs(rows[index].left - row.left) < flush for index in stamps for row in rows[:index][-1:])
    if not (is_under_name or any(REACTIONS.search(row.text) for row in under[:3])):
        return None
    # An unread or foreign-language timestamp is still indented. Reactions above the photo end an earlier post.
    earlier = [index for index, row in enumerate(rows) if REACTIONS.search(row.text)]
    headers = [index for index in stamps if index > max(earlier, default=-1)] or indented + earlier
    body = rows[max(headers, default=-1) + 1 :]
    return MORE.sub("", joined([row for row in body if not regex.match(rf"(?i)\W*(?:{TRANSLATE})", row.text)]))


def _feed_caption(rows: list[Line], header: list[Line], right: float) -> str:
    """Extract an Instagram caption. Return "" unless the first row starts with a name from the header."""
    if not rows or not (name := _author(rows[0].text, header)) or is_feed_interface(rows[0]):
        return ""
    parts = [rows[0].text.removeprefix(name)]
    for row, following in pairwise(rows):
        if MORE.search(row.text) or _ends_caption(following, row, right):
            break
        parts.append(following.text)
    # The badge of a verified name is read as a symbol.
    return regex.sub(r"^(?:\s|[^\w\s#@]\s)+", "", MORE.sub("", " ".join(parts)))


def _author(text: str, header: list[Line]) -> str:
    """Return the prefix that repeats a header's name. Matching is fuzzy, since OCR misreads letters and underscores."""
    scored = [
        (SequenceMatcher(None, _letters(start), _letters(name)).ratio(), start)
        for start in _name_prefixes(text)
        for line in header
        for name in _name_prefixes(line.text)
    ]
    similarity, start = max(scored, default=(0, ""))
    return start if similarity >= MIN_NAME_SIMILARITY else ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _name_prefixes(text: str) -> list[str]:
    """Return the text's first one, two and three words, as far as they could be part of a username."""
    words = regex.match(r"(?:([a-z\d_.]+) ?){0,3}", text)
    return [text[:end] for end in words.ends(1)] if words else []


def _ends_caption(row: Line, previous: Line, right: float) -> bool:
    """Whether the row is a footer or a comment. A comment starts with a name, and is not just a wrapped line."""
    gap = (row.top - previous.bottom) / row.height
    if is_feed_interface(row):  # The caption itself may wrap to a line of "2021." or "@reuters".
        is_footer = FEED_FOOTER.fullmatch(row.text) and not row.text.endswith(".")
        return bool(gap > PARAGRAPH_GAP or is_footer or COMMENTS.fullmatch(row.text))
    if not (name := USERNAME.match(row.text)):
        return gap > MAX_GAP
    room = (right - previous.right) / (row.right - row.left) * len(row.text)  # in letters
    return gap > PARAGRAPH_GAP or "_" in name[0] or room > len(name[0]) + WRAP_SLACK_LETTERS


def _is_icons(row: Line) -> bool:
    return is_interface(row) or not regex.search(r"\p{L}{3}", row.text)


def _is_indented(row: Line, margin: float, photo: Box) -> bool:
    return row.left - margin > INDENT * (photo.right - photo.left)
