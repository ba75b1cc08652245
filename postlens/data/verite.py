"""VERITE's fact-checked pairs, in their published layout. They are for testing only."""

from pathlib import Path

from postlens.data.dataset import Dataset, Source, Split
from postlens.data.rows import read_rows
from postlens.post import Label

SOURCE = Source(
    name="VERITE",
    posts="fact-checked pairs",
    credit="Collected and labelled by Papadopoulos et al. (2024); for research use.",
)
KINDS = {"true": Label.REAL, "miscaptioned": Label.FAKE, "out-of-context": Label.FAKE}


def recognises(path: Path) -> bool:
    return (path / "VERITE.csv").is_file()


def read(path: Path) -> Dataset:
    """A pair's kind stands as its event, so that figures per event are figures per kind."""
    dataset = Dataset(SOURCE)
    for number, row in enumerate(read_rows(path / "VERITE.csv", ("caption", "image_path", "label"))):
        kind = row.cells.get("label", "").lower()
        if row.fault or kind not in KINDS:
            dataset.dropped["broken row"] += 1
            continue
        # Its `caption` is the claim, and no description of the image.
        id, text, image = row.cells.get("") or str(number), row.cells["caption"], path / row.cells["image_path"]
        dataset.add(id, text, image, KINDS[kind], event=kind, kind=kind, split=Split.TEST)
    return dataset
