"""The commands that analyse a post: `predict` and `explain`."""

import datetime
import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from tqdm import tqdm
from typer import Exit, Option

from postlens.cli.options import Archives, CheckpointName, Date, FakeLabel, Indexes, Json, Text, as_typed, check_output
from postlens.cli.output import echo
from postlens.errors import PostlensError, user_message
from postlens.explain.methods import DEFAULT_METHOD, check_method, method_named, method_names
from postlens.files import replacing
from postlens.post import Photo, Post

STRONGEST_WORDS = 5


def preload_language_identifier() -> None:
    """Every analysis needs the language identifier, so load it on another core while torch is being imported."""
    from postlens.encoders.languages import identifier

    # Loading mostly runs outside the GIL. If it fails here, the error is raised again on first use.
    pool = ThreadPoolExecutor(1)
    pool.submit(identifier)
    pool.shutdown(wait=False)


def with_date_read(post: Post) -> Post:
    """Refuse an unreadable `--date`, and turn one such as "yesterday" into its day."""
    from postlens.checks.date_words import post_date

    return replace(post, date=post_date(post.date, datetime.date.today()).isoformat()) if post.date else post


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
    for omission in omissions(table) if table else ():
        echo(omission, err=True)
    preload_language_identifier()

    from postlens.analysis import Lookups, analyse, analyse_rows
    from postlens.detectors.detector import Detector
    from postlens.evaluation.wording import track_record
    from postlens.render.spreadsheet import input_cells, other_columns, write_for_programs
    from postlens.render.terminal import row_answer, whole_answer

    post = with_date_read(post)
    posts = stream_posts(table) if table else [post]
    columns = other_columns(entries(table)) if table and out else []
    lookups = Lookups.open(indexes or (), archives or ())
    detector, failed = Detector.from_pretrained(checkpoint), 0

    def counted(results: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        nonlocal failed
        for result in results:
            failed += "error" in result
            yield result

    results = counted(analyse_rows(detector, lookups, posts, progress=bool(table and out)))
    if out:
        given = [{"text": text, "image": image and str(image)}]
        inputs = (input_cells(entry, columns) for entry in entries(table)) if table else given
        rows = (result | cells for result, cells in zip(results, inputs, strict=True))
        write_for_programs(rows, out, detector.warm_up().signals, columns)
    elif table or as_json:
        for result in results:
            echo(json.dumps(result) if as_json else row_answer(result))
    else:
        try:
            echo(f"{whole_answer(analyse(post, detector, lookups))}\n")
        except Exception as error:
            raise PostlensError(user_message(error, "The analysis of this post")) from error
    if not (as_json or out):
        echo(f"{track_record(detector.checkpoint)} It finds patterns; it does not check facts.")
    if failed:
        echo(f"{failed:,} of the rows got no answer; the results say why.", err=True)
        raise Exit(1)


def post_in(data: Path, id: str | None, fake_label: str | None) -> Post:
    from postlens.data import read_dataset

    dataset = read_dataset(data, fake_label)
    [example] = dataset.with_screenshot_cropping([dataset.example(id)])
    echo(f"Post {example.post.id} of {dataset.source.name} has the label {example.label}.", err=True)
    return example.post


def explain(
    text: Text = None,
    image: Annotated[Path | None, Option(help="The post's image file.")] = None,
    data: Annotated[Path | None, Option(help="A data set or a labelled table to take the post from.")] = None,
    id: Annotated[str | None, Option(help="The post's id in --data.", show_default="its first test post")] = None,
    fake_label: FakeLabel = None,
    date: Date = None,
    checkpoint: CheckpointName = None,
    as_json: Json = False,
    out: Annotated[Path | None, Option(help="Write a self-contained HTML report to this file.")] = None,
    method: Annotated[str, Option(metavar="|".join(method_names()), callback=check_method)] = DEFAULT_METHOD,
    check: Annotated[bool, Option("--check", help="Test the explanation by deletion. A report always does.")] = False,
    without: Annotated[list[str] | None, Option(help="What if this word were gone? May be repeated.")] = None,
    swap_text: Annotated[str | None, Option(help="What if the text were this one?", callback=as_typed)] = None,
    swap_image: Annotated[Path | None, Option(help="What if the image were this one?")] = None,
    recompress: Annotated[
        int | None, Option(min=1, max=100, help="What if it were saved at this JPEG quality?")
    ] = None,
    indexes: Indexes = None,
    archives: Archives = None,
) -> None:
    """Show the words and regions behind a verdict."""
    if data and (text or image or date):
        raise PostlensError("--data brings the post's own text, image and date; choose the post with --id.")
    if not data and (text is None or image is None or id):
        raise PostlensError("Give either a post, with --text and --image, or one of a data set, with --data and --id.")
    check_output(out, data)
    check_output(out, image, swap_image)
    post, other_photo = Post(text or "", image, date=date), Photo(swap_image) if swap_image else None
    preload_language_identifier()
    if data:
        post = post_in(data, id, fake_label)

    from postlens.analysis import Lookups, analyse
    from postlens.detectors.detector import Detector
    from postlens.explain import explanation as explaining
    from postlens.explain.faithfulness import check_by_deletion
    from postlens.explain.report import make_report
    from postlens.explain.what_if import Change, what_if
    from postlens.render import views
    from postlens.render.terminal import verdict_line, whole_answer

    post = with_date_read(post)
    lookups, detector = Lookups.open(indexes or (), archives or ()), Detector.from_pretrained(checkpoint)
    changes = [Change(without or ()), Change(text=swap_text), Change(image=other_photo), Change(quality=recompress)]
    what_ifs = [what_if(detector, post, change) for change in changes if str(change)]
    with tqdm(total=100, desc="Explaining", unit="%", leave=False, disable=not method_named(method).slow) as bar:
        explanation = explaining.explain(detector, post, method, lambda done: bar.update(round(100 * done) - bar.n))
    deletions = check_by_deletion(detector, explanation) if check else {}
    analysis = analyse(post, detector, lookups)
    if out:
        page = views.report(detector.checkpoint, analysis, make_report(detector, explanation, what_ifs, deletions))
        with replacing(out) as scratch:
            scratch.write_text(page, encoding="utf-8")
        echo(f"Wrote '{out}'.", err=True)

    if as_json:
        extras = {
            "check": {part: vars(test) | {"advantage": test.advantage} for part, test in deletions.items()},
            "what_if": [
                {"change": edit.description, **edit.after.prediction.to_dict(), "seen_before": []} for edit in what_ifs
            ],
        }
        echo(
            json.dumps(
                explanation.to_dict() | analysis.to_dict() | {name: value for name, value in extras.items() if value}
            )
        )
        return
    strongest = sorted(explanation.words, key=lambda word: -abs(word.score))[:STRONGEST_WORDS]
    echo(f"{whole_answer(analysis)}\n")
    scale, stage = explanation.shown_scale, "uncalibrated " if analysis.prediction.output else ""
    echo(f"Scores are in {stage}log-odds; a positive one points to fake.")
    echo(f"Words: {', '.join(f'{word.text} {scale * word.score:+.2f}' for word in strongest if word.read)}")
    echo(f"Shares: {', '.join(f'{name} {scale * share:+.2f}' for name, share in explanation.shares.items())}")
    if explanation.completeness:
        echo(views.completeness_line(explanation.completeness, scale))
    if deletions:
        echo(views.check_line(deletions, scale))
    for edit in what_ifs:
        echo(f"The same post {edit.description}: {verdict_line(edit.after.prediction.to_dict())}")
