"""The papers' figures that show single posts: BSEAN's Fig. 9 and MFFFND-Co's Fig. 6.

The three case studies of BSEAN's Fig. 9. A run stores its outputs for them, since its weights are not kept.

The posts that only the whole of MFFFND-Co gets right, as in its Fig. 6, and the count of the reverse.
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
ROLES = {Split.TRAIN: "in training", Split.VALIDATION: "in validation", Split.TEST: "unseen"}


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
    return Table(CASES_TITLE, [header, *rows], note + one_answer_note(study.runs["bsean"]))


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
    return Gallery(CASES_TITLE, about, {"BSEAN on the paper's posts": cards})


def _runs_with_cases(study: Study) -> list[Entry]:
    return [run for run in study.results["runs"] if "cases" in run]


RESCUED_TITLE = "Posts that only the whole of MFFFND-Co gets right (after its Fig. 6)"
COMPARED = {name: MFFFND_ABLATIONS[name] for name in ("MFFFND-Co", "w/o Semantic", "w/o Frequency")}
SHOWN = 3


class Disagreement(NamedTuple):
    variant: str
    rescued: pd.DataFrame  # right only with the whole model, the widest gap first
    spoiled: int  # right only with the variant

    def __str__(self) -> str:
        gains = counted(len(self.rescued), "post")
        return f"Against {self.variant}, the whole model gains {gains} and loses {self.spoiled:,}."


def rescued_table(study: Study) -> Table | None:
    if not (found := _disagreements(study)):
        return None
    rows = [
        [each.variant, post.id, post.label, short(post.whole), short(post.variant)]
        for each in found
        for post in each.rescued.itertuples()
    ]
    header = ["Variant", "Post", "Label", "Probability of fake: Whole model", "Probability of fake: Variant"]
    return Table(RESCUED_TITLE, [header, *rows], " ".join([_about(study), *map(str, found)]), keys=1)


def rescued_gallery(study: Study, posts: Mapping[str, Post]) -> Gallery | None:
    """`posts` are the data set's, by their ids."""
    shelves = {str(each): _cards(each.rescued, posts) for each in _disagreements(study)}
    if not any(shelves.values()):
        return None
    return Gallery(RESCUED_TITLE, f"{_about(study)} Shown are the widest gaps, fake posts first.", shelves)


def _cards(rescued: pd.DataFrame, posts: Mapping[str, Post]) -> list[Card]:
    shown = rescued[rescued.id.isin(posts.keys())].drop_duplicates("photo_group").sort_values("label", kind="stable")
    caption = "A {0.label} post. Probability of fake: {0.whole:.0%} with the part, {0.variant:.0%} without."
    return [Card(posts[each.id], caption.format(each)) for each in shown.head(SHOWN).itertuples()]


def _about(study: Study) -> str:
    return (
        f"{study.about} Probabilities are means over the seeds. Two trainings always disagree on some posts, so a post "
        "here does not show that the part caught it."
    )


def _disagreements(study: Study) -> list[Disagreement]:
    compared = list(study.compared(COMPARED).items())
    return [_disagreement(compared[0][1], *each) for each in compared[1:]]


def _disagreement(whole: Runs, name: str, variant: Runs) -> Disagreement:
    ours, theirs = (sum(run.p_fake for run in runs) / len(runs) for runs in (whole, variant))
    posts = whole[0].assign(whole=ours, variant=theirs, gap=abs(ours - theirs)).sort_values("gap", ascending=False)
    right, right_without = ((each >= 0.5) == is_fake(posts) for each in (posts.whole, posts.variant))
    return Disagreement(name, posts[right & ~right_without], int((right_without & ~right).sum()))
