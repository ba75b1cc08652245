"""The rows of the papers' tables, each a few changes to a recipe, and the baselines beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bsean import BSEANConfig
from postlens.data import fakeddit, known_tables, mediaeval
from postlens.data.dataset import Source
from postlens.experiments import baseline_rows
from postlens.experiments.baseline_rows import Fit
from postlens.training.recipe import Recipe, load_recipe, recipe_names

MAIN_SEEDS, LADDER_SEEDS = 3, 5
ANY_SET = None
MEDIAEVAL, FAKEDDIT, MFAN = (mediaeval.SOURCE,), (fakeddit.SOURCE,), (known_tables.SOURCES["weibo_mfan"],)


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
    "larger-class": _baseline(baseline_rows.larger_class),
    "tf-idf": _baseline(baseline_rows.tf_idf),
    "text-only": _baseline(baseline_rows.text_probe),
    "image-only": _baseline(baseline_rows.image_probe),
    "concatenation": _baseline(baseline_rows.concatenation_probe),
    # As in the BSEAN paper: the two aligned embeddings side by side.
    "clip-style": _baseline(baseline_rows.concatenation_probe, "linear"),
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
