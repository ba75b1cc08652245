"""The seen-before check: is the photo in an index of known photos, and with what story?"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance

from postlens.checks.check import STORY_LABEL, Check, Citation, Context, Evidence, Finding, Picture, Step
from postlens.checks.summary import REVERSE_SEARCHES
from postlens.photos.index import Catalogue
from postlens.photos.matching import MAX_PART_AREA
from postlens.photos.screenshot import frame_of
from postlens.post import Box, Label, Photo, Post, shrunk_to

OUTLINED = "The outlined part of the image matches the known photo."
PICTURE_SIDE = 720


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
        relevant = main_matches or relevant
        first = min(relevant, key=lambda match: (match["year"] or 9999, bool(match.get("part"))))
        part = _matching_part(context.post, first)
        subject = "Part of this image" if part else "This photo"
        subject = subject if main_matches else "A smaller photo in this screenshot"
        about, when = _about_and_when(first)
        shown: list[Evidence] = [Picture(_outlined(context.post.photo, part), OUTLINED)] if part else []
        shown += [
            Citation(match["shows"], match["publisher"], match["url"], label=STORY_LABEL)
            for match in relevant
            if match.get("shows") and _overlap(match, first)
        ][:1]
        if misused:
            return self.warning(f"{subject} was shared{when} with false claims{about}.", *evidence, *shown, step=step)
        return self.note(f"{subject} {_history(first)}.", *evidence, *shown, step=step, leads=True)


def _matching_part(post: Post, match: Mapping[str, Any]) -> Box | None:
    """The part of the image that matches, unless that is simply the photo of a screenshot."""
    if not match.get("part"):
        return None
    part = Box(*match["part"])
    return part if match["beside"] or part.area <= MAX_PART_AREA * frame_of(post).area else None


def _overlap(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """Whether two matches are of the same part. In a collage, each photo has a story of its own."""
    one, other = (Box(*match.get("part") or ()) for match in (first, second))
    width, height = np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])
    return bool(width > 0 and width * height > min(one.area, other.area) / 2)


def _outlined(photo: Photo, part: Box) -> Image.Image:
    """The photo with the part outlined in yellow and black, which show on any colour, and the rest dimmed."""
    image = shrunk_to(photo.upright(), PICTURE_SIDE)
    edges, line = part.pixels(image.size), max(image.size) // 120 + 1
    marked = ImageEnhance.Brightness(image).enhance(0.5)
    marked.paste(image.crop(edges), edges)
    for colour, width in ("black", line + 2), ("yellow", line):
        ImageDraw.Draw(marked).rectangle(edges, outline=colour, width=width)
    return marked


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
