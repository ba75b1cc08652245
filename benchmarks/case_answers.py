"""Store what the models measure on the cases and the quiz. Run it when a shipped checkpoint or a case changes.

From the root of a clone: .venv/bin/python -m benchmarks.case_answers mediaeval2016
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from postlens.app.cases.casebook import ANSWERS, Casebook
from postlens.checks import Context
from postlens.checks.fit import measure_fit, threshold_for
from postlens.data import read_dataset
from postlens.detectors.checkpoint import DEFAULT, Checkpoint
from postlens.detectors.detector import Detector
from postlens.explain.explanation import explain
from postlens.files import assets
from postlens.photos.index import matches_of, open_indexes

if __name__ == "__main__":
    book = Casebook(read_dataset(Path(sys.argv[1])))
    answers: dict[str, dict[str, object]] = defaultdict(dict)
    for name, cases in (
        ("bsean-twitter", book.papers),
        (DEFAULT, book.papers + book.deck + book.examples + book.made_up),
    ):
        detector = Detector(Checkpoint.open(name))
        for case in cases:
            context, threshold = Context(case.post, (), (), detector.cache), threshold_for(case.post.text)
            answers[case.id][name] = {
                "digest": case.digest,
                "measurement": detector.measure([case.post])[0]._asdict(),
                "matches": matches_of(case.post, open_indexes()),
                "fit": None if threshold is None else measure_fit(context, threshold),
                "regions": explain(detector, case.post).heatmap.double().round(decimals=3).tolist(),
            }
    (assets() / "cases" / ANSWERS).write_text(json.dumps(answers) + "\n", encoding="utf-8")
