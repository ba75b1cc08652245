"""The checks: ours, and those that installed packages offer."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import entry_points

from postlens.checks.caption import CaptionCheck
from postlens.checks.check import Check, Context, Finding, Status
from postlens.checks.credentials import CredentialsCheck
from postlens.checks.date import DateCheck
from postlens.checks.fact_checks.check import FactCheckCheck
from postlens.checks.fit import FitCheck
from postlens.checks.generated import GeneratedCheck
from postlens.checks.seen_before import SeenBeforeCheck

BUILT_IN = (
    FitCheck(),
    DateCheck(),
    GeneratedCheck(),
    CredentialsCheck(),
    SeenBeforeCheck(),
    FactCheckCheck(),
    CaptionCheck(),
)


@cache
def all_checks() -> tuple[Check, ...]:
    """The strongest first."""
    offered = [entry.load()() for entry in entry_points(group="postlens.checks")]
    return tuple(sorted([*BUILT_IN, *offered], key=lambda check: -check.strength))


def run_checks(contexts: Sequence[Context]) -> list[list[Finding]]:
    """For each of the `contexts`, a finding from every check: warnings first, and within a status the strongest."""
    by_check = [check.findings(contexts) for check in all_checks()]
    return [
        sorted(findings, key=lambda each: list(Status).index(each.status)) for findings in zip(*by_check, strict=True)
    ]
