import json
from typing import Any

from typer import echo

from postlens.cli.options import Checkpoint, Datasets, FakeLabel, Json

PHOTOS = {"own": "their own photo", "swapped": "another post's photo", "other_event": "another event's photo"}


def stress(data: Datasets, checkpoint: Checkpoint = None, as_json: Json = False, fake_label: FakeLabel = None) -> None:
    """Swap photos, shrink them and retype texts, on validation posts, and see how the answers move."""
    from postlens.workflows.evaluation import stress_test

    results = stress_test(checkpoint, data, fake_label)
    echo(json.dumps(results) if as_json else "\n".join(describe(name, each) for name, each in results.items()))


def describe(name: str, result: dict[str, Any]) -> str:
    moved = ", ".join(f"{change.replace('_', ' ')} {share:.1%}" for change, share in result["moved"].items())
    lines = [f"{name}, {result['photos']:,} photos. The probability moves by more than .1: {moved}."]
    for photos, means in result["real_posts"].items():
        figures = ", ".join(f"{key.replace('_', ' ')} {value:.3f}" for key, value in means.items())
        lines.append(f"  Real posts with {PHOTOS[photos]}: {figures}.")
    return "\n".join(lines)
