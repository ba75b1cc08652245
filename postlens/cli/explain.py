import json
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Option

from postlens.cli.head_start import head_start
from postlens.cli.options import Archives, CheckpointName, Date, Indexes, Json, Text, as_typed, check_output
from postlens.cli.output import echo
from postlens.explain.methods import DEFAULT_METHOD, check_method, method_named, method_names
from postlens.files import replacing
from postlens.post import Photo, Post

STRONGEST_WORDS = 5


def explain(
    text: Text,
    image: Annotated[Path, Option(help="The post's image file.")],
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
    check_output(out, image, swap_image)
    post, other_photo = Post(text or "", image, date=date), Photo(swap_image) if swap_image else None
    head_start()

    from postlens import views
    from postlens.analysis import analyse
    from postlens.checks.date_words import post_date
    from postlens.detectors.detector import Detector
    from postlens.explain import explanation as explaining
    from postlens.explain.deletion import check_by_deletion
    from postlens.explain.report import make_report
    from postlens.explain.what_if import Change, what_if
    from postlens.plain.terminal import verdict_line, whole_answer

    if date:
        post_date(date)
    detector = Detector.from_pretrained(checkpoint, indexes or (), archives or ())
    asked = [Change(without or ()), Change(text=swap_text), Change(image=other_photo), Change(quality=recompress)]
    what_ifs = [what_if(detector, post, change) for change in asked if str(change)]
    with tqdm(total=100, desc="Explaining", unit="%", leave=False, disable=not method_named(method).slow) as bar:
        explanation = explaining.explain(detector, post, method, lambda done: bar.update(round(100 * done) - bar.n))
    deletions = check_by_deletion(detector, explanation) if check else {}
    analysis = analyse(post, detector)
    if out:
        page = views.report(detector.checkpoint, analysis, make_report(detector, explanation, what_ifs, deletions))
        with replacing(out) as scratch:
            scratch.write_text(page, encoding="utf-8")
        echo(f"Wrote '{out}'.", err=True)

    if as_json:
        extras = {
            "check": {part: vars(each) | {"advantage": each.advantage} for part, each in deletions.items()},
            "what_if": [{"change": each.description, **each.after.prediction.to_dict()} for each in what_ifs],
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
    for each in what_ifs:
        echo(f"The same post {each.description}: {verdict_line(each.after.prediction.to_dict())}")
