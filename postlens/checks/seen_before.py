"""The seen-before check: is the photo in an index of known photos, and with what story?"""

from collections.abc import Mapping, Sequence
from typing import Any

from postlens.checks.check import STORY_LABEL, Check, Citation, Context, Finding, Step
from postlens.checks.summary import REVERSE_SEARCHES
from postlens.photos.index import Catalogue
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
                f"It is not among the {count:,} photo{'s' * (count != 1)} that we know, which proves nothing.",
                f"We looked among {'; '.join(map(str, context.indexes))}.",
            )
        evidence = [line for index in context.indexes for line in _described(index.catalogue, context.matches)]
        if any(match["similarity"] < 1 for match in context.matches):
            evidence.append(
                "Edited copies match too, so yours may be a crop of ours, or the original of a doctored one."
            )
        step = Step("Find out what the photo really shows, and where it first appeared.", REVERSE_SEARCHES)
        misused = [match for match in context.matches if match["label"] == Label.FAKE]
        relevant = misused or context.matches
        main_matches = [match for match in relevant if not match.get("beside")]
        subject, relevant = (
            ("This photo", main_matches) if main_matches else ("A smaller photo in this screenshot", relevant)
        )
        first = min(relevant, key=lambda match: match["year"] or 9999)
        about, when = _about_and_when(first)
        stories = [
            Citation(match["shows"], match["publisher"], match["url"], label=STORY_LABEL)
            for match in relevant
            if match.get("shows")
        ][:1]
        if misused:
            return self.warning(f"{subject} was shared{when} with false claims{about}.", *evidence, *stories, step=step)
        return self.note(f"{subject} {_history(first)}.", *evidence, *stories, step=step, leads=True)


def _described(catalogue: Catalogue, matches: Sequence[Mapping[str, Any]]) -> list[str]:
    """Describe the matches in one catalogue: by story for a public data set, and also by file name for a user's own."""
    lines = []
    for match in (match for match in matches if match["dataset"] == catalogue.dataset):
        source = catalogue.title or f"the archive {catalogue.dataset}, as {match['image_id']}"
        about, when = _about_and_when(match)
        posts = f"posts labelled {'false' if match['label'] == Label.FAKE else 'true'}"
        filed = f", with {posts}{about}{when}" if match["label"] else about and f", among photos{about}"
        lines.append(f"It is in {source}{filed}.")
    return list(dict.fromkeys(lines))


def _history(match: Mapping[str, Any]) -> str:
    """Describe a match's past. Only a label shows that it was posted: a plain folder gives just a date and a topic."""
    about, when = _about_and_when(match)
    if match["label"]:
        return f"was already circulating{when}{about and f', in posts{about}'}"
    return f"is in an archive{about and f' of photos{about}'}{when and f', and already existed{when}'}"


def _about_and_when(match: Mapping[str, Any]) -> tuple[str, str]:
    return f" about {match['event']}" if match["event"] else "", f" in {match['year']}" if match["year"] else ""
