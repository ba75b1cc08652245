"""The rows of the papers' tables, each a few changes to a recipe, and the baselines beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch

from postlens.data import fakeddit, mediaeval, merged
from postlens.data.dataset import Dataset, Source
from postlens.errors import PostlensError
from postlens.experiments import baseline_rows
from postlens.experiments.baseline_rows import Fit
from postlens.training.recipe import Recipe, load_recipe, recipe_names

ANY_SET = None
MEDIAEVAL, FAKEDDIT = (mediaeval.SOURCE,), (fakeddit.SOURCE,)


@dataclass(frozen=True)
class Row:
    architecture: str
    changes: tuple[str, ...] = ()
    datasets: tuple[Source, ...] | None = ()  # those on which a laptop runs it unasked
    together: bool = False  # whether it trains on all the given sets at once, and is scored on each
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
    return Row("bsean-plus", changes, ANY_SET, together=True, seeded=False)


EANN = ("network.bmmn=false", "network.sie=none", "network.sdc=false", "network.lambda_modality=0")
ROWS = {
    "bsean": Row("bsean", datasets=ANY_SET),
    "mfffnd": Row("mfffnd", datasets=ANY_SET),
    "larger-class": _baseline(baseline_rows.larger_class),
    "tf-idf": _baseline(baseline_rows.tf_idf),
    "text-only": _baseline(baseline_rows.text_probe),
    "image-only": _baseline(baseline_rows.image_probe),
    "concatenation": _baseline(baseline_rows.concatenation_probe),
    # As in the BSEAN paper: the two aligned embeddings side by side, with the photo in full detail.
    "clip-style": _baseline(baseline_rows.concatenation_probe, "bsean-plus", "preprocessing.image_detail=null"),
    "eann-style": Row("bsean", EANN, ANY_SET, seeded=False, baseline=True),
    "bsean-leaky-random-split": Row("bsean", ("split=random",), MEDIAEVAL, seeded=False),
    "mfffnd-leaky-random-split": Row("mfffnd", ("split=random",), MEDIAEVAL, seeded=False),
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
    # With no text to read, a swapped photo would only be a wrong label.
    "bsean-image-only": Row("bsean", ("network.modalities=image", "photo_swap=0")),
    "mfffnd-without-text": Row("mfffnd", ("network.text=false", "photo_swap=0")),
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
    "bsean-plus-without-swapped-pairs": _plus("network.lambda_pairs=0", "network.lambda_swapped=0"),
    "bsean-plus-without-hard-negatives": _plus("network.hard_negatives=false"),
    "bsean-plus-without-cues": _plus("network.text_cue=0", "network.image_cue=0"),
    "bsean-plus-without-event-offsets": _plus("network.event_offsets=false"),
    "bsean-plus-without-repost-penalty": _plus("repost_penalty=0"),
    "bsean-plus-without-reposts": _plus("reposts=false"),
    "bsean-plus-without-reposts-or-shrinking": _plus("reposts=false", "preprocessing.image_detail=null"),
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
            return not row.together
        if row.together and len(datasets) == 1:
            return False
        return row.datasets is None or source in row.datasets

    trained_on = [*((dataset, False) for dataset in datasets), (merged(datasets), True)]
    return [
        (dataset, [name for name, row in ROWS.items() if row.together == together and runs(name, dataset.source)])
        for dataset, together in trained_on
    ]


def recipe_name(architecture: str, source: Source, kind: str) -> str:
    """The shipped recipe that comes closest to the kind and the platform."""
    base = architecture if kind == "laptop" else f"{architecture}-{kind}"
    return next((name for name in (f"{base}-{source.platform}", base) if name in recipe_names()), architecture)
