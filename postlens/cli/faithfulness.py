import json
from pathlib import Path
from typing import Annotated

from typer import Option

from postlens.cli.options import CheckpointName, FakeLabel, Json
from postlens.cli.output import echo


def faithfulness(
    data: Annotated[Path, Option(help="A data set's folder, or a labelled table.")],
    checkpoint: CheckpointName = None,
    posts: Annotated[int, Option(min=2, help="How many validation posts, each with a different photo.")] = 50,
    as_json: Json = False,
    fake_label: FakeLabel = None,
) -> None:
    """Measure whether the default explanations are true to a detector."""
    from postlens.data import read_dataset
    from postlens.data.dataset import Split
    from postlens.detectors.checkpoint import Checkpoint
    from postlens.detectors.detector import Detector
    from postlens.evaluation.scores import examples_of
    from postlens.explain.deletion import PARTS
    from postlens.explain.faithfulness import measure_faithfulness

    detector = Detector(Checkpoint.open(checkpoint))
    examples = examples_of(read_dataset(data, fake_label), Split.VALIDATION, detector.checkpoint)
    result = measure_faithfulness(detector, examples, posts)
    if as_json:
        echo(json.dumps(result))
        return
    echo(f"{result['checkpoint']}, on {result['posts']} validation posts with different photos:")
    for part, doing in PARTS.items():
        if not (figures := result[part])["posts"]:
            continue
        low, high = figures["interval"]
        echo(
            f"{doing.capitalize()}: the top-ranked move the log-odds {figures['advantage']:.3f} further than random "
            f"ones (95% interval {low:.3f} to {high:.3f}; on {figures['posts_better']} of {figures['posts']} posts). "
            f"Rank correlation with the scores of random weights: {figures['correlation_with_random_weights']:.2f}."
        )
