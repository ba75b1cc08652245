"""The registry of checks: the built-in ones, and those that installed packages add through entry points."""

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
    """Return the built-in and plug-in checks, in descending order of `strength`."""
    plugins = [entry.load()() for entry in entry_points(group="postlens.checks")]
    return tuple(sorted([*BUILT_IN, *plugins], key=lambda check: -check.strength))


def run_checks(contexts: Sequence[Context]) -> list[list[Finding]]:
    """Run every check on each of the `contexts`. A post's findings are sorted by status, then by check strength."""
    by_check = [check.findings(contexts) for check in all_checks()]
    return [
        sorted(findings, key=lambda finding: list(Status).index(finding.status))
        for findings in zip(*by_check, strict=True)
    ]
