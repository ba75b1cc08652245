import json
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from postlens.cli.options import Checkpoint, FakeLabel, Json


def faithfulness(
    data: Annotated[Path, Option(help="A data set's folder, or a labelled table.")],
    checkpoint: Checkpoint = None,
    posts: Annotated[int, Option(min=2, help="How many validation posts, each with a different photo.")] = 50,
    as_json: Json = False,
    fake_label: FakeLabel = None,
) -> None:
    """Measure whether the default explanations are true to a detector."""
    from postlens.workflows.faithfulness import measure_faithfulness

    result = measure_faithfulness(checkpoint, data, posts, fake_label)
    if as_json:
        echo(json.dumps(result))
        return
    echo(f"{result['checkpoint']}, on {result['posts']} validation posts with different photos:")
    for part in "words", "regions":
        figures, (low, high) = result[part], result[part]["interval"]
        echo(
            f"{part.title()}: deleting the top-ranked moves the log-odds {figures['advantage']:.3f} further than "
            f"deleting at random (95% interval {low:.3f} to {high:.3f}; further on {figures['posts_better']} posts). "
            f"Rank correlation with the scores of random weights: {figures['correlation_with_random_weights']:.2f}."
        )
