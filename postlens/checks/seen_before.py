"""Has this photo been seen, and in what story?"""

from collections.abc import Mapping
from typing import Any

from postlens.checks.check import Check
from postlens.checks.context import Context
from postlens.checks.finding import Finding, Step
from postlens.checks.next_steps import REVERSE_SEARCHES
from postlens.post import Label


class SeenBeforeCheck(Check):
    name, title = "seen_before", "Seen before"
    question = "Has this photo been seen, and in what story?"
    strength = 80

    def run(self, context: Context) -> Finding:
        if not context.indexes:
            return self.unchecked("The photo was not looked up.")
        if not context.matches:
            count = sum(len(index.catalogue.photos) for index in context.indexes)
            return self.clear(
                f"It is not among the {count:,} photos that we know, which proves nothing.",
                f"We looked among {'; '.join(map(str, context.indexes))}.",
            )
        evidence = [_described(match) for match in context.matches]
        step = Step("Find out what the photo really shows, and where it first appeared.", REVERSE_SEARCHES)
        misused = [match for match in context.matches if match["label"] == Label.FAKE]
        first = min(misused or context.matches, key=lambda match: match["year"] or 9999)
        about, when = (
            f" {word} {first[key]}" if first[key] else "" for word, key in [("about", "event"), ("in", "year")]
        )
        if misused:
            return self.warning(f"This photo was shared{when} with false claims{about}.", *evidence, step=step)
        story = f", in posts{about}" if about else ""
        return self.note(f"This photo was already circulating{when}{story}.", *evidence, step=step, leads=True)


def _described(match: Mapping[str, Any]) -> str:
    label = f", where its posts are labelled {match['label']}" if match["label"] else ""
    return f"It matches {match['image_id']} of {match['dataset']}{label}."
