import json

from typer import echo

from postlens.cli.options import Checkpoint, Json


def bench(checkpoint: Checkpoint = None, as_json: Json = False) -> None:
    """Measure speed against its targets, as ratios within this one run."""
    from postlens.detectors.detector import Detector
    from postlens.workflows import bench as benchmarks

    rows = list(benchmarks.bench(Detector.from_pretrained(checkpoint)))
    lines = (
        f"{row['name']}: {row['seconds']:.2f} s / {row['baseline_seconds']:.2f} s = {row['value']:.3f}, "
        f"target {row['target']}, {'met' if row['met'] else 'missed'}"
        for row in rows
    )
    echo(json.dumps(rows) if as_json else "\n".join(lines))
