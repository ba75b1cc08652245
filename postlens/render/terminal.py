"""Analysis results as plain text for the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from scipy.special import expit

from postlens.analysis import Analysis
from postlens.checks import Status
from postlens.checks.check import FAILED
from postlens.detectors.prediction import headline_of, output_of, percent, remarks_of

NO_CHECK = "That is no check of the claim."
NOT_THE_SAME = "A similar claim is not the same claim: this post may say something else, or even debunk it."


def whole_answer(analysis: Analysis) -> str:
    findings = [
        line
        for finding in analysis.findings
        for line in [
            f"  {finding.status.words}, {finding.title}: {finding.text}",
            *(f"    {line}" for line in sources(finding.to_dict())),
        ]
    ]
    steps = [
        line
        for step in analysis.next_steps
        for line in [f"  {step.text}", *(f"    {link.title}: {link.url}" for link in step.links)]
    ]
    return "\n".join(
        [analysis.summary, *findings, "", verdict_line(analysis.prediction.to_dict()), "", "What to check next", *steps]
    )


def row_answer(result: Mapping[str, Any]) -> str:
    """The result for one row of an input table, as a single line."""
    if "error" in result:
        line = f"{result['id']}: No answer. {result['error']}"
    else:
        line = " ".join([f"{result['id']}: {result['summary']}", *further_findings(result), verdict_line(result)])
    return " ".join(line.split())


def further_findings(result: Mapping[str, Any]) -> Iterator[str]:
    """The warnings and notes that the summary does not give, why a check could not run, and every finding's sources."""
    for finding in result["findings"]:
        if finding["status"] in (Status.WARNING, Status.NOTE) and finding["text"][1:] not in result["summary"]:
            yield f"{Status(finding['status']).words}: {finding['text']}"
        elif finding["text"] == FAILED:
            yield f"The check “{finding['title']}” failed on this post."
        elif finding["status"] == Status.UNCHECKED and "brief" in finding:
            yield finding["brief"]
        yield from sources(finding)


def sources(finding: Mapping[str, Any]) -> Iterator[str]:
    """One line for each of a finding's citations and picture captions."""
    for cited in finding.get("citations", ()):
        source = _cited(cited["publisher"], cited["date"], cited["url"])
        if cited["rating"] is None:
            yield f"{cited['label']}: {cited['text']}{source}"
        else:
            rating = f", rated “{cited['rating']}”" if cited["rating"] else ""
            yield f"The checked claim: “{cited['text']}”{rating}{source}"
    if finding.get("matches"):
        yield NOT_THE_SAME
    yield from (f"For a single post, the page shows a picture: {caption}" for caption in finding.get("pictures", ()))


def _cited(*parts: str) -> str:
    return f" ({', '.join(filter(None, parts))})" if any(parts) else ""


def verdict_line(result: Mapping[str, Any]) -> str:
    start, remarks = f"The detector {result['checkpoint']} says: {headline_of(result)}.", remarks_of(result)
    if result["p_fake"] is None:
        return " ".join([start, *remarks])
    score = f"Its probability of fake is {percent(result['p_fake'])}"
    if output := output_of(result):
        score += f" after calibration and {percent(expit(result['logit']))} before (uncalibrated output: {output})"
    return " ".join([start, *remarks, f"{score}.", NO_CHECK])
