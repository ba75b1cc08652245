"""The commands that fetch or prepare data: `data`, `index` and `factchecks`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Exit, Option, Typer

from postlens.cli.options import FakeLabel, Feed, Json, Mirror, check_folder
from postlens.cli.output import echo

FOLDERS = {"mediaeval": "mediaeval2016", "weibo-mfan": "weibo_mfan", "casia": "casia"}

data_commands = Typer(help="Fetch a data set, or look for its leaks and shortcuts.", no_args_is_help=True)


@data_commands.command("fetch")
def fetch_data(
    name: Annotated[Literal["mediaeval", "weibo-mfan", "casia"], Argument(help="The data set.")],
    out: Annotated[
        Path | None, Option(help="The folder to fill.", show_default="mediaeval2016, weibo_mfan or casia")
    ] = None,
    mirror: Mirror = None,
) -> None:
    """Download a data set from its public copy, in the form that we trained on. Run it again to resume."""
    from postlens.data import fetch
    from postlens.data.rebuild import rebuild

    check_folder(out := out or Path(FOLDERS[name]))
    if name == "mediaeval":
        found = fetch.fetch_mediaeval(out, fetch.read_manifest(), mirror or fetch.UPSTREAM)
    else:
        found = rebuild(FOLDERS[name], out, fetch.manifest_rows(FOLDERS[name]), mirror)
    for kind in "missing", "differ", "extra":
        for path in getattr(found, kind):
            echo(f"{kind}: {path}")
    same = found.expected - len(found.missing) - len(found.differ) - len(found.reencoded)
    echo(f"{same:,} of the {found.expected:,} files of {name} in '{out}' match the copy used for our results.")
    if found.reencoded:
        echo(
            f"Another {len(found.reencoded):,} were saved again with our settings, and differ from ours in their bytes."
        )
    raise Exit(bool(found.missing))


@data_commands.command()
def audit(
    path: Annotated[Path, Argument(help="A data set's folder, or a table.")],
    as_json: Json = False,
    fake_label: FakeLabel = None,
) -> None:
    """Count what would let a detector score well without detecting anything."""
    from postlens.data import audit as auditing
    from postlens.data import read_dataset

    dataset = read_dataset(path, fake_label, need_labels=False)
    result = auditing.audit(dataset)
    echo(json.dumps(result) if as_json else "\n".join([dataset.report(), *describe(result)]))


def describe(result: dict[str, Any]) -> Iterator[str]:
    for split, counts in result["class_balance"].items():
        yield f"  {split}: {counts.get('fake', 0):,} fake, {counts.get('real', 0):,} real"
    per_photo = result["posts_per_photo"]
    yield (
        f"{result['image_files']:,} image files show {result['photos']:,} photos. "
        f"Posts per photo: median {per_photo['median']:g}, largest {per_photo['largest']:,}."
    )
    for key in [key for key in result if key.startswith(("photos_", "texts_"))]:
        yield f"  {key.replace('_', ' ')}: {len(result[key]):,} ({sum(map(len, result[key])):,} posts)"
    if not result["shortcuts"]:
        return
    lookup = result["shortcuts"]["photo_lookup"]
    yield (
        f"Looking up the photo alone scores {percent(lookup['random_split'])} on a random split (majority class "
        f"{percent(lookup['larger_class'])}), and {percent(lookup['official_split'])} on the official one."
    )
    for key, part in ("file_format", "file"), ("text", "text"):
        shortcut = result["shortcuts"][key]
        yield (
            f"A depth-2 decision tree on the {part} scores {percent(shortcut['accuracy'])} on unseen photos "
            f"(majority class {percent(shortcut['larger_class'])})."
        )
        for finding in shortcut["findings"]:
            yield (
                f"  Where the {part} {finding['trait']} ({finding['posts']:,} posts), "
                f"{percent(finding['share_fake'])} are fake, against {percent(shortcut['share_fake'])} of all."
            )


def percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def index(
    path: Annotated[Path, Argument(help="A folder of images, a table with an image column, or MediaEval's folder.")],
    out: Annotated[Path, Option(help="The index folder to make.")],
    fake_label: FakeLabel = None,
) -> None:
    """Index an archive of photos, so that --index finds their copies."""
    from postlens.data.indexing import build_index

    built, left_out = build_index(path, out, fake_label)
    echo(f"Indexed {built}, in '{out}'." + (f" Left out {len(left_out):,}, named above." if left_out else ""))


fact_check_commands = typer.Typer(
    help="Get or build an archive of fact checks to look claims up in.", no_args_is_help=True
)


@fact_check_commands.command("fetch")
def fetch_fact_checks(
    out: Annotated[
        Path | None, Option(help="The archive's folder.", show_default="in the cache, where every command finds it")
    ] = None,
    feed: Feed = None,
) -> None:
    """Download the public ClaimReview feed. A rerun adds what is new, and removes what was withdrawn."""
    from postlens.checks.fact_checks.archive import fetched_archive
    from postlens.checks.fact_checks.sources import fetch_feed

    folder = out or fetched_archive().folder
    _report(folder, fetch_feed(folder, feed))


@fact_check_commands.command()
def build(
    sources: Annotated[list[Path], Argument(help="Tables with a claim column, or ClaimReview JSON files.")],
    out: Annotated[Path, Option(help="The archive's folder, to make or to add to.")],
) -> None:
    """Build an archive for --factchecks from your own files. A file that is given again replaces its old rows."""
    from postlens.checks.fact_checks.sources import read_fact_checks

    checks = {source: read_fact_checks(source) for source in sources}

    from postlens.checks.fact_checks import models
    from postlens.checks.fact_checks.archive import Archive, source_named

    archive = Archive.create(out)
    for backbone in models.BACKBONES:
        backbone.folder()
    _report(out, sum(archive.add(rows, source=source_named(source)) for source, rows in checks.items()))


def _report(folder: Path, new: int) -> None:
    from postlens.checks.fact_checks.archive import Archive

    echo(f"Fact checks in '{folder}': {len(Archive(folder)):,}, of which {new:,} new.")
