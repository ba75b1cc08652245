"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from postlens.errors import PostlensError
from postlens.files import cache_folder

if TYPE_CHECKING:
    from postlens.encoders.cache import DiskCache

CheckpointName = Annotated[
    str | None,
    Option(help="A shipped name, a folder, or a Hub repo as user/repo[@revision].", show_default="bsean-plus"),
]


def as_typed(text: str | None) -> str | None:
    """Decode an argument as UTF-8. In an ASCII locale, Python passes non-ASCII bytes as surrogate escapes."""
    return text and text.encode(errors="surrogateescape").decode(errors="replace")


Text = Annotated[str | None, Option(help="The post's text.", callback=as_typed)]
Date = Annotated[str | None, Option(help="When the post appeared, as 2027-01-31.", callback=as_typed)]
Datasets = Annotated[list[Path], Option(help="A data set's folder, or a labelled table. May be repeated.")]
Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change the recipe, as in training.epochs=3.")
]
Indexes = Annotated[
    list[Path] | None, Option("--index", help="A folder from `postlens index` to look photos up in. May be repeated.")
]
Archives = Annotated[
    list[Path] | None,
    Option("--factchecks", help="A folder from `postlens factchecks` to look claims up in. May be repeated."),
]
Feed = Annotated[str | None, Option(help="An address that serves a ClaimReview feed.", show_default="Data Commons")]
Mirror = Annotated[str | None, Option(help="An address that serves the data set's repository, as URL/COMMIT/PATH.")]
Titles = Annotated[bool, Option(help="Whether a figure has its title and caption drawn on it.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
FakeLabel = Annotated[
    str | None, Option(help="In a table labelled 0 and 1, or true and false: the one that means fake.")
]


def disk_cache() -> "DiskCache":
    """The on-disk feature cache, for the commands that work on whole data sets."""
    from postlens.encoders.cache import DiskCache

    return DiskCache(cache_folder())


def check_output(out: Path | None, *inputs: Path | None) -> None:
    """Refuse, before the costly work, a file that cannot be written or that would destroy an input."""
    if out and out.is_dir():
        raise PostlensError(f"--out names the folder '{out}', and needs a file.")
    if out and out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise PostlensError(f"--out would overwrite the input '{out}'; choose another name.")


def check_folder(out: Path | None) -> None:
    """Refuse an output folder if it, or one of its parents, is a file. The folder may already exist."""
    if out and (file := next((path for path in (out, *out.parents) if path.is_file()), None)):
        raise PostlensError(f"--out needs a folder, and '{file}' is a file.")
