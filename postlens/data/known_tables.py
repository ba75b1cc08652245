"""Others' data sets that we keep as tables. Each is a folder of its name, with a `posts.csv`."""

from pathlib import Path

from postlens.data import fakeddit
from postlens.data.dataset import Source

FILE = "posts.csv"
SOURCES = {
    "weibo_mfan": Source(
        name="Weibo (MFAN)",
        posts="Chinese microblog posts",
        platform="weibo",
        credit="Collected and labelled by Song et al. (2019), as selected by Zheng et al. (2022); for research use.",
    ),
    "pheme_news": Source(
        name="PHEME news",
        posts="true news tweets",
        credit="The news tweets were collected and labelled by Zubiaga et al. (2016); for research use.",
    ),
    "casia": Source(
        name="CASIA v1",
        posts="edited photos",
        credit="The edited photos are by Dong, Wang and Tan (2013), and their masks by Pham et al.; for research use.",
    ),
    "fakeddit_more": fakeddit.SOURCE.model_copy(update={"name": "More Fakeddit", "part_of": fakeddit.SOURCE.name}),
}


def source_of(table: Path) -> Source:
    known = SOURCES.get(table.resolve().parent.name) if table.name == FILE else None
    return known or Source(name=table.name)
