"""One self-contained HTML file about one post."""

from collections.abc import Mapping, Sequence

from postlens import views
from postlens.detectors.detector import Detector
from postlens.explain.deletion import Deletion, check_by_deletion
from postlens.explain.explanation import Explanation
from postlens.workflows.what_if import WhatIf, usual_changes, what_if


def report(
    detector: Detector,
    explanation: Explanation,
    what_ifs: Sequence[WhatIf] = (),
    deletions: Mapping[str, Deletion] | None = None,
) -> str:
    """What-ifs and the check by deletion are computed here, unless they are given."""
    what_ifs = what_ifs or [what_if(detector, explanation.post, change) for change in usual_changes(explanation)]
    return views.render(
        "report",
        answer=views.answer(detector, explanation.prediction),
        evidence=views.evidence(explanation),
        check=views.check(deletions or check_by_deletion(detector, explanation)),
        signals=views.signals(detector.checkpoint, explanation.prediction),
        inside=views.inside(detector, explanation),
        what_ifs=[views.render("what_if", what_if=each) for each in what_ifs],
        style=views.STYLE,
        script=views.SCRIPT,
    )
