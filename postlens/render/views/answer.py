"""A post's answer as HTML: its findings, verdict and signals, and the report that gathers them with the evidence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from postlens.analysis import Analysis
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.prediction import Prediction, Verdict
from postlens.detectors.readouts import Signal
from postlens.evaluation.wording import output_accuracy, track_record
from postlens.explain.report import Report
from postlens.photos.screenshot import framed
from postlens.render.terminal import further_findings
from postlens.render.views.evidence import check, evidence, inside, shares
from postlens.render.views.templating import SCRIPT, STYLE, render

GAUGE_BINS = 40


def findings(analysis: Analysis, case: Any = None) -> Markup:
    """If the post is one of the app's cases, `case` puts its lesson above the findings."""
    return render("findings", analysis=analysis, case=case)


def verdict(
    checkpoint: Checkpoint, prediction: Prediction, offers: Mapping[str, str] = {}, labelled: bool = False
) -> Markup:
    """`offers` maps the name of each other detector to suggest to its button's label.

    For a `labelled` post the model's output comes first, as the reader can judge it. Otherwise its reliability does.
    """
    return render(
        "verdict",
        checkpoint=checkpoint,
        prediction=prediction,
        record=track_record(checkpoint),
        accuracy=prediction.output and output_accuracy(checkpoint),
        offers=offers,
        labelled=labelled,
    )


def next_steps(analysis: Analysis, offers: Mapping[str, str] = {}) -> Markup:
    """What goes below the model: the other findings, and what to check next. `offers` adds buttons, by check name."""
    return render("next_steps", analysis=analysis, picture=framed(analysis.post), offers=offers)


def many(results: Sequence[Mapping[str, Any]]) -> Markup:
    """The results for a table of posts. Rows that failed come first, and then those with a warning."""

    def status(result: Mapping[str, Any]) -> str:
        return "error" if "error" in result else result["findings"][0]["status"]

    ordered = sorted(results, key=lambda result: (status(result) != "error", status(result) != "warning"))
    return render("many", rows=[(row, status(row)) for row in ordered], further_findings=further_findings)


def comparison(checkpoints: Mapping[str, Checkpoint], results: Mapping[str, Prediction | str]) -> Markup:
    """Several detectors' verdicts side by side. A string instead of a prediction says why there is none yet."""
    rows = [(checkpoints[name], result, track_record(checkpoints[name])) for name, result in results.items()]
    answered = {checkpoints[name].nickname: each for name, each in results.items() if isinstance(each, Prediction)}
    headlines = defaultdict(list)
    for nickname, prediction in sorted(answered.items(), key=lambda item: list(Verdict).index(item[1].verdict)):
        headlines[prediction.headline].append(nickname)
    approaches = {each.title: each.model_class.approach for each in checkpoints.values() if each.model_class.approach}
    return render(
        "comparison",
        rows=rows,
        verdicts={prediction.verdict for prediction in answered.values()},
        headlines=headlines,
        approaches=approaches,
    )


def signals(checkpoint: Checkpoint, prediction: Prediction) -> Markup:
    gauges = [
        _gauge(checkpoint.signals[name], value, checkpoint.predictions[name].to_numpy())
        for name, value in prediction.signals.items()
        if isinstance(value, float)
    ]
    return render("signals", gauges=gauges)


def _gauge(signal: Signal, value: float, held_out: np.ndarray) -> dict[str, Any]:
    counts, edges = np.histogram(
        held_out, np.histogram_bin_edges([value, *held_out, *(signal.scale or ())], GAUGE_BINS)
    )
    return {
        "signal": signal,
        "value": value,
        "ends": (edges[0], edges[-1]),
        "position": (value - edges[0]) / (edges[-1] - edges[0]),
        "bars": counts / counts.max(),
        "percentile_rank": np.mean(held_out < value),
        "range": (held_out.min(), held_out.max()),
    }


def report(checkpoint: Checkpoint, analysis: Analysis, contents: Report | None) -> str:
    """One self-contained HTML file. `contents` explains the verdict, and is `None` if the post has no score."""
    sections = [findings(analysis), verdict(checkpoint, analysis.prediction)]
    sections += [*([evidence(contents.explanation)] if contents else []), next_steps(analysis)]
    if contents:
        sections += [
            shares(contents.explanation),
            check(contents.deletions, contents.explanation.shown_scale),
            signals(checkpoint, analysis.prediction),
            inside(checkpoint, contents.explanation),
        ]
    what_ifs = [render("what_if", what_if=what_if) for what_if in (contents.what_ifs if contents else [])]
    return render("report", post=analysis.post, sections=sections, what_ifs=what_ifs, style=STYLE, script=SCRIPT)
