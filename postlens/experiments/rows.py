"""The rows of the papers' tables, each a few changes to a recipe, and the baselines beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch

from postlens.data import fakeddit, known_tables, mediaeval, merged
from postlens.data.dataset import Dataset, Source, Split
from postlens.errors import PostlensError
from postlens.experiments import baseline_rows
from postlens.experiments.baseline_rows import Fit
from postlens.training.recipe import Recipe, load_recipe, recipe_names

ANY_SET = None
MEDIAEVAL, FAKEDDIT, MFAN = (mediaeval.SOURCE,), (fakeddit.SOURCE,), (known_tables.SOURCES["weibo_mfan"],)


@dataclass(frozen=True)
class Row:
    architecture: str
    changes: tuple[str, ...] = ()
    datasets: tuple[Source, ...] | None = ()  # those on which a laptop runs it unasked
    together: bool = False  # whether it trains on all the given sets at once, and is scored on each
    laptop_only: bool = False
    seeded: bool = True  # whether it is repeated over seeds
    baseline: bool = False  # whether it is there for the models to beat
    fit: Fit | None = None  # in place of training the network
    encoders_from: tuple[str, ...] = ()  # another recipe, and changes to it, whose encoders it reads

    def recipe(self, source: Source, kind: str, overrides: Sequence[str], seed: int) -> Recipe:
        """All that a run of this row reads."""
        name = recipe_name(self.architecture, source, "laptop" if self.fit else kind)
        recipe = load_recipe(name, [*overrides, *self.changes, f"seed={seed}"])
        if not self.encoders_from:
            return recipe
        other, *changes = self.encoders_from
        return load_recipe(other, changes).model_copy(update={"training": recipe.training})


def _variant(architecture: str, *changes: str, on: tuple[Source, ...] = (), seeded: bool = True) -> Row:
    return Row(architecture, tuple(f"network.{change}" for change in changes), on, seeded=seeded)


def _baseline(fit: Fit, *encoders_from: str) -> Row:
    return Row("bsean", datasets=ANY_SET, seeded=False, baseline=True, fit=fit, encoders_from=encoders_from)


def _plus(*changes: str) -> Row:
    """Leaving sources out would move only the threshold for "fake", which these rows do not report."""
    return Row("bsean-plus", (*changes, "unsure.leave_sources_out=false"), ANY_SET, together=True, seeded=False)


def _on_usual_backbone(architecture: str, *changes: str) -> Row:
    backbone = load_recipe(architecture).backbones["image"].model_dump_json()
    return Row(
        architecture, (f"backbones.image={backbone}", *changes), MEDIAEVAL + MFAN, laptop_only=True, seeded=False
    )


EANN = ("network.bmmn=false", "network.sie=none", "network.sdc=false", "network.lambda_modality=0")
ROWS = {
    "bsean": Row("bsean", datasets=ANY_SET),
    "mfffnd": Row("mfffnd", datasets=ANY_SET),
    "larger-class": _baseline(baseline_rows.larger_class),
    "tf-idf": _baseline(baseline_rows.tf_idf),
    "text-only": _baseline(baseline_rows.text_probe),
    "image-only": _baseline(baseline_rows.image_probe),
    "concatenation": _baseline(baseline_rows.concatenation_probe),
    # As in the BSEAN paper: the two aligned embeddings side by side.
    "clip-style": _baseline(baseline_rows.concatenation_probe, "bsean-plus"),
    "eann-style": Row("bsean", EANN, ANY_SET, seeded=False, baseline=True),
    "bsean-leaky-random-split": Row("bsean", ("split=random",), MEDIAEVAL, seeded=False),
    "mfffnd-leaky-random-split": Row("mfffnd", ("split=random",), MEDIAEVAL, seeded=False),
    "bsean-leaky-published-split": Row("bsean", ("split=published",), MFAN, seeded=False),
    "mfffnd-leaky-published-split": Row("mfffnd", ("split=published",), MFAN, seeded=False),
    # Where the recipes read the photo with SigLIP 2.
    "bsean-with-swin": _on_usual_backbone("bsean"),
    "mfffnd-with-resnet": _on_usual_backbone("mfffnd", "network.standardise_regions=false"),
    "bsean-without-bmmn": _variant("bsean", "bmmn=false", on=FAKEDDIT),
    "bsean-without-sie": _variant("bsean", "sie=none", on=FAKEDDIT),
    "bsean-without-sdc": _variant("bsean", "sdc=false", on=FAKEDDIT),
    "bsean-without-dal": _variant("bsean", "dal=false", on=FAKEDDIT),
    **{f"bsean-sie-{kind}": _variant("bsean", f"sie={kind}") for kind in ("self-only", "cross-only", "self-cross")},
    **{
        f"bsean-gate-0.{tenths}": _variant(
            "bsean", f"fixed_gate=0.{tenths}", on=FAKEDDIT if tenths in (1, 5, 9) else (), seeded=False
        )
        for tenths in range(1, 10)
    },
    "bsean-text-only": _variant("bsean", "modalities=text"),
    "bsean-image-only": _variant("bsean", "modalities=image"),
    "mfffnd-without-text": _variant("mfffnd", "text=false"),
    "mfffnd-without-ca": _variant("mfffnd", "fusion=concatenation", on=FAKEDDIT),
    "mfffnd-without-frequency": _variant("mfffnd", "frequency=none", on=FAKEDDIT),
    "mfffnd-without-semantic": _variant("mfffnd", "semantic=false", on=FAKEDDIT),
    "mfffnd-without-space": _variant("mfffnd", "space=false"),
    "mfffnd-plain": _variant("mfffnd", "fusion=multi-head", "semantic=false"),
    **{f"mfffnd-fusion-{kind}": _variant("mfffnd", f"fusion={kind}") for kind in ("attention", "multi-head")},
    **{f"mfffnd-frequency-{kind}": _variant("mfffnd", f"frequency={kind}") for kind in ("linear", "dct-cnn")},
    "bsean-plus": _plus(),
    "bsean-plus-without-gates": _plus("network.gates=false"),
    "bsean-plus-without-direct-deviation": _plus("network.direct_deviation=false"),
    "bsean-plus-without-swapped-pairs": _plus("network.lambda_pairs=0"),
    "bsean-plus-without-one-sided-fit": _plus("network.mismatch_from=null"),
    "bsean-plus-without-balanced-events": _plus("balance_events=false"),
    "bsean-plus-without-repost-penalty": _plus("repost_penalty=0"),
    "bsean-plus-without-reposts": _plus("reposts=false"),
}


def plan(datasets: Sequence[Dataset], patterns: Sequence[str], kind: str) -> list[tuple[Dataset, list[str]]]:
    """Each set with the names of the rows that train on it, and last all the sets together with theirs."""
    if unknown := [pattern for pattern in patterns if not any(fnmatch(name, pattern) for name in ROWS)]:
        raise PostlensError(f"There is no row named '{unknown[0]}'; the rows are {', '.join(ROWS)}.")

    def runs(name: str, source: Source) -> bool:
        row = ROWS[name]
        if patterns:
            return any(fnmatch(name, pattern) for pattern in patterns)
        if kind == "paper":
            return not (row.together or row.laptop_only)
        if row.together and len(datasets) == 1:
            return False
        return row.datasets is None or source in row.datasets

    alone = [dataset for dataset in datasets if len(datasets) == 1 or _can_be_tested(dataset)]
    trained_on = [*((dataset, False) for dataset in alone), (merged(datasets), True)]
    return [
        (dataset, [name for name, row in ROWS.items() if row.together == together and runs(name, dataset.source)])
        for dataset, together in trained_on
    ]


def _can_be_tested(dataset: Dataset) -> bool:
    splits = {example.split for example in dataset.examples}
    return Split.TEST in splits or splits <= {None}


def recipe_name(architecture: str, source: Source, kind: str) -> str:
    """The shipped recipe that comes closest to the kind and the platform."""
    base = architecture if kind == "laptop" else f"{architecture}-{kind}"
    return next((name for name in (f"{base}-{source.platform}", base) if name in recipe_names()), architecture)
