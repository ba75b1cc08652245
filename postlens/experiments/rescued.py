"""The posts that only the whole of MFFFND-Co gets right, as in its Fig. 6, and the count of the reverse."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from postlens.evaluation.comparison import Runs
from postlens.evaluation.metrics import is_fake
from postlens.evaluation.wording import counted, short
from postlens.experiments.studies import Study
from postlens.experiments.variants import MFFFND_ABLATIONS
from postlens.plots.gallery import Card, Gallery
from postlens.plots.table import Table
from postlens.post import Post

TITLE = "Posts that only the whole of MFFFND-Co gets right (after its Fig. 6)"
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
    return Table(TITLE, [header, *rows], " ".join([_about(study), *map(str, found)]), keys=1)


def rescued_gallery(study: Study, posts: Mapping[str, Post]) -> Gallery | None:
    """`posts` are the data set's, by their ids."""
    shelves = {str(each): _cards(each.rescued, posts) for each in _disagreements(study)}
    if not any(shelves.values()):
        return None
    return Gallery(TITLE, f"{_about(study)} Shown are the widest gaps, fake posts first.", shelves)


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
