"""The checks, one per module. Each looks for one thing that a reader can confirm, and never says "fake"."""

from postlens.checks.check import Check, Citation, Context, Finding, Link, Picture, Status, Step

__all__ = ["Check", "Citation", "Context", "Finding", "Link", "Picture", "Status", "Step"]
