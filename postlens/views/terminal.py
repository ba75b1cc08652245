"""Answers as lines of text."""

from collections.abc import Iterator, Mapping
from typing import Any

from postlens.analysis import Analysis
from postlens.checks import Status
from postlens.views.rendering import percent

NO_CHECK = "That is no check of the claim."


def whole_answer(analysis: Analysis) -> str:
    findings = [f"  {each.status.words}, {each.title}: {each.text}" for each in analysis.findings]
    steps = [
        line
        for step in analysis.next_steps
        for line in [f"  {step.text}", *(f"    {link.title}: {link.url}" for link in step.links)]
    ]
    return "\n".join(
        [analysis.summary, *findings, "", verdict_line(analysis.prediction.to_dict()), "", "What to check next", *steps]
    )


def row_answer(result: Mapping[str, Any]) -> str:
    """One row of a table, on one line."""
    if "error" in result:
        return f"{result['id']}: Not read. {result['error']}"
    return " ".join([f"{result['id']}: {result['summary']}", *further_findings(result), verdict_line(result)])


def further_findings(result: Mapping[str, Any]) -> Iterator[str]:
    """The warnings and notes that the summary does not already give."""
    for finding in result["findings"]:
        if finding["status"] in (Status.WARNING, Status.NOTE) and finding["text"][1:] not in result["summary"]:
            yield f"{Status(finding['status']).words}: {finding['text']}"


def verdict_line(result: Mapping[str, Any]) -> str:
    score = [] if result["p_fake"] is None else [f"Its score for fake is {percent(result['p_fake'])}.", NO_CHECK]
    start = f"The detector {result['checkpoint']} says: {result['verdict'].words}."
    return " ".join([start, *score, *result["reasons"], *result["notes"]])
