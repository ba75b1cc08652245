"""The papers' figures that show single posts.

BSEAN's Fig. 9 has three case studies. MFFFND-Co's Fig. 6 has posts that the full model gets right and an ablation gets
wrong ("rescued" posts); we also count the reverse.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from postlens.data.dataset import Split
from postlens.detectors.prediction import output_words
from postlens.evaluation.comparison import Runs, one_answer_note
from postlens.evaluation.metrics import is_fake
from postlens.evaluation.wording import counted, short
from postlens.experiments.results import Entry, Study, reported_cases
from postlens.experiments.rows import MFFFND_ABLATIONS
from postlens.post import Post
from postlens.render.plots.printing import Card, Gallery
from postlens.render.table import Table

CASES_TITLE = "The paper's three case studies (after BSEAN's Fig. 9)"
SPLIT_WORDS = {Split.TRAIN: "in training", Split.VALIDATION: "in validation", Split.TEST: "unseen"}
RESCUED_TITLE = "Posts that only the whole of MFFFND-Co gets right (after its Fig. 6)"
COMPARED_VARIANTS = {name: MFFFND_ABLATIONS[name] for name in ("MFFFND-Co", "w/o Semantic", "w/o Frequency")}
CARDS_PER_VARIANT = 3


def case_table(study: Study) -> Table | None:
    if not (runs := _runs_with_cases(study)):
        return None
    header = ["Case", "Label", "Its photo was", "The paper's BSEAN", *(f"Ours: Seed {run['seed']}" for run in runs)]
    rows = [
        [
            *(case["id"], stored["label"], SPLIT_WORDS[stored["split"]], case["paper"]),
            *(output_words(run["cases"][post_id]["logit"]) for run in runs),
        ]
        for post_id, case in reported_cases().items()
        if (stored := runs[0]["cases"].get(post_id))
    ]
    note = f"{study.title}. Outputs are uncalibrated. We matched the posts to the paper's by its descriptions."
    return Table(CASES_TITLE, [header, *rows], note + one_answer_note(study.runs["bsean"]))


def case_gallery(study: Study, posts: Mapping[str, Post]) -> Gallery | None:
    """`posts` holds the data set's posts, keyed by id."""
    if not ((runs := _runs_with_cases(study)) and posts):
        return None
    first, cards = runs[0], []
    for post_id, case in reported_cases().items():
        if stored := first["cases"].get(post_id):
            lines = [
                f"Labelled {stored['label']}; its photo was {SPLIT_WORDS[stored['split']]}.",
                f"The paper: {case['paper']}.",
                f"Ours: {output_words(stored['logit'])}.",
            ]
            cards.append(Card(posts[post_id], "\n".join(lines), np.array(stored["heatmap"])))
    about = (
        f"{study.title}: the uncalibrated output and Captum heatmap of one run, with seed {first['seed']}. Orange "
        "regions count toward fake and blue ones toward real, compared with the rest of the photo."
    )
    return Gallery(CASES_TITLE, about, {"BSEAN on the paper's posts": cards})


def _runs_with_cases(study: Study) -> list[Entry]:
    """The runs that stored their outputs for the case studies, which they do because their weights are not kept."""
    return [run for run in study.results["runs"] if "cases" in run]


class Disagreement(NamedTuple):
    variant: str
    rescued: pd.DataFrame  # posts that only the full model gets right, largest difference in p_fake first
    spoiled: int  # the number of posts that only the variant gets right

    def __str__(self) -> str:
        gains = counted(len(self.rescued), "post")
        return f"Against {self.variant}, the whole model gains {gains} and loses {self.spoiled:,}."


def rescued_table(study: Study) -> Table | None:
    if not (disagreements := _disagreements(study)):
        return None
    rows = [
        [disagreement.variant, post.id, post.label, short(post.whole), short(post.variant)]
        for disagreement in disagreements
        for post in disagreement.rescued.itertuples()
    ]
    header = ["Variant", "Post", "Label", "Probability of fake: Whole model", "Probability of fake: Variant"]
    return Table(RESCUED_TITLE, [header, *rows], " ".join([_about(study), *map(str, disagreements)]), keys=1)


def rescued_gallery(study: Study, posts: Mapping[str, Post]) -> Gallery | None:
    """`posts` holds the data set's posts, keyed by id."""
    shelves = {str(each): _cards(each.rescued, posts) for each in _disagreements(study)}
    if not any(shelves.values()):
        return None
    return Gallery(RESCUED_TITLE, f"{_about(study)} Shown are the widest gaps, fake posts first.", shelves)


def _cards(rescued: pd.DataFrame, posts: Mapping[str, Post]) -> list[Card]:
    shown = rescued[rescued.id.isin(posts.keys())].drop_duplicates("photo_group").sort_values("label", kind="stable")
    caption = "A {0.label} post. Probability of fake: {0.whole:.0%} with the part, {0.variant:.0%} without."
    return [Card(posts[row.id], caption.format(row)) for row in shown.head(CARDS_PER_VARIANT).itertuples()]


def _about(study: Study) -> str:
    return (
        f"{study.about} Probabilities are means over the seeds. Two trainings always disagree on some posts, so a post "
        "here does not show that the part caught it."
    )


def _disagreements(study: Study) -> list[Disagreement]:
    compared = list(study.compared(COMPARED_VARIANTS).items())
    return [_disagreement(compared[0][1], *each) for each in compared[1:]]


def _disagreement(whole: Runs, name: str, variant: Runs) -> Disagreement:
    p_whole, p_variant = (sum(run.p_fake for run in runs) / len(runs) for runs in (whole, variant))
    posts = (
        whole[0]
        .assign(whole=p_whole, variant=p_variant, gap=abs(p_whole - p_variant))
        .sort_values("gap", ascending=False)
    )
    right, right_without = ((p_fake >= 0.5) == is_fake(posts) for p_fake in (posts.whole, posts.variant))
    return Disagreement(name, posts[right & ~right_without], int((right_without & ~right).sum()))
