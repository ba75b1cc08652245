import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option, echo

from postlens.cli.options import CheckpointName, Indexes, Json, Text, check_output
from postlens.errors import PostlensError
from postlens.post import Post


def predict(
    text: Text = None,
    image: Annotated[Path | None, Option(help="The post's image file.")] = None,
    table: Annotated[Path | None, Option(help="A CSV, TSV, JSON Lines or xlsx file of posts.")] = None,
    checkpoint: CheckpointName = None,
    as_json: Json = False,
    out: Annotated[Path | None, Option(help="Write the results to this CSV file.")] = None,
    indexes: Indexes = None,
) -> None:
    """Give a verdict on one post, or on every post of a table."""
    if (table is None) == (text is None and image is None):
        raise PostlensError("Give either a post, with --text and --image, or a --table.")
    if as_json and out:
        raise PostlensError("Give either --json or --out.")
    if out and out.suffix.lower() != ".csv":
        raise PostlensError(f"--out writes a CSV file, so '{out.name}' should end in .csv.")
    check_output(out, table, image)

    from postlens.data.table import stream_posts

    posts = stream_posts(table) if table else [Post(text or "", image)]

    from postlens.analysis import predict_stream
    from postlens.detectors.detector import Detector
    from postlens.evaluation.wording import track_record
    from postlens.views.spreadsheet import write_csv

    detector, failed = Detector.from_pretrained(checkpoint, indexes or ()), 0

    def counted(results: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        nonlocal failed
        for result in results:
            failed += "error" in result
            yield result

    results = counted(predict_stream(detector, posts, progress=bool(table and out)))
    if out:
        write_csv(results, out, signals=detector.warm_up().signals)
    else:
        for result in results:
            echo(json.dumps(result) if as_json else describe(result))
    if not (as_json or out):
        echo(f"{track_record(detector.checkpoint)} It finds patterns; it does not check facts.")
    if failed:
        echo(f"{failed:,} of the rows could not be read; the results say why.", err=True)
        raise Exit(1)


def describe(result: dict[str, Any]) -> str:
    from postlens.photos.index import match_lines

    start = f"{result['id']}: " if result["id"] else ""
    if "error" in result:
        return f"{start}Not read. {result['error']}"
    chance = [] if result["p_fake"] is None else [f"Probability of fake: {result['p_fake']:.0%}."]
    lines = [*chance, *result["reasons"], *result["notes"], *match_lines(result["seen_before"])]
    return " ".join([f"{start}{result['verdict'].words}.", *lines])
