"""The registry of exhibits: every table and figure of a reproduction, keyed by the stem of its files."""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.figure import Figure

from postlens.data.dataset import Dataset
from postlens.experiments.results import Study
from postlens.post import Post
from postlens.render.papers import charts, posts, tables
from postlens.render.papers.tables import claims_table, rows_table
from postlens.render.plots.chart import Chart
from postlens.render.plots.printing import Gallery
from postlens.render.table import Table

Exhibit = Table | Chart | Gallery | Figure

# Tables that cover all data sets, with a block of rows for each.
ACROSS_SETS: dict[str, Callable[[Sequence[Study]], Exhibit | None]] = {
    "bsean-table-1": tables.bsean_table_1,
    "bsean-ablations": tables.bsean_ablations,
    "mfffnd-table-3": tables.mfffnd_table_3,
    "mfffnd-table-4": tables.mfffnd_table_4,
}
PER_SET: dict[str, Callable[[Study], Exhibit | None]] = {
    "claims": claims_table,
    "claims-figure": charts.claims_chart,
    "bsean-ladder": charts.ladder_table,
    "bsean-ladder-figure": charts.ladder_chart,
    "bsean-figure-5": charts.bsean_figure_5,
    "bsean-figure-6": charts.bsean_figure_6,
    "bsean-figure-7": charts.bsean_figure_7,
    "bsean-figure-8": charts.bsean_figure_8,
    "bsean-figure-9-posts": posts.case_table,
    "mfffnd-figure-4": charts.mfffnd_figure_4,
    "mfffnd-figure-5": charts.mfffnd_figure_5,
    "mfffnd-figure-6-posts": posts.rescued_table,
    "every-row": rows_table,
}
# Galleries need the posts themselves, which results do not store. The table NAME-posts lists each gallery's posts.
GALLERIES: dict[str, Callable[[Study, Mapping[str, Post]], Gallery | None]] = {
    "bsean-figure-9": posts.case_gallery,
    "mfffnd-figure-6": posts.rescued_gallery,
}
SECTIONS = {
    "The claims": ["claims-figure", "claims"],
    "The gap to the paper": ["bsean-ladder-figure", "bsean-ladder"],
    "BSEAN": [
        *("bsean-table-1", "bsean-figure-5", "bsean-ablations", "bsean-figure-6", "bsean-figure-7"),
        *("bsean-figure-8", "bsean-figure-9-posts", "bsean-figure-9"),
    ],
    "MFFFND-Co": [
        *("mfffnd-table-3", "mfffnd-table-4", "mfffnd-figure-4", "mfffnd-figure-5"),
        *("mfffnd-figure-6-posts", "mfffnd-figure-6"),
    ],
    "All runs": ["every-row"],
}


def exhibit(name: str, study: Study, datasets: Sequence[Dataset]) -> Exhibit | None:
    """Builds the named exhibit, or returns `None` if the study lacks the runs that it needs."""
    if name in GALLERIES:
        return GALLERIES[name](study, posts_of(study, datasets))
    return ACROSS_SETS[name]([study]) if name in ACROSS_SETS else PER_SET[name](study)


def posts_of(study: Study, datasets: Sequence[Dataset]) -> Mapping[str, Post]:
    """The study's posts by id, or none if its data set is not in `datasets`. Both name and digest must match."""
    digests = {run.get("digest") for run in study.results["runs"]}
    matching = (data for data in datasets if data.source.name == study.data and data.digest() in digests)
    return {str(example.post.id): example.post for dataset in matching for example in dataset.examples}
