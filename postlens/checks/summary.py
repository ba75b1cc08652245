"""The one sentence that leads an answer. With no warning, it says that the claim is unchecked."""

from collections.abc import Sequence

from postlens.checks.finding import Finding, Status

UNCHECKED = "The claim is unchecked: it could be false in ways we cannot see."


def lead_of(findings: Sequence[Finding]) -> Finding | None:
    """The `findings` come with the strongest first."""
    return next((each for each in findings if each.status == Status.WARNING or each.leads), None)


def summary_of(findings: Sequence[Finding]) -> str:
    if not (lead := lead_of(findings)):
        return UNCHECKED
    if lead.status == Status.WARNING:
        return lead.text
    return f"The claim is unchecked, but {lead.text[0].lower()}{lead.text[1:]}"
