"""The contents of one post's report: its explanation, what-if changes and deletion test."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from postlens.detectors.detector import Detector
from postlens.explain.explanation import Explanation
from postlens.explain.faithfulness import Deletion, check_by_deletion
from postlens.explain.what_if import WhatIf, default_changes, what_if


class Report(NamedTuple):
    explanation: Explanation
    what_ifs: Sequence[WhatIf]
    deletions: Mapping[str, Deletion]


def make_report(
    detector: Detector,
    explanation: Explanation,
    what_ifs: Sequence[WhatIf] = (),
    deletions: Mapping[str, Deletion] | None = None,
) -> Report:
    """Assemble a report, computing the what-ifs and the deletion test unless they are given."""
    what_ifs = what_ifs or [what_if(detector, explanation.post, change) for change in default_changes(explanation)]
    return Report(explanation, what_ifs, deletions or check_by_deletion(detector, explanation))
