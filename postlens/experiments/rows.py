"""The rows of the papers' tables: what each changes in a recipe, its name in the paper, and which rows a command runs.

The rows that fit a baseline to a recipe's posts and features, and train no network.

The rows of the papers' tables, each a few changes to a recipe, and the baselines beside them.

The rows of each of the papers' comparisons, under the papers' names. The whole model comes first.

Which rows a reproduction runs on which posts, and how often.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from bsean import BSEANConfig
from postlens.data import mediaeval, merged, published
from postlens.data.dataset import Dataset, Example, Source, Split
from postlens.detectors.model import Model
from postlens.detectors.registry import build_model
from postlens.encoders.cache import FeatureCache
from postlens.errors import PostlensError
from postlens.evaluation import baselines
from postlens.evaluation.baselines import Baseline, linear_probe
from postlens.training.recipe import Recipe, Training, extended_recipe, load_recipe, recipe_names


class Inputs(NamedTuple):
    model: Model  # untrained, for its encoders
    dataset: Dataset
    train: list[Example]  # as many posts of each photo as the recipe allows
    validation: list[Example]
    cache: FeatureCache


Fit = Callable[[Inputs], Baseline]


def larger_class(given: Inputs) -> Baseline:
    return baselines.larger_class(given.dataset.split(Split.TRAIN))


def tf_idf(given: Inputs) -> Baseline:
    return baselines.tf_idf(given.train, given.validation, given.model.text.preprocessing)


def text_probe(given: Inputs) -> Baseline:
    return linear_probe(given.model.text_encoders, [], given.train, given.validation, given.cache)


def image_probe(given: Inputs) -> Baseline:
    return linear_probe([], given.model.image_encoders, given.train, given.validation, given.cache)


def concatenation_probe(given: Inputs) -> Baseline:
    texts, images = given.model.text_encoders, given.model.image_encoders
    return linear_probe(texts, images, given.train, given.validation, given.cache, cosines=False)


MAIN_SEEDS, LADDER_SEEDS = 3, 5
ANY_SET = None
MEDIAEVAL, FAKEDDIT, MFAN = (mediaeval.SOURCE,), (published.FAKEDDIT,), (published.KNOWN_TABLES["weibo_mfan"],)


@dataclass(frozen=True)
class Row:
    architecture: str  # whose shipped recipe it starts from
    changes: tuple[str, ...] = ()
    datasets: tuple[Source, ...] | None = ()  # those on which a laptop runs it unasked
    together: bool = False  # whether it trains on all the given sets at once, and is scored on each
    laptop_only: bool = False
    seeds: int = 1  # unless `--seeds` says otherwise
    base: str = ""  # the row that it is compared with, which runs whenever it does
    baseline: bool = False  # whether it is there for the models to beat
    fit: Fit | None = None  # in place of training the network
    encoders_from: tuple[str, ...] = ()  # another recipe, and changes to it, whose encoders it reads
    lacks: tuple[str, ...] = ()  # settings that `--set` may give the other rows
    file: str = ""  # a recipe's name or file, in place of the shipped one that is closest to the data set
    own: bool = False  # whether it is a user's, or there to be compared with one

    def recipe(self, source: Source, kind: str, overrides: Sequence[str], seed: int) -> Recipe:
        """All that a run of this row reads."""
        name = self.file or recipe_name(self.architecture, source, "laptop" if self.fit else kind)
        overrides = [each for each in overrides if each.partition("=")[0] not in self.lacks]
        recipe = load_recipe(name, [*overrides, *self.changes, f"seed={seed}"])
        if not self.encoders_from:
            return recipe
        other, *changes = self.encoders_from
        return load_recipe(other, changes).model_copy(update={"training": recipe.training})


def _variant(architecture: str, *changes: str, on: tuple[Source, ...] = MFAN) -> Row:
    return Row(architecture, tuple(f"network.{change}" for change in changes), on)


def _main_ablation(architecture: str, change: str) -> Row:
    on = MFAN + FAKEDDIT + (MEDIAEVAL if architecture == "bsean" else ())
    return replace(_variant(architecture, change, on=on), seeds=MAIN_SEEDS)


def _baseline(fit: Fit, *encoders_from: str) -> Row:
    return Row("bsean", datasets=ANY_SET, baseline=True, fit=fit, encoders_from=encoders_from)


def _baseline_network(architecture: str, *changes: str) -> Row:
    return Row(architecture, changes, ANY_SET, baseline=True)


def _plus(*changes: str) -> Row:
    """Leaving sources out would move only the threshold for "fake", which these rows do not report."""
    return Row("bsean-plus", (*changes, "unsure.leave_sources_out=false"), ANY_SET, together=True)


def _usual_backbone(architecture: str) -> str:
    return f"backbones.image={load_recipe(architecture).backbones['image'].model_dump_json()}"


def _on_usual_backbone(architecture: str, *changes: str) -> Row:
    return Row(architecture, (_usual_backbone(architecture), *changes), MEDIAEVAL + MFAN, laptop_only=True)


def _ladder_step(base: str, *changes: str) -> Row:
    """A step from our recipe toward the paper's. Each has the paper's image backbone."""
    return replace(_on_usual_backbone("bsean", *changes), datasets=MEDIAEVAL, seeds=LADDER_SEEDS, base=base)


PAPER_VALIDATION = ("split=random-validation", "monitor=macro_f1", "monitor_per_post=true")
PAPER_WIDTHS = [
    f"network.{name}={getattr(BSEANConfig, name)}" for name in ("width", "heads", "filters", "feed_forward_width")
]
FIXED_GATES = [tenths / 10 for tenths in range(1, 10)]
NO_REPOSTS = "reposts=false"  # Under their penalty, MCAN learns to give every post one answer.
EANN = ("network.bmmn=false", "network.sie=none", "network.sdc=false", "network.lambda_modality=0")
ROWS = {
    "bsean": Row("bsean", datasets=ANY_SET, seeds=MAIN_SEEDS),
    "mfffnd": Row("mfffnd", datasets=ANY_SET, seeds=MAIN_SEEDS),
    "larger-class": _baseline(larger_class),
    "tf-idf": _baseline(tf_idf),
    "text-only": _baseline(text_probe),
    "image-only": _baseline(image_probe),
    "concatenation": _baseline(concatenation_probe),
    # As in the BSEAN paper: the two aligned embeddings side by side.
    "clip-style": _baseline(concatenation_probe, "linear"),
    "eann-style": _baseline_network("bsean", *EANN),
    "bsean-text-only": _baseline_network("bsean", "network.modalities=text"),
    "bsean-image-only": _baseline_network("bsean", "network.modalities=image"),
    # With the backbones, the cleaning and the schedule that MFFFND-Co has on the same posts.
    "mvae": replace(
        _baseline_network("mfffnd", "architecture=mvae", NO_REPOSTS), lacks=("network.heads", "network.dropout")
    ),
    "mcan": _baseline_network("mfffnd", "architecture=mcan", NO_REPOSTS),
    "bsean-leaky-random-split": Row("bsean", ("split=random",), MEDIAEVAL),
    "mfffnd-leaky-random-split": Row("mfffnd", ("split=random",), MEDIAEVAL),
    "bsean-leaky-published-split": Row("bsean", ("split=published",), MFAN),
    "mfffnd-leaky-published-split": Row("mfffnd", ("split=published",), MFAN),
    # Where the recipes read the photo with SigLIP 2.
    "bsean-with-swin": replace(_on_usual_backbone("bsean"), base="bsean"),
    "mfffnd-with-resnet": _on_usual_backbone("mfffnd", "network.standardise_regions=false"),
    "ladder-validation": _ladder_step("bsean-with-swin", *PAPER_VALIDATION),
    "ladder-widths": _ladder_step("ladder-validation", *PAPER_VALIDATION, *PAPER_WIDTHS),
    "ladder-leaky-test-epoch": _ladder_step("ladder-validation", *PAPER_VALIDATION, "choose_epoch_on_test=true"),
    "ladder-leaky-random-split": _ladder_step("ladder-validation", *PAPER_VALIDATION, "split=random"),
    # Named apart, so that 'ladder-*' starts no fine-tuning on a laptop.
    "gpu-ladder-fine-tuning": Row(
        "bsean", PAPER_VALIDATION, laptop_only=True, seeds=LADDER_SEEDS, base="ladder-widths", file="bsean-paper"
    ),
    "bsean-without-bmmn": _main_ablation("bsean", "bmmn=false"),
    "bsean-without-sie": _main_ablation("bsean", "sie=none"),
    "bsean-without-sdc": _main_ablation("bsean", "sdc=false"),
    "bsean-without-dal": _main_ablation("bsean", "dal=false"),
    **{f"bsean-sie-{kind}": _variant("bsean", f"sie={kind}") for kind in ("self-only", "cross-only", "self-cross")},
    **{
        f"bsean-gate-{gate}": _variant(
            "bsean", f"fixed_gate={gate}", on=MFAN + FAKEDDIT if gate in (0.1, 0.5, 0.9) else MFAN
        )
        for gate in FIXED_GATES
    },
    "mfffnd-without-ca": _main_ablation("mfffnd", "fusion=concatenation"),
    "mfffnd-without-frequency": _main_ablation("mfffnd", "frequency=none"),
    "mfffnd-without-semantic": _main_ablation("mfffnd", "semantic=false"),
    "mfffnd-without-text": _variant("mfffnd", "text=false"),
    "mfffnd-without-space": _variant("mfffnd", "space=false"),
    "mfffnd-plain": _variant("mfffnd", "fusion=multi-head", "semantic=false"),
    **{f"mfffnd-fusion-{kind}": _variant("mfffnd", f"fusion={kind}") for kind in ("attention", "multi-head")},
    **{f"mfffnd-frequency-{kind}": _variant("mfffnd", f"frequency={kind}") for kind in ("linear", "dct-cnn")},
    "bsean-plus": _plus(),
    **{f"bsean-plus-without-{name}": _plus(f"network.{name}=false") for name in ("bmmn", "sie", "sdc", "dal")},
    "bsean-plus-without-attention-loss": _plus("network.lambda_attention=0"),
    "bsean-plus-without-swaps": _plus("network.lambda_swaps=0"),
    "bsean-plus-without-masks": _plus("network.lambda_masks=0"),
    "bsean-plus-without-pastes": _plus("pastes=0"),
    "linear": replace(_plus(), architecture="linear", datasets=()),
}


def recipe_name(architecture: str, source: Source, kind: str) -> str:
    """The shipped recipe that comes closest to the kind and the platform."""
    base = architecture if kind == "laptop" else f"{architecture}-{kind}"
    return next((name for name in (f"{base}-{source.platform}", base) if name in recipe_names()), architecture)


BSEAN_MODULES = {
    "BSEAN": "bsean",
    **{f"w/o {module}": f"bsean-without-{module.lower()}" for module in ("BMMN", "SIE", "SDC", "DAL")},
}
BSEAN_ABLATIONS = BSEAN_MODULES | {
    f"SIE as {kind}": f"bsean-sie-{kind.lower()}" for kind in ("Self-Only", "Cross-Only", "Self-Cross")
}
MFFFND_ABLATIONS = {
    "MFFFND-Co": "mfffnd",
    **{f"w/o {part}": f"mfffnd-without-{part.lower()}" for part in ("CA", "Text", "Frequency", "Space", "Semantic")},
}
FUSIONS = {
    "Co-attention, -ca": "mfffnd",
    "Multi-head self-attention, -ma": "mfffnd-fusion-multi-head",
    "Attention, -a": "mfffnd-fusion-attention",
    "Concatenation, -c": "mfffnd-without-ca",
}
FREQUENCY_READERS = {
    "DCT-CNNs": "mfffnd",
    "DCT-CNN": "mfffnd-frequency-dct-cnn",
    "Fully connected, -f": "mfffnd-frequency-linear",
    "No frequency branch": "mfffnd-without-frequency",
}
# In the order of the paper's Table 3, whose BERT and VGG19 are one layer on a backbone.
MFFFND_BASELINES = {
    "Text backbone (BERT)": "text-only",
    "Image backbone (for VGG19)": "image-only",
    "MVAE": "mvae",
    "MCAN": "mcan",
    "MFFFND": "mfffnd-plain",
    "MFFFND-Co": "mfffnd",
}


FOLDS = 5
FEW_POSTS = 5000  # Above this, a test split is large enough and folds are dear.
LEAST_PHOTOS = 100  # Below this, folds would show nothing either.


class Planned(NamedTuple):
    dataset: Dataset
    rows: dict[str, Row]


def plan(datasets: Sequence[Dataset], only: Sequence[str], kind: str) -> list[Planned]:
    """Each set with the rows that train on it, and last all the sets together with theirs.

    `only` holds names of rows, patterns of them, and recipe files.
    """
    files = [each for each in only if each.lower().endswith((".yaml", ".yml"))]
    patterns = [each for each in only if each not in files]
    if unknown := [pattern for pattern in patterns if not any(fnmatch(name, pattern) for name in ROWS)]:
        raise PostlensError(
            f"There is no row named '{unknown[0]}'; name a recipe file that ends in .yaml, or one of {', '.join(ROWS)}."
        )

    def runs(name: str, row: Row, source: Source) -> bool:
        if only:
            return row.own or any(fnmatch(name, pattern) for pattern in patterns)
        if kind == "paper":
            return not (row.together or row.laptop_only)
        if row.together and len(datasets) == 1:
            return False
        return row.datasets is None or source in row.datasets

    def rows_for(source: Source, together: bool) -> dict[str, Row]:
        rows = ROWS | _own_rows(files, source, kind)
        chosen = [name for name, row in rows.items() if row.together == together and runs(name, row, source)]
        return _with_bases(chosen, rows)

    alone = [dataset for dataset in datasets if len(datasets) == 1 or _can_be_tested(dataset)]
    trained_on = [*((dataset, False) for dataset in alone), (merged(datasets), True)]
    return [Planned(dataset, rows_for(dataset.source, together)) for dataset, together in trained_on]


def seeded(rows: Mapping[str, Row], seeds: int | None) -> Iterator[tuple[str, int]]:
    """Seed by seed, so that an unfinished reproduction already has every row once."""
    counts = {name: 1 if row.fit or row.together else seeds or row.seeds for name, row in rows.items()}
    for seed in range(max(counts.values(), default=0)):
        yield from ((name, seed) for name, count in counts.items() if seed < count)


def usual_folds(dataset: Dataset) -> int:
    photos = {example.post.photo.sha256 for example in dataset.examples}
    return FOLDS if len(photos) >= LEAST_PHOTOS and len(dataset.examples) < FEW_POSTS else 0


def _with_bases(chosen: Sequence[str], rows: Mapping[str, Row]) -> dict[str, Row]:
    """The chosen rows and those that they are compared with, which get as many seeds."""
    seeds = {name: rows[name].seeds for name in chosen}
    for name in chosen:
        base = rows[name].base
        while base:
            seeds[base], base = max(seeds.get(base, 1), rows[name].seeds), rows[base].base
    return {name: replace(row, seeds=seeds[name]) for name, row in rows.items() if name in seeds}


def _own_rows(files: Sequence[str], source: Source, kind: str) -> dict[str, Row]:
    """A row for each of a user's recipe files, and for the recipe that it extends, if no shipped row has that."""
    rows: dict[str, Row] = {}
    shipped = {recipe_name(name, source, kind): name for name in ("bsean", "mfffnd")}

    def add(reference: str, base: str = "") -> str:
        recipe = load_recipe(reference)
        build_model(recipe.as_published())  # A mistaken setting fails now, and not hours later.
        name = _row_name(reference, recipe.training)
        if name in ROWS or (name in rows and rows[name].file != reference):
            raise PostlensError(f"There is a row named '{name}' already; rename the file '{reference}'.")
        if base or name not in rows:
            rows[name] = Row(recipe.architecture, seeds=MAIN_SEEDS, base=base, file=reference, own=True)
        return name

    for file in (str(Path(each).resolve()) for each in files):
        training, extended = load_recipe(file).training, extended_recipe(Path(file))
        if extended and not training.leaks and load_recipe(extended).training.split == training.split:
            add(file, base=shipped.get(extended) or add(extended))
        else:
            add(file)
    return rows


def _row_name(reference: str, training: Training) -> str:
    """After its file, and after its split if that is not the others'. A leak is named as one."""
    parts = {
        f"{reference}-recipe" if reference in recipe_names() else Path(reference).stem: True,
        "leaky": training.leaks,
        "test-epoch": training.choose_epoch_on_test,
        f"{training.split}-split": training.split != "official",
    }
    return "-".join(part for part, applies in parts.items() if applies)


def _can_be_tested(dataset: Dataset) -> bool:
    splits = {example.split for example in dataset.examples}
    only_masks = bool(dataset.textless) and not splits
    return Split.TEST in splits or (splits <= {None} and not only_masks)
