"""How old is the photo? Honest posts use old photos all the time, so its age alone is never a warning."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from postlens.checks.check import Check, Context, Finding, Step
from postlens.checks.date_words import CLEARLY, Mention, Period, TimeWords, in_words, post_date, time_words
from postlens.errors import PostlensError

CAVEAT = "A file's date can be edited, or come from a wrong clock."
STEP = Step("Search for the event by its place and the photo's own date, not the post's.")


class Trace(NamedTuple):
    """Evidence that the photo existed by some day."""

    period: Period  # when it may have been taken
    words: str  # a clause that says so


class DateCheck(Check):
    name, title = "date", "Date"
    question = "How old is the photo?"
    strength = 70

    def run(self, context: Context) -> Finding:
        traces = sorted(_traces(context), key=lambda trace: trace.period.last)
        if not traces:
            return self.unchecked("Nothing tells us when the photo was taken.", "Social networks strip a file's date.")
        oldest, evidence = traces[0], [*(_sentence(trace.words) for trace in traces[1:]), CAVEAT]
        try:
            posted, fault = post_date(context.post.date) if context.post.date else None, ""
        except PostlensError as error:
            posted, fault = None, f" {error}"
        said = time_words(context.post.text, posted, context.file.taken)

        def is_later(day: date) -> bool:
            return day - oldest.period.last > CLEARLY

        if not any(_may_be_its_date(mention, traces) for mention in said.dates):
            for words, day in _dates_given_to_the_picture(said, posted):
                if is_later(day):
                    text = f"The text dates the picture to “{words}”, but {oldest.words}."
                    return self.warning(text, *evidence, step=STEP)
        if not is_later(posted or date.today()):
            return self.note(_sentence(oldest.words), *evidence)
        text = _sentence(f"{oldest.words}, {_age(oldest.period, posted)}") + fault
        later = [*said.recent, *(each for each in said.dates if any(is_later(day.first) for day in each.readings))]
        if later:
            evidence.insert(0, f"The text says “{later[0].words}”, which may or may not be about the photo.")
        return self.note(text, *evidence, "Honest posts use old photos too.", step=STEP, leads=bool(later))


def _traces(context: Context) -> Iterator[Trace]:
    file, credentials = context.file, context.credentials
    if file.taken:
        yield Trace(
            Period(file.taken, file.taken), f"the photo's file says that it was taken on {in_words(file.taken)}"
        )
    elif file.saved:
        yield Trace(Period(date.min, file.saved), f"the photo's file says that it was saved on {in_words(file.saved)}")
    if credentials and credentials.signed:
        words = f"the file's Content Credentials were signed on {in_words(credentials.signed)}"
        yield Trace(Period(date.min, credentials.signed), words)
    if dated := [match for match in context.matches if match["year"] and not match.get("beside")]:
        first = min(dated, key=lambda match: match["year"])
        # Only a label shows that it was posted: a plain folder gives no more than a file's date.
        known = (
            "the photo was already circulating in" if first.get("label") else "an archive dates a copy of the photo to"
        )
        yield Trace(Period(date.min, date(first["year"], 12, 31)), f"{known} {first['year']}")


def _dates_given_to_the_picture(said: TimeWords, posted: date | None) -> Iterator[tuple[str, date]]:
    """The earliest day that each can mean. "Today" means none if the post has no date."""
    for mention in said.dates:
        if mention.dates_the_picture:
            yield mention.words, min(reading.first for reading in mention.readings)
    if posted:
        yield from ((mention.words, posted) for mention in said.recent if mention.dates_the_picture)


def _may_be_its_date(mention: Mention, traces: list[Trace]) -> bool:
    """If we know only that the photo existed by some year, "since 1953" is not taken for its date."""
    if not mention.dates_the_picture and traces[0].period.first == date.min:
        return any(each.first.year == traces[0].period.last.year for each in mention.readings)
    return any(
        all(each.first - trace.period.last <= CLEARLY and trace.period.first - each.last <= CLEARLY for trace in traces)
        for each in mention.readings
    )


def _age(taken: Period, posted: date | None) -> str:
    days = ((posted or date.today()) - taken.last).days
    count, unit = (days // 365, "years") if days >= 730 else (days // 30, "months") if days >= 60 else (days, "days")
    about = "at least " if taken.first == date.min else "about " if unit != "days" else ""
    return f"{about}{count} {unit} {'before this post' if posted else 'ago'}"


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
