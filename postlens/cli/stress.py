import json
from typing import Any

from postlens.cli.options import CheckpointName, Datasets, FakeLabel, Json, disk_cache
from postlens.cli.output import echo

PHOTOS = {"own": "their own photo", "swapped": "another post's photo", "other_event": "another event's photo"}


def stress(
    data: Datasets, checkpoint: CheckpointName = None, as_json: Json = False, fake_label: FakeLabel = None
) -> None:
    """Swap photos, shrink them and retype texts, on validation posts, and see how the answers move."""
    from postlens.data import read_dataset
    from postlens.data.dataset import Split
    from postlens.detectors.checkpoint import Checkpoint
    from postlens.detectors.detector import Detector
    from postlens.evaluation.scores import examples_of, split_or_all
    from postlens.evaluation.stress import stress_test

    detector, results = Detector(Checkpoint.open(checkpoint), disk_cache()), {}
    for dataset in [read_dataset(path, fake_label) for path in data]:
        examples = examples_of(dataset, split_or_all(dataset, Split.VALIDATION), detector.checkpoint)
        results[dataset.source.name] = stress_test(detector, examples)
    echo(json.dumps(results) if as_json else "\n".join(describe(name, each) for name, each in results.items()))


def describe(name: str, result: dict[str, Any]) -> str:
    moved = ", ".join(f"{change.replace('_', ' ')} {share:.1%}" for change, share in result["moved"].items())
    lines = [f"{name}, {result['photos']:,} photos. The probability moves by more than .1: {moved}."]
    for photos, means in result["real_posts"].items():
        figures = ", ".join(f"{key.replace('_', ' ')} {value:.3f}" for key, value in means.items())
        lines.append(f"  Real posts with {PHOTOS[photos]}: {figures}.")
    return "\n".join(lines)
