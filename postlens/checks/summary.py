"""The one sentence that leads an answer. With no warning, it says that the claim is unchecked."""

from collections.abc import Sequence

from postlens.checks.finding import Finding, Status

UNCHECKED = "The claim is unchecked: it could be false in ways that none of our checks can see."


def summary_of(findings: Sequence[Finding]) -> str:
    """The `findings` come with the strongest first."""
    for finding in findings:
        if finding.status == Status.WARNING:
            return finding.text
        if finding.leads:
            return f"The claim is unchecked, but {finding.text[0].lower()}{finding.text[1:]}"
    return UNCHECKED
