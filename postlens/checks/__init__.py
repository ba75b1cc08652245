"""The checks, each one module. A check looks for one thing that a reader can confirm, and never says "fake"."""

from postlens.checks.check import Check
from postlens.checks.context import Context
from postlens.checks.finding import Finding, Link, Status, Step

__all__ = ["Check", "Context", "Finding", "Link", "Status", "Step"]
