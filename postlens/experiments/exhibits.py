"""Every table and figure of a reproduction, under the name of its files."""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.figure import Figure

from postlens.data.dataset import Dataset
from postlens.experiments import case_studies, ladder, paper_charts, paper_tables, rescued
from postlens.experiments.studies import Study
from postlens.experiments.tables import claims_table, rows_table
from postlens.plots.chart import Chart
from postlens.plots.gallery import Gallery
from postlens.plots.table import Table
from postlens.post import Post

Exhibit = Table | Chart | Gallery | Figure

# These have a block for each data set.
ACROSS_SETS: dict[str, Callable[[Sequence[Study]], Exhibit | None]] = {
    "bsean-table-1": paper_tables.bsean_table_1,
    "bsean-ablations": paper_tables.bsean_ablations,
    "mfffnd-table-3": paper_tables.mfffnd_table_3,
    "mfffnd-table-4": paper_tables.mfffnd_table_4,
}
PER_SET: dict[str, Callable[[Study], Exhibit | None]] = {
    "claims": claims_table,
    "claims-figure": paper_charts.claims_chart,
    "bsean-ladder": ladder.ladder_table,
    "bsean-ladder-figure": ladder.ladder_chart,
    "bsean-figure-5": paper_charts.bsean_figure_5,
    "bsean-figure-6": paper_charts.bsean_figure_6,
    "bsean-figure-7": paper_charts.bsean_figure_7,
    "bsean-figure-8": paper_charts.bsean_figure_8,
    "bsean-figure-9-posts": case_studies.case_table,
    "mfffnd-figure-4": paper_charts.mfffnd_figure_4,
    "mfffnd-figure-5": paper_charts.mfffnd_figure_5,
    "mfffnd-figure-6-posts": rescued.rescued_table,
    "every-row": rows_table,
}
# These show the posts themselves, which results do not store. Each lists them in a table named NAME-posts.
GALLERIES: dict[str, Callable[[Study, Mapping[str, Post]], Gallery | None]] = {
    "bsean-figure-9": case_studies.case_gallery,
    "mfffnd-figure-6": rescued.rescued_gallery,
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
    "Every row": ["every-row"],
}


def exhibit(name: str, study: Study, datasets: Sequence[Dataset]) -> Exhibit | None:
    """`None` where the study lacks the rows for it."""
    if name in GALLERIES:
        return GALLERIES[name](study, posts_of(study, datasets))
    return ACROSS_SETS[name]([study]) if name in ACROSS_SETS else PER_SET[name](study)


def posts_of(study: Study, datasets: Sequence[Dataset]) -> Mapping[str, Post]:
    """By id, if they are among the data sets. Another table of the same name does not pass for them."""
    digests = {run.get("digest") for run in study.results["runs"]}
    same = (each for each in datasets if each.source.name == study.data and each.digest() in digests)
    return {str(example.post.id): example.post for dataset in same for example in dataset.examples}
