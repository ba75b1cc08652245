"""The date check: how old is the photo? Honest posts often use old photos, so age alone is never a warning."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from postlens.checks.check import Check, Context, Finding, Step
from postlens.checks.date_words import DATE_TOLERANCE, Mention, Period, TimeWords, in_words, post_date, time_words
from postlens.errors import PostlensError

CAVEAT = "A file's date can be edited, or come from a wrong clock."
STEP = Step("Search for the event by its place and the photo's own date, not the post's.")


class DateClue(NamedTuple):
    """Evidence that the photo existed by some day."""

    period: Period  # when it may have been taken
    words: str  # the evidence as a clause, for the finding's text


class DateCheck(Check):
    name, title = "date", "Date"
    question = "How old is the photo?"
    strength = 70

    def findings(self, contexts: Sequence[Context]) -> list[Finding]:
        """Whatever else a finding says, it also says if the post's date could not be read."""
        faults = (_posted(context.post.date)[1] for context in contexts)
        return [
            replace(finding, text=f"{finding.text} {fault}", brief=fault) if fault else finding
            for finding, fault in zip(super().findings(contexts), faults, strict=True)
        ]

    def run(self, context: Context) -> Finding:
        clues = sorted(_date_clues(context), key=lambda clue: clue.period.last)
        if not clues:
            return self.unchecked("Nothing tells us when the photo was taken.", "Social networks strip a file's date.")
        oldest, evidence = clues[0], [*(_sentence(clue.words) for clue in clues[1:]), CAVEAT]
        posted, _ = _posted(context.post.date)
        mentions = time_words(context.post.text, posted, context.file.taken)

        def is_later(day: date) -> bool:
            return day - oldest.period.last > DATE_TOLERANCE

        if not any(_may_be_photo_date(mention, clues) for mention in mentions.dates):
            for words, day in _dates_given_to_the_picture(mentions, posted):
                if is_later(day):
                    text = f"The text dates the picture to “{words}”, but {oldest.words}."
                    return self.warning(text, *evidence, step=STEP)
        if not is_later(posted or date.today()):
            return self.note(_sentence(oldest.words), *evidence)
        text = _sentence(f"{oldest.words}, {_age(oldest.period, posted)}")
        later = [
            *mentions.recent,
            *(found for found in mentions.dates if any(is_later(day.first) for day in found.readings)),
        ]
        if later:
            evidence.insert(0, f"The text says “{later[0].words}”, which may or may not be about the photo.")
        return self.note(text, *evidence, "Honest posts use old photos too.", step=STEP, leads=bool(later))


@lru_cache(64)
def _posted(typed: str | None) -> tuple[date | None, str]:
    """The post's date, if it has one, or else why it cannot be read."""
    try:
        return post_date(typed) if typed else None, ""
    except PostlensError as error:
        return None, str(error)


def _date_clues(context: Context) -> Iterator[DateClue]:
    file, credentials = context.file, context.credentials
    if file.taken:
        yield DateClue(
            Period(file.taken, file.taken), f"the photo's file says that it was taken on {in_words(file.taken)}"
        )
    elif file.saved:
        yield DateClue(
            Period(date.min, file.saved), f"the photo's file says that it was saved on {in_words(file.saved)}"
        )
    if credentials and credentials.signed:
        words = f"the file's Content Credentials were signed on {in_words(credentials.signed)}"
        yield DateClue(Period(date.min, credentials.signed), words)
    if dated := [match for match in context.matches if match["year"] and not match.get("beside")]:
        first = min(dated, key=lambda match: match["year"])
        # Only a labelled match was certainly posted. An index of a plain folder knows just the file's date.
        known = (
            "the photo was already circulating in" if first.get("label") else "an archive dates a copy of the photo to"
        )
        yield DateClue(Period(date.min, date(first["year"], 12, 31)), f"{known} {first['year']}")


def _dates_given_to_the_picture(mentions: TimeWords, posted: date | None) -> Iterator[tuple[str, date]]:
    """Yield each phrase that dates the picture, with its earliest possible day. "Today" needs the post's date."""
    for mention in mentions.dates:
        if mention.dates_the_picture:
            yield mention.words, min(reading.first for reading in mention.readings)
    if posted:
        yield from ((mention.words, posted) for mention in mentions.recent if mention.dates_the_picture)


def _may_be_photo_date(mention: Mention, clues: list[DateClue]) -> bool:
    """Whether a mentioned date fits the clues. If they give only a latest date, "since 1953" does not count."""
    if not mention.dates_the_picture and clues[0].period.first == date.min:
        return any(reading.first.year == clues[0].period.last.year for reading in mention.readings)
    return any(
        all(
            reading.first - clue.period.last <= DATE_TOLERANCE and clue.period.first - reading.last <= DATE_TOLERANCE
            for clue in clues
        )
        for reading in mention.readings
    )


def _age(taken: Period, posted: date | None) -> str:
    days = ((posted or date.today()) - taken.last).days
    count, unit = (days // 365, "years") if days >= 730 else (days // 30, "months") if days >= 60 else (days, "days")
    about = "at least " if taken.first == date.min else "about " if unit != "days" else ""
    return f"{about}{count} {unit} {'before this post' if posted else 'ago'}"


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
