"""Store the shipped checkpoints' answers to the cases and the quiz. Run it when either changes.

From the root of a clone: .venv/bin/python -m benchmarks.case_answers mediaeval2016
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from postlens.analysis import analyse
from postlens.data import read_dataset
from postlens.detectors.checkpoint import DEFAULT, Checkpoint
from postlens.detectors.detector import Detector
from postlens.explain.explanation import explain
from postlens.files import assets
from postlens.photos.index import with_shipped
from postlens.teaching.cases import ANSWERS, Casebook

if __name__ == "__main__":
    book = Casebook(read_dataset(Path(sys.argv[1])))
    answers: dict[str, dict[str, object]] = defaultdict(dict)
    for name, cases in (
        ("bsean-twitter", book.papers),
        (DEFAULT, book.papers + book.deck + book.examples + book.made_up),
    ):
        detector = Detector(Checkpoint.open(name), indexes=with_shipped())
        for case in cases:
            regions = explain(detector, case.post).regions.double().round(decimals=3).tolist()
            answer = analyse(case.post, detector)
            findings = [finding.to_dict() for finding in answer.findings]
            answers[case.id][name] = {
                "digest": case.digest,
                "findings": findings,
                "prediction": answer.prediction.to_dict(),
                "regions": regions,
            }
    (assets() / "cases" / ANSWERS).write_text(json.dumps(answers) + "\n", encoding="utf-8")
