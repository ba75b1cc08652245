"""The times that a text speaks of. dateparser knows the languages' words and reads each date; this finds them."""

from calendar import monthrange
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import regex

from postlens.checks import date_phrases as phrases
from postlens.encoders.languages import plausible_languages
from postlens.encoders.preprocessing import Preprocessing
from postlens.errors import PostlensError

YEAR, SHORT_YEAR = r"(?:18|19|20)\d\d", r"'\d\d"
MONTHS = "january february march april may june july august september october november december"
MAX_MENTIONS, MAX_LANGUAGES = 30, 5


class Period(NamedTuple):
    first: date
    last: date


class Mention(NamedTuple):
    words: str
    readings: list[Period]  # two for 01/02/2027
    is_claim: bool  # whether the text gives it as the time of what it shows
    may_be_count: bool = False  # as in "2000 homes"


class TimeWords(NamedTuple):
    recent: str  # such as "this morning"; empty if there is none, or if the text looks back
    mentions: list[Mention]
    admits_age: bool  # whether it says "file photo" or the like


def time_words(text: str, posted: date | None = None, taken: date | None = None) -> TimeWords:
    """A day with no year is the one on which the photo was `taken` or, failing that, the nearest to `posted`."""
    text = Preprocessing().clean(text).replace(phrases.NAMES, " ").text.replace("’", "'")
    text = regex.sub(r"\d", lambda digit: str(int(digit[0])), text)  # from Arabic's digits and others
    languages = tuple(dict.fromkeys([*plausible_languages(text.lower(), phrases.RECENTLY)[:MAX_LANGUAGES], "en"]))
    patterns = _patterns(languages)
    recent = None if patterns.looking_back.search(text) else patterns.recent.search(text)
    dates = islice(patterns.dates.finditer(text), MAX_MENTIONS)
    mentions = [mention for found in dates for mention in _mentions(found, languages, posted, taken)]
    return TimeWords(recent[0].strip() if recent else "", mentions, bool(patterns.admitting.search(text)))


def post_date(typed: str) -> date:
    """Of two ways to read it, the earlier, which makes a photo look less old."""
    # Twitter puts the time zone before the year, and some tables leave out the dashes.
    words = regex.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex.sub(r" [+-]\d{4}(?= )", "", typed[:100]))
    readings = _readings(words, tuple(phrases.RECENTLY)) if regex.search(r"\d", words) else []
    if days := [reading.first for reading in readings if regex.fullmatch(YEAR, str(reading.first.year))]:
        return min(days)
    raise PostlensError(f"'{typed[:40]}' is not a date that we can read; write it as 2027-01-31.")


def in_words(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


class _Patterns(NamedTuple):
    recent: regex.Pattern[str]
    looking_back: regex.Pattern[str]
    admitting: regex.Pattern[str]
    dates: regex.Pattern[str]


@lru_cache(64)
def _patterns(languages: tuple[str, ...]) -> _Patterns:
    from dateparser.languages.loader import default_loader

    data: list[Any] = [default_loader.get_locale(language).info for language in languages]
    relative = [each["relative-type"].get(f"{ago} ago", []) for each in data for ago in ("0 day", "1 day", "0 week")]
    recent = [*filter(None, map(phrases.RECENTLY.get, languages)), _any_of(word for each in relative for word in each)]
    years_ago = [pattern for each in data for pattern in each["relative-type-regex"].get(r"\1 year ago", [])]
    looking_back = [phrases.LOOKING_BACK, *(each.replace(r"(\d++[.,]?\d*+)", r"\w{1,12}") for each in years_ago)]
    month = _any_of(name for each in data for key in MONTHS.split() for name in each[key] if not name.isdigit())
    day, of = r"[0-3]?\d(?:st|nd|rd|th|er|º|\.)?", r"(?:(?:of|de|del|năm) )?"
    year, mark = rf"(?:{YEAR}|{SHORT_YEAR})", r"(?:[-/]|\. ?)"
    dates = [
        rf"{YEAR} ?[年년] ?\d\d? ?[月월](?: ?\d\d? ?[日号일])?",
        rf"{YEAR}{mark}\d\d?{mark}\d\d?|\d\d?{mark}\d\d?{mark}{YEAR}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d",
        rf"(?:{day}[ -]{of})?{month}\.?,?[ -]{of}{year}|{month}\.?[ -]{day}(?:, ?|[ -]){year}",
        rf"(?<yearless>{day} {of}{month}|{month}\.? {day}|\d\d?月\d\d?[日号])",
        rf"(?<year>{YEAR})",
    ]
    return _Patterns(
        recent=_whole_words(recent),
        looking_back=_whole_words(looking_back),
        admitting=_whole_words([phrases.ADMITTING]),
        # A time of day may follow, as in 2024-03-05T10:00, or Russian's sign for "year".
        dates=_whole_words(dates, or_before=r"T\d|г\b"),
    )


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(regex.escape, sorted(set(words), key=len, reverse=True)))})"


def _whole_words(patterns: Sequence[str], or_before: str = "$") -> regex.Pattern[str]:
    """In Chinese, Japanese and Korean, a word may touch the next."""
    letter, unspaced = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]]", r"[\p{Han}\p{Hangul}]"
    start, end = rf"(?:(?<!{letter})|(?={unspaced}))", rf"(?:(?!{letter})|(?<={unspaced})|(?={or_before}))"
    return regex.compile(rf"{start}(?:{'|'.join(patterns)}){end}", regex.IGNORECASE | regex.V1)


def _mentions(
    found: regex.Match[str], languages: tuple[str, ...], posted: date | None, taken: date | None
) -> Iterator[Mention]:
    """None for what is no date after all, or only bounds a time."""
    words, before = found[0], found.string[max(found.start() - 200, 0) : found.start()].lower()

    def in_year(year: int) -> list[Period]:
        return _readings(f"{year}年{words}" if "月" in words else f"{words} {year}", languages)

    if regex.search(phrases.BOUND, before) or (found["yearless"] and regex.search(phrases.VERBS, words)):
        return
    if found["year"]:
        is_claim, is_year = (bool(regex.search(each, before)) for each in (phrases.TAKEN, phrases.IN_YEAR))
        yield Mention(words, [_period(date(int(words), 1, 1), "year")], is_claim, may_be_count=not is_year)
    elif not found["yearless"]:
        if readings := _readings(words, languages):
            yield Mention(words, readings, is_claim=True)
    elif taken and Period(taken, taken) in in_year(taken.year):
        yield Mention(words, [Period(taken, taken)], is_claim=True)
    elif posted and (near := [each for shift in (-1, 0, 1) for each in in_year(posted.year + shift)]):
        yield Mention(words, [min(near, key=lambda each: abs(each.first - posted))], is_claim=True)


def _readings(words: str, languages: tuple[str, ...]) -> list[Period]:
    from dateparser.date import DateDataParser

    words = regex.sub(r"'(\d\d)$", lambda short: f"{'20' if short[1] < '50' else '19'}{short[1]}", words)
    words = regex.sub(r"(?<=\d)\. (?=\d)", ".", words)
    orders = ["YMD"] if words[:4].isdigit() else ["DMY", "MDY"] if regex.match(r"\d\d?[-/.]\d", words) else ["DMY"]
    readings = []
    for order in orders:
        settings: Any = {"DATE_ORDER": order, "REQUIRE_PARTS": ["year"], "PREFER_DAY_OF_MONTH": "first"}
        read = DateDataParser(list(languages), settings=settings).get_date_data(words)
        if read.date_obj:
            readings.append(_period(read.date_obj.date(), read.period))
    return list(dict.fromkeys(readings))


def _period(day: date, length: str | None) -> Period:
    if length == "year":
        return Period(date(day.year, 1, 1), date(day.year, 12, 31))
    if length == "month":
        return Period(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))
    return Period(day, day)
