import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from postlens.cli.head_start import head_start
from postlens.cli.options import Archives, CheckpointName, Date, Indexes, Json, Text, check_output
from postlens.cli.output import echo
from postlens.errors import PostlensError, sentence_for
from postlens.post import Post


def predict(
    text: Text = None,
    image: Annotated[Path | None, Option(help="The post's image file.")] = None,
    date: Date = None,
    table: Annotated[Path | None, Option(help="A CSV, TSV, JSON Lines or xlsx file of posts.")] = None,
    checkpoint: CheckpointName = None,
    as_json: Json = False,
    out: Annotated[Path | None, Option(help="Write the results to this CSV or xlsx file.")] = None,
    indexes: Indexes = None,
    archives: Archives = None,
) -> None:
    """Say what is wrong with one post, or with every post of a table, and what a detector makes of it."""
    if (table is None) == (text is None and image is None):
        raise PostlensError("Give either a post, with --text and --image, or a --table.")
    if table and date:
        raise PostlensError("--date is for one post; give the table a date column.")
    if as_json and out:
        raise PostlensError("Give either --json or --out.")
    if out and out.suffix.lower() not in (".csv", ".xlsx"):
        raise PostlensError(f"--out writes a spreadsheet, so '{out.name}' should end in .csv or .xlsx.")
    check_output(out, table, image)

    from postlens.data.table import entries, omissions, stream_posts

    post = Post(text or "", image, date=date)
    posts = stream_posts(table) if table else [post]
    for omission in omissions(table) if table else ():
        echo(omission, err=True)
    head_start()

    from postlens.analysis import analyse, analyse_rows
    from postlens.checks.date_words import post_date
    from postlens.detectors.detector import Detector
    from postlens.evaluation.wording import track_record
    from postlens.plain.spreadsheet import beside_their_rows, write_for_programs
    from postlens.plain.terminal import row_answer, whole_answer

    if date:
        post_date(date)
    detector, failed = Detector.from_pretrained(checkpoint, indexes or (), archives or ()), 0

    def counted(results: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        nonlocal failed
        for result in results:
            failed += "error" in result
            yield result

    results = counted(analyse_rows(detector, posts, progress=bool(table and out)))
    if out:
        given = {"text": text, "image": image and str(image)}
        results = beside_their_rows(results, entries(table)) if table else (each | given for each in results)
        write_for_programs(results, out, signals=detector.warm_up().signals)
    elif table or as_json:
        for result in results:
            echo(json.dumps(result) if as_json else row_answer(result))
    else:
        try:
            echo(f"{whole_answer(analyse(post, detector))}\n")
        except Exception as error:
            raise PostlensError(sentence_for(error, "The analysis of this post")) from error
    if not (as_json or out):
        echo(f"{track_record(detector.checkpoint)} It finds patterns; it does not check facts.")
    if failed:
        echo(f"{failed:,} of the rows got no answer; the results say why.", err=True)
        raise Exit(1)
