"""Set the fit check's threshold for each language, and write them to assets/fit.json.

From the root of a clone: .venv/bin/python -m benchmarks.fit_thresholds DATA [--json]
Only true validation posts are used, and the made-up posts of fit_languages.yaml.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import floor
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from postlens import Label, Photo, Post
from postlens.app.analyse.examples import example_photo
from postlens.checks.fit import FitScorer, fit_settings, language_of, plain_words
from postlens.data import read_dataset
from postlens.data.dataset import Split, pick_per_photo
from postlens.encoders.cache import DiskCache
from postlens.files import assets, cache_folder

from .reporting import print_rows

SOURCES = ("fakeddit", "mediaeval2016", "pheme_news/posts.csv", "weibo_mfan/posts.csv")
FALSE_ALARMS = 0.04
POSTS_PER_PHOTO, MIN_POSTS = 16, 50
# A language is read well enough if, of the ten made-up posts:
MAX_OWN_FLAGGED = 1  # at most this many are flagged under their own photo
MIN_SWAPS_FLAGGED = 0.75  # and this share is flagged under unrelated ones


def true_validation_posts(path: Path) -> list[Post]:
    true = [each for each in read_dataset(path).split(Split.VALIDATION) if each.label == Label.REAL]
    by_file = [replace(example, photo_group=example.post.photo.sha256) for example in true]
    return [example.post for example in pick_per_photo(by_file, POSTS_PER_PHOTO)]


def ceilings(scorer: FitScorer, sources: list[list[Post]], languages: list[str]) -> dict[str, float]:
    """For each language with enough real posts, the highest threshold that flags few of them in every source."""
    found = defaultdict(list)
    for posts in sources:
        scores = defaultdict(list)
        for post in (post for post in posts if plain_words(post.text)):
            scores[language_of(post.text, languages)].append(scorer.score(post))
        for language, values in scores.items():
            if language and len(values) >= MIN_POSTS:
                found[language].append(sorted(values)[floor(FALSE_ALARMS * len(values))])
    return {language: min(values) for language, values in found.items()}


def rows(data: Path) -> Iterator[dict[str, Any]]:
    """A language's threshold lies as far between its unrelated and its own photos' scores as that of English does."""
    scorer = FitScorer(fit_settings(), DiskCache(cache_folder()))
    made_up = yaml.safe_load(Path(__file__).with_name("fit_languages.yaml").read_bytes())
    sources = [true_validation_posts(data / name) for name in SOURCES]
    highest = ceilings(scorer, sources, list(made_up["texts"]))
    photos = [Photo(data / name if "/" in name else example_photo(name)) for name in made_up["photos"]]
    own_photos, other_photos = scorer.photo_vectors(photos), scorer.photo_vectors([post.photo for post in sources[0]])

    def scores(language: str) -> tuple[np.ndarray, np.ndarray]:
        texts = scorer.text_vectors([plain_words(text) for text in made_up["texts"][language].split(" | ")])
        return (texts * own_photos).sum(dim=1).numpy(), (texts @ other_photos.T).numpy()

    own, swapped = scores("en")
    place = (highest["en"] - swapped.mean()) / (own.mean() - swapped.mean())
    for language in made_up["texts"]:
        own, swapped = scores(language)
        scaled = float(swapped.mean() + place * (own.mean() - swapped.mean()))
        threshold = floor(1000 * min(scaled, highest.get(language, highest["en"]))) / 1000
        flagged, caught = int((own < threshold).sum()), float((swapped < threshold).mean())
        figures = {"threshold": threshold, "own_flagged": flagged, "swaps_flagged": round(caught, 3)}
        yield {"language": language, **figures, "read": flagged <= MAX_OWN_FLAGGED and caught >= MIN_SWAPS_FLAGGED}


if __name__ == "__main__":
    measured = list(rows(Path(sys.argv[1])))
    thresholds = {row["language"]: row["threshold"] for row in measured if row["read"]}
    settings = fit_settings().model_copy(update={"thresholds": thresholds})
    (assets() / "fit.json").write_text(settings.model_dump_json(indent=2) + "\n", encoding="utf-8")
    line = "{language}: {threshold}; {own_flagged} of 10 flagged, {swaps_flagged:.0%} of swaps; read: {read}"
    print_rows(measured, line.format)
