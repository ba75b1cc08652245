"""The three case studies of BSEAN's Fig. 9. A run stores its outputs for them, since its weights are not kept."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import yaml

from postlens.data import mediaeval
from postlens.data.dataset import Dataset, Example, Split
from postlens.detectors.detector import Detector
from postlens.detectors.prediction import output_words
from postlens.evaluation.comparison import one_answer_note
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


def case_outputs(detector: Detector, examples: list[Example]) -> dict[str, Entry]:
    """By the id of the post."""
    outputs = {}
    for example in examples:
        explanation = explain(detector, example.post)
        outputs[str(example.post.id)] = {
            "label": example.label,
            "split": example.split,
            "logit": round(explanation.prediction.logit or 0, 6),
            "heatmap": explanation.heatmap.double().round(decimals=4).tolist(),
        }
    return outputs


def case_table(study: Study) -> Table | None:
    if not (runs := _runs_with_cases(study)):
        return None
    header = ["Case", "Label", "Its photo was", "The paper's BSEAN", *(f"Ours: Seed {run['seed']}" for run in runs)]
    rows = [
        [
            *(case["id"], stored["label"], ROLES[stored["split"]], case["paper"]),
            *(output_words(run["cases"][post]["logit"]) for run in runs),
        ]
        for post, case in reported_cases().items()
        if (stored := runs[0]["cases"].get(post))
    ]
    note = f"{study.title}. Outputs are uncalibrated. We matched the posts to the paper's by its descriptions."
    return Table(TITLE, [header, *rows], note + one_answer_note(study.runs["bsean"]))


def case_gallery(study: Study, posts: Mapping[str, Post]) -> Gallery | None:
    """`posts` are the data set's, by their ids."""
    if not ((runs := _runs_with_cases(study)) and posts):
        return None
    first, cards = runs[0], []
    for post, case in reported_cases().items():
        if stored := first["cases"].get(post):
            lines = [
                f"Labelled {stored['label']}; its photo was {ROLES[stored['split']]}.",
                f"The paper: {case['paper']}.",
                f"Ours: {output_words(stored['logit'])}.",
            ]
            cards.append(Card(posts[post], "\n".join(lines), np.array(stored["heatmap"])))
    about = (
        f"{study.title}: the uncalibrated output and Captum heatmap of one run, with seed {first['seed']}. Orange "
        "regions count toward fake and blue ones toward real, compared with the rest of the photo."
    )
    return Gallery(TITLE, about, {"BSEAN on the paper's posts": cards})


def _runs_with_cases(study: Study) -> list[Entry]:
    return [run for run in study.results["runs"] if "cases" in run]
