"""One self-contained HTML file about one post."""

from postlens.analysis import Analysis
from postlens.detectors.checkpoint import Checkpoint
from postlens.explain.report import Report
from postlens.render.views.answer import findings, next_steps, signals, verdict
from postlens.render.views.evidence import check, evidence, inside, shares
from postlens.render.views.templating import SCRIPT, STYLE, render


def report(checkpoint: Checkpoint, analysis: Analysis, contents: Report | None) -> str:
    """`contents` holds the explanation of the verdict. It is `None` for a post that lacks its text or its image."""
    sections = [findings(analysis), next_steps(analysis), verdict(checkpoint, analysis.prediction)]
    if contents:
        sections += [
            evidence(contents.explanation),
            shares(contents.explanation),
            check(contents.deletions, contents.explanation.shown_scale),
            signals(checkpoint, analysis.prediction),
            inside(checkpoint, contents.explanation),
        ]
    what_ifs = [render("what_if", what_if=what_if) for what_if in (contents.what_ifs if contents else [])]
    return render("report", post=analysis.post, sections=sections, what_ifs=what_ifs, style=STYLE, script=SCRIPT)
