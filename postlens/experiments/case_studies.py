"""The three case studies of BSEAN's Fig. 9. A run stores its outputs for them, since its weights are not kept."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import yaml

from postlens.data import mediaeval
from postlens.data.dataset import Dataset, Example, Split
from postlens.detectors.detector import Detector
from postlens.detectors.prediction import output_words
from postlens.evaluation.wording import counted
from postlens.experiments.results import Entry
from postlens.experiments.studies import Study
from postlens.explain.explanation import explain
from postlens.files import assets
from postlens.plots.gallery import Card, Gallery
from postlens.plots.table import Table
from postlens.post import Post

TITLE = "The paper's three case studies (after BSEAN's Fig. 9)"
ROLES = {Split.TRAIN: "in training", Split.VALIDATION: "in validation", Split.TEST: "unseen"}


@cache
def reported_cases() -> dict[str, dict[str, str]]:
    """By the id of the post."""
    return {case["post"]: case for case in yaml.safe_load((assets() / "cases" / "papers.yaml").read_bytes())}


def case_examples(dataset: Dataset) -> list[Example]:
    examples = dataset.examples if dataset.source == mediaeval.SOURCE else []
    return [example for example in examples if example.post.id in reported_cases()]


def case_outputs(detector: Detector, examples: list[Example], heatmaps: bool) -> dict[str, Entry]:
    """For `heatmaps`, the checkpoint must be whole, with the neutral post from which an explanation starts."""
    outputs = {}
    for example in examples:
        logit = detector.predict(example.post, look_up=False).logit
        output: Entry = {"label": example.label, "split": example.split, "logit": round(logit or 0, 4)}
        if heatmaps:
            output["heatmap"] = explain(detector, example.post).heatmap.double().round(decimals=4).tolist()
        outputs[str(example.post.id)] = output
    return outputs


def case_table(study: Study) -> Table | None:
    if not (seeds := _stored(study)):
        return None
    header = ["Case", "Label", "Its photo was", "The paper's BSEAN", *(f"Ours: Seed {seed}" for seed in seeds)]
    rows = [
        [
            *(case["id"], first["label"], ROLES[first["split"]], case["paper"]),
            *(output_words(outputs[post]["logit"]) for outputs in seeds.values()),
        ]
        for post, case, first in _cases(seeds)
    ]
    note = f"{study.title}. Outputs are uncalibrated. We matched the posts to the paper's by its descriptions."
    return Table(TITLE, [header, *rows], note)


def case_gallery(study: Study, posts: Mapping[str, Post]) -> Gallery | None:
    """`posts` are the data set's, by their ids."""
    seeds, cards = _stored(study), []
    for post, case, first in _cases(seeds):
        if post in posts and "heatmap" in first:
            fakes = sum(outputs[post]["logit"] >= 0 for outputs in seeds.values())
            lines = [
                f"Labelled {first['label']}; its photo was {ROLES[first['split']]}.",
                f"The paper: {case['paper']}.",
                f"Ours: {output_words(first['logit'])}. It is called fake by {fakes} of {counted(len(seeds), 'seed')}.",
            ]
            cards.append(Card(posts[post], "\n".join(lines), np.array(first["heatmap"])))
    about = (
        f"{study.title}: the uncalibrated output and Captum heatmap of the first seed. Orange regions count toward "
        "fake more than the rest of the photo, and blue ones toward real."
    )
    return Gallery(TITLE, about, {"BSEAN on the paper's posts": cards}) if cards else None


def _stored(study: Study) -> dict[int, dict[str, Entry]]:
    """By seed, and then by post."""
    return {run["seed"]: run["cases"] for run in study.results["runs"] if "cases" in run}


def _cases(seeds: Mapping[int, Mapping[str, Entry]]) -> list[tuple[str, dict[str, str], dict[str, Any]]]:
    """In the paper's order: each one's post, what the paper reports, and what the first seed stored."""
    first = next(iter(seeds.values()), {})
    return [(post, case, first[post]) for post, case in reported_cases().items() if post in first]
