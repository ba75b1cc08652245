"""Finding the dates and times that a text mentions.

Regular expressions find the phrases. dateparser supplies each language's words, and parses each date.
"""

from calendar import monthrange
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import regex

from postlens.encoders.languages import plausible_languages
from postlens.encoders.preprocessing import Preprocessing
from postlens.errors import PostlensError

YEAR, SHORT_YEAR = r"(?:18|19|20)\d\d", r"'\d\d"
MONTH_KEYS = "january february march april may june july august september october november december"
MAX_MENTIONS, MAX_LANGUAGES = 30, 5
ABSOLUTE_PARSERS = ["timestamp", "absolute-time"]  # dateparser's own, less the one that reads "3 days ago"
AMBIGUOUS_RECENT_WORDS = r"(?i)hier|nu|ora|agora|i ?dag|imorse|wcz"
DATE_TOLERANCE = timedelta(days=14)  # more than a time zone, "this week" or a slow upload could explain

# Phrases for "recently" besides dateparser's "now", "today", "yesterday" and "this week", for each supported language.
RECENTLY = {
    "en": r"this (?:morning|afternoon|evening|weekend)|tonight|last night|(?:right|just) now"
    r"|(?:min(?:ute)?s|moments|hours?|hrs|[2-6] days) ago",
    "es": "esta (?:mañana|tarde|noche|madrugada)|anoche|ahora mismo",
    "pt": "(?:n?est|ness)a (?:manhã|tarde|noite|madrugada)|agora mesmo",
    "fr": "ce (?:matin|soir)|cette nuit|cet après-midi|en ce moment|à l'instant",
    "de": "soeben|gerade eben",
    "it": "stamattina|stamani|stasera|stanotte|questa (?:mattina|sera|notte)|adesso",
    "nl": "vanochtend|vanmorgen|vanmiddag|vanavond|vannacht|zojuist",
    "sv": "i ?morse|i ?kväll|i ?natt",
    "pl": "przed chwilą",
    "tr": "bu (?:sabah|akşam|gece)|şu an(?:da)?|az önce",
    "id": "(?:pagi|malam|saat) ini|tadi (?:pagi|malam)",
    "vi": "(?:sáng|chiều|tối|đêm) nay|lúc này",
    "ru": "этим утром|этой ночью|только что",
    "uk": "цього ранку|цієї ночі|щойно",
    "ar": "هذا الصباح|الليلة|الان",
    "hi": "अभी",
    "zh": "今日|今早|今晨|今晚|昨晚|昨日|現在|剛剛",
    "ja": "今朝|今夜|昨夜",
    "ko": "어젯밤|방금|현재",
}
# Words that announce news, such as "breaking". They name no time, so they never date a picture.
NEWS_WORDS = (
    r"live|breaking|just in|happening|developing|currently|latest|en (?:vivo|directo?)|[uú]ltim[ao] ?(?:hora|minuto)"
    r"|urgente?|ao vivo|dernière minute|eilmeldung|aktuell|in diretta|ultim'ora|net binnen|direkt|senaste nytt"
    r"|na żywo|pilne|canlı|son dakika|siaran langsung|terkini|trực tiếp|tin nóng|срочно|прям\w+ (?:эфир|ефір)\w*"
    r"|терміново|наживо|عاجل|مباشر|लाइव|ब्रेकिंग|直播|突发|快讯|速報|生中継|ライブ|속보|생중계|실시간"
)

# The patterns below detect a text that dates the picture itself. Each covers all the languages at once.
_START = r"(?:^|[.!?:;(|–—。！，]\W*)\W*"
_THIS = (
    r"(?:th(?:is|e|ese)|my|our|esta|essa|la|a|cette|diese[sr]|das|questa|deze|de|denna|to|эт[оа]т?|це|bu|هذه|यह"
    r"|이|この|这张?)"
)
_PHOTO = (
    r"(?:photo(?:graph|graphie)?s?|pic(?:ture)?s?|images?|shot|snap|fot(?:o|os|on|ografía|ografia|oğraf)|imagen|imagem"
    r"|bild(?:en)?|aufnahme|immagine|zdjęcie|фото(?:графия)?|снимок|знімок|(?:bức )?ảnh|الصورة|صورة|तस्वीर|फोटो"
    r"|照片|写真|사진)(?: ini| này|は|은)?"
)
_WAS = r"(?:was|is|were|are|fue|es|foi|é|a été|est|wurde|ist|è(?: stata)?|werd|är|zostało|был[оа]?|було|được|是)"
# These can open a sentence with no word for "photo" before them.
_TAKEN = (
    r"(?:taken|photographed|pictured|filmed|tomada|tirada|prise|aufgenommen|scattata|genomen|tagen|zrobione|снято|знято"
    r"|diambil|chụp|التقطت|拍?摄于)"
)
_MADE = rf"(?:{_TAKEN}|shot|captured|snapped|sacada|hecha|feita|gemacht|gemaakt|togs|wykonane|сделан[оа]?|зроблено)"
_IN = r"(?:in|at|near|outside|over|en|em|n[oa]|à|a|bei|i|w|в|у|di|tại|في)(?: the)?"
# A proper name or one common word, so that no verb can come between "taken" and the time.
_PLACE = rf"(?:(?: here)?(?:,? {_IN}(?:,? (?-i:\p{{Lu}})[\w'-]*){{1,4}}){{0,2}}| {_IN} \w+)"
_ON = r"(?:,? (?:on(?: the)?|in|el|en|em|le|am|im|il|nel|op|den|в|у|pada|(?:vào )?ngày|في|earlier|just|only|\w+day))"
_SUBJECT = rf"{_START}(?:(?:this is|here is|here's) )?(?:{_THIS} ?)?{_PHOTO}(?:,| ?{_WAS})?"
_I_TOOK = rf"{_START}(?:(?:I|we) )?(?:just )?(?:took|shot|snapped) this(?: {_PHOTO})?"
# "Pictured" as captions use it. "She was photographed today" describes an event, and need not mean this picture.
_PICTURED = (
    r"(?<!\b(?:I|we|not|never|last|be|been|being|got|\w+n't|I was|we were) )"
    r"\b(?:pictured|(?<!\b(?:was|were) )photographed)"
)
_HOW_RECENT = r"(?: (?:\d+|an?|a few|two|three))?"  # before "hours ago"
_FROM = r"(?:from|del?|du|vom?|von|van|från|z|от|від)"

# The words that precede the picture's own date, as in "This photo was taken in Paris on".
BEFORE_PHOTO_DATE = (
    rf"(?:{_SUBJECT} ?{_MADE}|{_START}(?:this {_WAS} )?{_TAKEN}|{_I_TOOK}|{_PICTURED})"
    rf"{_PLACE}{_ON}{{0,2}}{_HOW_RECENT},? ?$|{_SUBJECT} {_FROM} $"
)
# Where the verb comes last, as in "Das Foto wurde heute aufgenommen": the words before and after the time.
BEFORE_TIME_AND_VERB = rf"(?:{_SUBJECT}{_ON}?|{_START}(?:这是|これは)?) ?$"
VERB_AFTER_TIME = (
    rf"^{_PLACE} (?:aufgenommen|gemacht|genomen|gemaakt|çekildi|ली गई)(?!\w)"
    r"|^(?:在\w{1,8})?(?:拍的|拍摄|拍攝)|^に?(?:撮影|撮った)|^에? ?(?:촬영|찍은)"
)
# When followed by these, "today" is not the photo's date: "taken today ten years ago", "a photo from today's paper".
ANOTHER_DAY = r"^'s|^\W*(?:\w+ ){1,2}(?:years?|yrs?|años|anos|ans|jahren?|anni|jaar|лет|года?)\b"


class Period(NamedTuple):
    first: date
    last: date


class Mention(NamedTuple):
    words: str
    readings: list[Period]  # possible interpretations: two for 01/02/2027, and none for "today"
    dates_the_picture: bool  # whether it is given as the picture's own date, as after "taken on"


class TimeWords(NamedTuple):
    recent: list[Mention]  # such as "this morning" and "live"
    dates: list[Mention]


def time_words(text: str, posted: date | None = None, taken: date | None = None) -> TimeWords:
    """Find the text's time phrases. A date with no year is read as near `taken` if it can be, else nearest `posted`."""
    text = Preprocessing().clean(text).text.replace("’", "'")
    text = regex.sub(r"\d", lambda digit: str(int(digit[0])), text)  # converts Arabic and other digits to ASCII
    languages = tuple(dict.fromkeys([*plausible_languages(text.lower(), RECENTLY)[:MAX_LANGUAGES], "en"]))
    # Language detection is unreliable on short texts, so it is used only for ambiguous words, such as "hier".
    recent = [
        Mention(found[0], [], _dates_the_picture(found))
        for found in islice(_recent_pattern(tuple(RECENTLY)).finditer(text), MAX_MENTIONS)
        if not regex.fullmatch(AMBIGUOUS_RECENT_WORDS, found[0]) or _recent_pattern(languages).fullmatch(found[0])
    ]
    recent += [Mention(found[0], [], False) for found in islice(_whole_words([NEWS_WORDS]).finditer(text), 1)]
    dates = islice(_date_pattern(languages).finditer(text), MAX_MENTIONS)
    return TimeWords(recent, [mention for found in dates if (mention := _mention(found, languages, posted, taken))])


def post_date(typed: str, today: date | None = None) -> date:
    """Parse a post's date. If it is ambiguous, choose the earlier day, which makes the photo look less old.

    "Yesterday", "2h" and "4 Jan" need `today`, the day on which they were typed. For a table, that is not known.
    """
    # Twitter puts the time zone before the year, and some tables leave out the dashes.
    words = regex.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex.sub(r" [+-]\d{4}(?= )", "", typed[:100]))
    readings = _readings(words, tuple(RECENTLY)) if regex.search(r"\d", words) else []
    if today and not readings:
        readings = [reading for reading in _readings(words, tuple(RECENTLY), today) if reading.first <= today]
    if days := [reading.first for reading in readings if regex.fullmatch(YEAR, str(reading.first.year))]:
        return min(days)
    raise PostlensError(f"'{typed[:40]}' is not a date that we can read; write it as 2027-01-31.")


def typed_date(typed: str | None) -> str | None:
    """A date that was typed just now, as 2027-01-31. An unreadable one is left for the date check to report."""
    try:
        return typed and post_date(typed, date.today()).isoformat()
    except PostlensError:
        return typed


def in_words(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def _locales(languages: tuple[str, ...]) -> list[Any]:
    from dateparser.languages.loader import default_loader

    return [default_loader.get_locale(language).info for language in languages]


@lru_cache(64)
def _recent_pattern(languages: tuple[str, ...]) -> regex.Pattern[str]:
    spans = ("0 second ago", "0 day ago", "1 day ago", "0 week ago")
    words = (word for info in _locales(languages) for span in spans for word in info["relative-type"].get(span, []))
    return _whole_words([*(RECENTLY[language] for language in languages), _any_of(words)])


@lru_cache(64)
def _date_pattern(languages: tuple[str, ...]) -> regex.Pattern[str]:
    locales = _locales(languages)
    month = _any_of(
        name for locale in locales for key in MONTH_KEYS.split() for name in locale[key] if not name.isdigit()
    )
    day, of = r"[0-3]?\d(?:st|nd|rd|th|er|º|\.)?", r"(?:(?:of|de|del|năm) )?"
    year, separator = rf"(?:{YEAR}|{SHORT_YEAR})", r"(?:[-/]|\. ?)"
    dates = [
        rf"{YEAR} ?[年년] ?\d\d? ?[月월](?: ?\d\d? ?[日号일])?",
        rf"{YEAR}{separator}\d\d?{separator}\d\d?|\d\d?{separator}\d\d?{separator}{YEAR}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d",
        rf"(?:{day}[ -]{of})?{month}\.?,?[ -]{of}{year}|{month}\.?[ -]{day}(?:, ?|[ -]){year}",
        rf"(?<yearless>{day} {of}{month}|{month}\.? {day}|\d\d?月\d\d?[日号])",
        rf"(?<year>{YEAR})",
    ]
    # A time of day may follow, as in 2024-03-05T10:00, or Russian's sign for "year".
    return _whole_words(dates, or_before=r"T\d|г\b")


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(regex.escape, sorted(set(words), key=len, reverse=True)))})"


def _whole_words(patterns: Sequence[str], or_before: str = "$") -> regex.Pattern[str]:
    """Compile patterns to match whole words only. Chinese, Japanese and Korean words need no space around them."""
    letter, unspaced = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]]", r"[\p{Han}\p{Hangul}]"
    start, end = rf"(?:(?<!{letter})|(?={unspaced}))", rf"(?:(?!{letter})|(?<={unspaced})|(?={or_before}))"
    return regex.compile(rf"{start}(?:{'|'.join(patterns)}){end}", regex.IGNORECASE | regex.V1)


def _mention(
    found: regex.Match[str], languages: tuple[str, ...], posted: date | None, taken: date | None
) -> Mention | None:
    """Parse a match of the date pattern. Return `None` if it turns out not to be a date."""
    words, dates_the_picture = found[0], _dates_the_picture(found)

    def in_year(year: int) -> list[Period]:
        return _readings(f"{year}年{words}" if "月" in words else f"{words} {year}", languages)

    if found["year"]:
        is_count = regex.match(r" \p{Ll}", found.string[found.end() :])  # as in "taken from 2030 metres"
        return Mention(words, [_period(date(int(words), 1, 1), "year")], dates_the_picture and not is_count)
    if not found["yearless"]:
        return Mention(words, readings, dates_the_picture) if (readings := _readings(words, languages)) else None
    if taken and (own := [period for period in in_year(taken.year) if abs(period.first - taken) <= DATE_TOLERANCE]):
        return Mention(words, own, dates_the_picture)
    today = posted or date.today()
    if near := [period for shift in (-1, 0, 1) for period in in_year(today.year + shift)]:
        nearest = min(near, key=lambda period: abs(period.first - today))
        # Any year may be meant, so it dates the picture only if it is close to the day of the post.
        return Mention(
            words, [nearest], bool(dates_the_picture and posted and abs(nearest.first - posted) <= DATE_TOLERANCE)
        )
    return None


def _dates_the_picture(found: regex.Match[str]) -> bool:
    def stands_before(pattern: str) -> bool:
        return bool(regex.search(pattern, found.string, regex.IGNORECASE, max(found.start() - 150, 0), found.start()))

    after = found.string[found.end() : found.end() + 150]
    if regex.search(ANOTHER_DAY, after, regex.IGNORECASE) or regex.match(r"[^.!。]*[?？]", after):
        return False
    has_verb_last = regex.search(VERB_AFTER_TIME, after, regex.IGNORECASE)
    return stands_before(BEFORE_TIME_AND_VERB if has_verb_last else BEFORE_PHOTO_DATE)


def _readings(words: str, languages: tuple[str, ...], today: date | None = None) -> list[Period]:
    """The periods that a date with a year may mean. With `today`, those of a relative date or one with no year."""
    from dateparser.date import DateDataParser

    words = regex.sub(r"'(\d\d)$", lambda short: f"{'20' if short[1] < '50' else '19'}{short[1]}", words)
    words = regex.sub(r"(?<=\d)\. (?=\d)", ".", words)
    orders = ["YMD"] if words[:4].isdigit() else ["DMY", "MDY"] if regex.match(r"\d\d?[-/.]\d", words) else ["DMY"]
    settings: Any = {"PARSERS": ABSOLUTE_PARSERS, "REQUIRE_PARTS": ["year"], "PREFER_DAY_OF_MONTH": "first"}
    if today:
        evening = datetime.combine(today, time.max)  # so that no hour of today lies in the future
        settings = {"RELATIVE_BASE": evening, "REQUIRE_PARTS": ["day", "month"], "PREFER_DATES_FROM": "past"}
    readings = []
    for order in ["MDY"] if regex.match(r"\d\d? ?[月월]", words) else orders:
        parsed = DateDataParser(list(languages), settings=settings | {"DATE_ORDER": order}).get_date_data(words)
        if parsed.date_obj:
            readings.append(_period(parsed.date_obj.date(), parsed.period))
    return list(dict.fromkeys(readings))


def _period(day: date, length: str | None) -> Period:
    if length == "year":
        return Period(date(day.year, 1, 1), date(day.year, 12, 31))
    if length == "month":
        return Period(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))
    return Period(day, day)
