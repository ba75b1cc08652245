"""Which posts an epoch sees, so that a photo with a thousand retweets teaches no more than any other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

from postlens.data.dataset import Example
from postlens.data.sampling import places_by_photo
from postlens.encoders.preprocessing import Preprocessing
from postlens.training.recipe import Training

TEXT_CLUSTERS = 10

Row = tuple[Example, int]  # with the number of its event


def epoch_rows(examples: Sequence[Example], events: Sequence[int], settings: Training, epoch: int) -> list[Row]:
    """Filled up to whole batches. They depend on the seed and the epoch alone, so a resumed run draws the same."""
    random = np.random.default_rng([settings.seed, epoch])
    photos = list(places_by_photo(examples))
    draws = np.array([settings.draws_per_photo or len(places) for places in photos])
    if settings.balance_events:
        draws = (_balanced(draws, [examples[places[0]] for places in photos]) + random.random(len(draws))).astype(int)
    drawn = np.concatenate([np.resize(random.permutation(each), n) for each, n in zip(photos, draws, strict=True)])
    order = np.resize(random.permutation(drawn), len(drawn) + -len(drawn) % settings.batch_size)
    donors = np.where(random.random(len(order)) < settings.photo_swap, random.permutation(order), order)
    return [
        (replace(examples[place], post=replace(examples[place].post, image=examples[donor].post.image)), events[place])
        for place, donor in zip(order, donors, strict=True)
    ]


def _balanced(draws: np.ndarray, examples: Sequence[Example]) -> np.ndarray:
    """Each event keeps its number of draws, and shares them equally between the labels that it has."""
    table = pd.DataFrame({"event": [each.event for each in examples], "label": [each.label for each in examples]})
    by_event, by_label = (table.assign(draws=draws).groupby(keys) for keys in ("event", ["event", "label"]))
    wanted = by_event.draws.transform("sum") / by_event.label.transform("nunique")
    return draws * (wanted / by_label.draws.transform("sum")).to_numpy()


def event_numbers(examples: Sequence[Example], preprocessing: Preprocessing) -> list[int]:
    """What an event discriminator has to name: the data's events or, where it has none, clusters of its texts."""
    events = [example.event for example in examples]
    if len(set(events)) > 1:
        return np.unique(events, return_inverse=True)[1].tolist()
    texts = [f" {preprocessing.clean(example.post.text).text} " for example in examples]
    # Characters, since Chinese has no spaces between its words.
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), max_features=20_000).fit_transform(texts)
    return KMeans(min(TEXT_CLUSTERS, len(set(texts))), random_state=0).fit_predict(vectors).tolist()
