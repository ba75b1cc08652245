"""Results as HTML, the same on the page and in a report."""

from postlens.views.answer import answer, comparison, signals
from postlens.views.evidence import check, check_line, completeness_line, evidence, inside
from postlens.views.rendering import SCRIPT, STYLE, render
from postlens.views.report import report

__all__ = [
    "SCRIPT",
    "STYLE",
    "answer",
    "check",
    "check_line",
    "comparison",
    "completeness_line",
    "evidence",
    "inside",
    "render",
    "report",
    "signals",
]
