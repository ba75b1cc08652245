"""The rows of the papers' tables, each a recipe with a few changes or a baseline, and which rows a command runs."""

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

MAIN_SEEDS, LADDER_SEEDS = 3, 5
FOLDS = 5
MAX_POSTS_FOR_FOLDS = 5000  # Above this, the test split is large enough and cross-validation is expensive.
MIN_PHOTOS_FOR_FOLDS = 100  # Below this, even cross-validation would detect nothing.
ANY_SET = None
MEDIAEVAL, FAKEDDIT, MFAN = (mediaeval.SOURCE,), (published.FAKEDDIT,), (published.KNOWN_TABLES["weibo_mfan"],)


class Inputs(NamedTuple):
    """What a baseline that trains no network is fitted on: a recipe's posts and encoders."""

    model: Model  # untrained, for its encoders
    dataset: Dataset
    train: list[Example]  # as many posts of each photo as the recipe allows
    validation: list[Example]
    cache: FeatureCache


Fit = Callable[[Inputs], Baseline]


def larger_class(inputs: Inputs) -> Baseline:
    return baselines.larger_class(inputs.dataset.split(Split.TRAIN))


def tf_idf(inputs: Inputs) -> Baseline:
    return baselines.tf_idf(inputs.train, inputs.validation, inputs.model.text.preprocessing)


def text_probe(inputs: Inputs) -> Baseline:
    return linear_probe(inputs.model.text_encoders, [], inputs.train, inputs.validation, inputs.cache)


def image_probe(inputs: Inputs) -> Baseline:
    return linear_probe([], inputs.model.image_encoders, inputs.train, inputs.validation, inputs.cache)


def concatenation_probe(inputs: Inputs) -> Baseline:
    texts, images = inputs.model.text_encoders, inputs.model.image_encoders
    return linear_probe(texts, images, inputs.train, inputs.validation, inputs.cache, cosines=False)


@dataclass(frozen=True)
class Row:
    architecture: str  # selects the shipped recipe to start from
    changes: tuple[str, ...] = ()
    datasets: tuple[Source, ...] | None = ()  # where the laptop recipe runs it by default; `ANY_SET` is all
    together: bool = False  # whether it trains on all the given sets at once, and is scored on each
    laptop_only: bool = False
    seeds: int = 1  # unless `--seeds` says otherwise
    base: str = ""  # the row that it is compared with, which runs whenever it does
    baseline: bool = False  # whether it is there for the models to beat
    fit: Fit | None = None  # fits a baseline instead of training the network
    encoders_from: tuple[str, ...] = ()  # another recipe, and changes to it, whose encoders it reads
    lacks: tuple[str, ...] = ()  # `--set` keys to ignore, because this model has no such setting
    file: str = ""  # a recipe's name or file, in place of the shipped one that is closest to the data set
    own: bool = False  # whether it comes from a user's recipe file, or from the recipe that one extends

    def recipe(self, source: Source, kind: str, overrides: Sequence[str], seed: int) -> Recipe:
        """The complete recipe for one run of this row."""
        name = self.file or recipe_name(self.architecture, source, "laptop" if self.fit else kind)
        overrides = [override for override in overrides if override.partition("=")[0] not in self.lacks]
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
    """A BSEAN+ row. It skips leave-one-source-out, which sets only the "fake" threshold, not reported here."""
    return Row("bsean-plus", (*changes, "unsure.leave_sources_out=false"), ANY_SET, together=True)


def _paper_backbone(architecture: str) -> str:
    return f"backbones.image={load_recipe(architecture).backbones['image'].model_dump_json()}"


def _on_paper_backbone(architecture: str, *changes: str) -> Row:
    return Row(architecture, (_paper_backbone(architecture), *changes), MEDIAEVAL + MFAN, laptop_only=True)


def _ladder_step(base: str, *changes: str) -> Row:
    """A row of the "ladder", which goes step by step from our recipe to the paper's, on its image backbone."""
    return replace(_on_paper_backbone("bsean", *changes), datasets=MEDIAEVAL, seeds=LADDER_SEEDS, base=base)


PAPER_VALIDATION = ("split=random-validation", "monitor=macro_f1", "monitor_per_post=true")
PAPER_WIDTHS = [
    f"network.{name}={getattr(BSEANConfig, name)}" for name in ("width", "heads", "filters", "feed_forward_width")
]
FIXED_GATES = [tenths / 10 for tenths in range(1, 10)]
NO_REPOSTS = "reposts=false"  # With the repost consistency loss, MCAN collapses to a constant prediction.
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
    # The papers' image backbones, for data sets whose recipes use SigLIP 2 instead.
    "bsean-with-swin": replace(_on_paper_backbone("bsean"), base="bsean"),
    "mfffnd-with-resnet": _on_paper_backbone("mfffnd", "network.standardise_regions=false"),
    "ladder-validation": _ladder_step("bsean-with-swin", *PAPER_VALIDATION),
    "ladder-widths": _ladder_step("ladder-validation", *PAPER_VALIDATION, *PAPER_WIDTHS),
    "ladder-leaky-test-epoch": _ladder_step("ladder-validation", *PAPER_VALIDATION, "choose_epoch_on_test=true"),
    "ladder-leaky-random-split": _ladder_step("ladder-validation", *PAPER_VALIDATION, "split=random"),
    # Named differently, so that 'ladder-*' starts no fine-tuning on a laptop.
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


# Each of the papers' comparisons, from the paper's name for a variant to our row. The full model comes first.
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
# In the order of the paper's Table 3, where BERT and VGG19 are one classifier layer on that backbone.
MFFFND_BASELINES = {
    "Text backbone (BERT)": "text-only",
    "Image backbone (for VGG19)": "image-only",
    "MVAE": "mvae",
    "MCAN": "mcan",
    "MFFFND": "mfffnd-plain",
    "MFFFND-Co": "mfffnd",
}


class Planned(NamedTuple):
    dataset: Dataset
    rows: dict[str, Row]


def plan(datasets: Sequence[Dataset], only: Sequence[str], kind: str) -> list[Planned]:
    """Pair each data set with the rows that train on it, followed by the merged data set with its rows.

    `only` holds row names, glob patterns and recipe files.
    """
    files = [name for name in only if name.lower().endswith((".yaml", ".yml"))]
    patterns = [name for name in only if name not in files]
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
        rows = ROWS | _user_rows(files, source, kind)
        chosen = [name for name, row in rows.items() if row.together == together and runs(name, row, source)]
        return _with_bases(chosen, rows)

    alone = [dataset for dataset in datasets if len(datasets) == 1 or _can_be_tested(dataset)]
    trained_on = [*((dataset, False) for dataset in alone), (merged(datasets), True)]
    return [Planned(dataset, rows_for(dataset.source, together)) for dataset, together in trained_on]


def seeded(rows: Mapping[str, Row], seeds: int | None) -> Iterator[tuple[str, int]]:
    """Yield (row, seed) with seeds outermost, so that an interrupted reproduction has as many rows as possible."""
    counts = {name: 1 if row.fit or row.together else seeds or row.seeds for name, row in rows.items()}
    for seed in range(max(counts.values(), default=0)):
        yield from ((name, seed) for name, count in counts.items() if seed < count)


def usual_folds(dataset: Dataset) -> int:
    photos = {example.post.photo.sha256 for example in dataset.examples}
    return FOLDS if len(photos) >= MIN_PHOTOS_FOR_FOLDS and len(dataset.examples) < MAX_POSTS_FOR_FOLDS else 0


def _with_bases(chosen: Sequence[str], rows: Mapping[str, Row]) -> dict[str, Row]:
    """The chosen rows plus the base rows that they are compared with, which get at least as many seeds."""
    seeds = {name: rows[name].seeds for name in chosen}
    for name in chosen:
        base = rows[name].base
        while base:
            seeds[base], base = max(seeds.get(base, 1), rows[name].seeds), rows[base].base
    return {name: replace(row, seeds=seeds[name]) for name, row in rows.items() if name in seeds}


def _user_rows(files: Sequence[str], source: Source, kind: str) -> dict[str, Row]:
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

    for file in (str(Path(path).resolve()) for path in files):
        training, extended = load_recipe(file).training, extended_recipe(Path(file))
        if extended and not training.leaks and load_recipe(extended).training.split == training.split:
            add(file, base=shipped.get(extended) or add(extended))
        else:
            add(file)
    return rows


def _row_name(reference: str, training: Training) -> str:
    """Name a row after its recipe file, with a suffix for a leak and for a split other than the official one."""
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
