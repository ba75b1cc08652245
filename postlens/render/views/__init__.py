"""Results as HTML, the same on the page and in a report."""

from postlens.render.views.answer import comparison, findings, many, next_steps, report, signals, verdict
from postlens.render.views.evidence import (
    check,
    check_line,
    completeness_line,
    evidence,
    evidence_in_steps,
    inside,
    shares,
)
from postlens.render.views.templating import SCRIPT, STYLE, render

__all__ = [
    "SCRIPT",
    "STYLE",
    "check",
    "check_line",
    "comparison",
    "completeness_line",
    "evidence",
    "evidence_in_steps",
    "findings",
    "inside",
    "many",
    "next_steps",
    "render",
    "report",
    "shares",
    "signals",
    "verdict",
]
