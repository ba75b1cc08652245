"""Readers for Fakeddit, VERITE and Weibo in their published layouts. MediaEval has its own module."""

import hashlib
from itertools import product
from pathlib import Path, PurePosixPath

from postlens.data.dataset import Dataset, Source, Split
from postlens.data.images import images_by_stem
from postlens.data.rows import open_text, read_rows
from postlens.errors import PostlensError
from postlens.post import Label

FAKEDDIT = Source(
    name="Fakeddit",
    posts="Reddit posts labelled by their subreddit",
    platform="reddit",
    credit="Collected and labelled by Nakamura, Levy and Wang (2020); for research use.",
)
FAKEDDIT_FILES = {
    "multimodal_train.tsv": Split.TRAIN,
    "multimodal_validate.tsv": Split.VALIDATION,
    "multimodal_test_public.tsv": Split.TEST,
}
FAKEDDIT_LABELS = {"1": Label.REAL, "0": Label.FAKE}  # for `2_way_label`; in `6_way_label`, 0 means true


def is_fakeddit(path: Path) -> bool:
    return any((path / name).is_file() for name in FAKEDDIT_FILES)


def read_fakeddit(path: Path) -> Dataset:
    dataset, images = Dataset(FAKEDDIT), images_by_stem(path)
    for name, split in FAKEDDIT_FILES.items():
        for row in read_rows(path / name, ("id", "clean_title", "2_way_label")):
            if row.fault or (label := FAKEDDIT_LABELS.get(row.cells.get("2_way_label", ""))) is None:
                dataset.dropped["broken row"] += 1
            else:
                dataset.add(row.cells["id"], row.cells["clean_title"], images.get(row.cells["id"]), label, split=split)
    return dataset


VERITE = Source(
    name="VERITE",
    posts="fact-checked pairs",
    credit="Collected and labelled by Papadopoulos et al. (2024); for research use.",
)
VERITE_LABELS = {"true": Label.REAL, "miscaptioned": Label.FAKE, "out-of-context": Label.FAKE}


def is_verite(path: Path) -> bool:
    return (path / "VERITE.csv").is_file()


def read_verite(path: Path) -> Dataset:
    """Read VERITE, all as test data. A pair's kind is used as its event, so per-event metrics are per kind."""
    dataset = Dataset(VERITE)
    for number, row in enumerate(read_rows(path / "VERITE.csv", ("caption", "image_path", "label"))):
        kind = row.cells.get("label", "").lower()
        if row.fault or kind not in VERITE_LABELS:
            dataset.dropped["broken row"] += 1
            continue
        # VERITE's `caption` is the claim, not a description of the image.
        id, text, image = row.cells.get("") or str(number), row.cells["caption"], path / row.cells["image_path"]
        dataset.add(id, text, image, VERITE_LABELS[kind], event=kind, kind=kind, split=Split.TEST)
    return dataset


WEIBO = Source(
    name="Weibo",
    posts="Chinese microblog posts",
    platform="weibo",
    credit="Collected by Jin et al. (2017), with labels from Weibo's rumour desk and Xinhua; for research use.",
)
WEIBO_LABELS = {"rumor": Label.FAKE, "nonrumor": Label.REAL}


def is_weibo(path: Path) -> bool:
    return (path / "tweets" / "train_rumor.txt").is_file()


def read_weibo(path: Path) -> Dataset:
    """Read the Weibo rumour set. It has no validation split, so one is later taken from its training posts."""
    dataset, images = Dataset(WEIBO), images_by_stem(path)
    for split, kind in product((Split.TRAIN, Split.TEST), WEIBO_LABELS):
        name = f"tweets/{split}_{kind}.txt"
        # Each post has three lines: fields, image URLs and text. The text may be empty or hold other line breaks.
        with open_text(path / name, newline="\n") as file:
            for fields in filter(str.strip, file):
                urls, text = next(file, "").strip().split("|"), next(file, "").strip()
                if urls[-1] != "null":
                    raise PostlensError(f"'{name}' is not in Weibo's layout of three lines a post.")
                stems = (PurePosixPath(url).stem for url in urls)
                image = next((images[stem] for stem in stems if stem in images), None)
                dataset.add(fields.split("|")[0], text, image, WEIBO_LABELS[kind], split=split)
    return dataset


TABLE_FILE = "posts.csv"
# Published data sets that we keep as tables, by the name of the folder that holds their `posts.csv`.
KNOWN_TABLES = {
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
    "fakeddit_more": FAKEDDIT.model_copy(update={"name": "More Fakeddit", "part_of": FAKEDDIT.name}),
}
# The tables that `postlens data fetch` writes. They are recognised in a folder of any name.
TABLE_CHECKSUMS = {
    "weibo_mfan": "35403d3c506569fad2a4ff92e98d91659459e0a004ddf26f695cf44d4849901f",
    "casia": "90aa2bed7b6252047e05bd76c2fc6f95c2f2026c363170bd84f074459060acdb",
}


def table_checksum(table: Path) -> str:
    """A hash that ignores the kind of line ending."""
    digest = hashlib.sha256()
    with table.open("rb") as lines:
        for line in lines:
            digest.update(line.replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def known_source(table: Path) -> Source | None:
    if table.name != TABLE_FILE or not table.is_file():
        return None
    names = {checksum: name for name, checksum in TABLE_CHECKSUMS.items()}
    return KNOWN_TABLES.get(names.get(table_checksum(table), table.resolve().parent.name))


def source_of(table: Path) -> Source:
    return known_source(table) or Source(name=table.name)
