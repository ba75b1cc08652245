"""Results as HTML, the same on the page and in a report."""

from postlens.views.answer import comparison, findings, many, next_steps, signals, verdict
from postlens.views.evidence import check, check_line, completeness_line, evidence, inside, shares
from postlens.views.rendering import SCRIPT, STYLE, render
from postlens.views.report import report

__all__ = [
    "SCRIPT",
    "STYLE",
    "check",
    "check_line",
    "comparison",
    "completeness_line",
    "evidence",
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
