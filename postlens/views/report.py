"""One self-contained HTML file about one post."""

from postlens.detectors.detector import Detector
from postlens.explain.report import Report
from postlens.views.answer import answer, signals
from postlens.views.evidence import check, evidence, inside
from postlens.views.rendering import SCRIPT, STYLE, render


def report(detector: Detector, contents: Report) -> str:
    explanation = contents.explanation
    return render(
        "report",
        answer=answer(detector, explanation.prediction),
        evidence=evidence(explanation),
        check=check(contents.deletions),
        signals=signals(detector.checkpoint, explanation.prediction),
        inside=inside(detector.checkpoint, explanation),
        what_ifs=[render("what_if", what_if=each) for each in contents.what_ifs],
        style=STYLE,
        script=SCRIPT,
    )
