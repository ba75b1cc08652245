"""The rows of both papers' tables, each a few changes to a recipe, and the baselines beside them."""

from fnmatch import fnmatch
from typing import NamedTuple

from postlens.errors import PostlensError
from postlens.evaluation.results import BASELINES


class Row(NamedTuple):
    architecture: str | None  # `None` for a baseline
    changes: tuple[str, ...] = ()
    seeded: bool = True  # whether it is repeated over seeds


def _variant(architecture: str, *changes: str, seeded: bool = True) -> Row:
    return Row(architecture, tuple(f"network.{change}" for change in changes), seeded)


ROWS = {
    "bsean": Row("bsean"),
    "mfffnd": Row("mfffnd"),
    **{name: Row(None, seeded=False) for name in BASELINES},
    "eann-style": _variant("bsean", "bmmn=false", "sie=none", "sdc=false", "lambda_modality=0", seeded=False),
    "bsean-leaky-random-split": Row("bsean", ("split=random",), seeded=False),
    "mfffnd-leaky-random-split": Row("mfffnd", ("split=random",), seeded=False),
    "bsean-without-bmmn": _variant("bsean", "bmmn=false"),
    "bsean-without-sie": _variant("bsean", "sie=none"),
    "bsean-without-sdc": _variant("bsean", "sdc=false"),
    "bsean-without-dal": _variant("bsean", "dal=false"),
    **{f"bsean-sie-{kind}": _variant("bsean", f"sie={kind}") for kind in ("self-only", "cross-only", "self-cross")},
    **{f"bsean-gate-0.{tenths}": _variant("bsean", f"fixed_gate=0.{tenths}", seeded=False) for tenths in range(1, 10)},
    "bsean-text-only": _variant("bsean", "modalities=text"),
    # With no text to read, a swapped photo would only be a wrong label.
    "bsean-image-only": Row("bsean", ("network.modalities=image", "photo_swap=0")),
    "mfffnd-without-text": Row("mfffnd", ("network.text=false", "photo_swap=0")),
    "mfffnd-without-ca": _variant("mfffnd", "fusion=concatenation"),
    "mfffnd-without-frequency": _variant("mfffnd", "frequency=none"),
    "mfffnd-without-semantic": _variant("mfffnd", "semantic=false"),
    "mfffnd-without-space": _variant("mfffnd", "space=false"),
    "mfffnd-plain": _variant("mfffnd", "fusion=multi-head", "semantic=false"),
    **{f"mfffnd-fusion-{kind}": _variant("mfffnd", f"fusion={kind}") for kind in ("attention", "multi-head")},
    **{f"mfffnd-frequency-{kind}": _variant("mfffnd", f"frequency={kind}") for kind in ("linear", "dct-cnn")},
}
# Trained on all the given sets together, and judged in a table of their own.
PLUS_ROWS = {
    "bsean-plus": (),
    "bsean-plus-without-gates": ("network.gates=false",),
    "bsean-plus-without-direct-deviation": ("network.direct_deviation=false",),
    "bsean-plus-without-swapped-pairs": ("network.lambda_pairs=0", "network.lambda_swapped=0"),
    "bsean-plus-without-hard-negatives": ("network.hard_negatives=false",),
    "bsean-plus-without-cues": ("network.text_cue=0", "network.image_cue=0"),
    "bsean-plus-without-event-offsets": ("network.event_offsets=false",),
    "bsean-plus-without-repost-penalty": ("repost_penalty=0",),
    "bsean-plus-without-reposts": ("reposts=false",),
    "bsean-plus-without-reposts-or-shrinking": ("reposts=false", "preprocessing.image_detail=null"),
}
MAIN = ["bsean", "mfffnd", *BASELINES, "eann-style"]
# What a laptop runs unless told otherwise.
LAPTOP = {
    "MediaEval 2016": [*MAIN, "*-leaky-random-split"],
    "Fakeddit": [
        *MAIN,
        "bsean-without-*",
        "*-without-ca",
        "*-without-frequency",
        "*-without-semantic",
        "*-gate-0.[159]",
    ],
}
PLATFORMS = {"MediaEval 2016": "twitter", "Fakeddit": "reddit", "Weibo": "weibo"}


def chosen_rows(patterns: list[str], data: str, recipe: str) -> list[str]:
    patterns = patterns or (["*"] if recipe == "paper" else LAPTOP.get(data, MAIN))
    names = [*ROWS, *PLUS_ROWS]
    if unknown := [pattern for pattern in patterns if not any(fnmatch(name, pattern) for name in names)]:
        raise PostlensError(f"There is no row named '{unknown[0]}'; the rows are {', '.join(names)}.")
    return [name for name in ROWS if any(fnmatch(name, pattern) for pattern in patterns)]


def chosen_plus_rows(patterns: list[str], datasets: int, recipe: str) -> list[str]:
    """Unasked, they run on a laptop with several sets."""
    patterns = patterns or ["*"] * (datasets > 1 and recipe == "laptop")
    return [name for name in PLUS_ROWS if any(fnmatch(name, pattern) for pattern in patterns)]


def recipe_name(architecture: str, data: str, recipe: str) -> str:
    if architecture == "bsean-plus":
        return architecture
    platform = PLATFORMS.get(data)
    if recipe == "paper":
        return f"{architecture}-paper-weibo" if platform == "weibo" else f"{architecture}-paper"
    return f"{architecture}-{platform}" if platform else architecture
