"""The tables of time, memory and size."""

from collections.abc import Callable

from docs.tools.registry import MEASUREMENTS, Summary, by_source, measured, sentence, table
from postlens.checks.fact_checks import models
from postlens.detectors.checkpoint import Checkpoint, shipped_names
from postlens.evaluation.wording import markdown_table


@table
def training_rate() -> str:
    models = {row["model"]: row for row in measured("training-rate")}

    def idle(workers: str) -> Callable[[Summary], str]:
        return lambda row: f"{row['idle_step'][workers]:,}"

    def stepping(key: str) -> Callable[[Summary], str]:
        return lambda row: f"{row[key]:,} ({row[key] / row['resident']:.0%})"

    rows = {f"Data loading alone, workers={count}": idle(count) for count in models["BSEAN"]["idle_step"]}
    if gpu := models["BSEAN"]["gpu"]:
        rows["The real step, on a batch that is already on the card"] = stepping("resident")
        rows["The real step, with the default workers"] = stepping("with_workers")
        rows["The real step, without workers"] = stepping("without_workers")
    return f"{by_source(models, rows)}\n\nMeasured on {measured('training-rate', 'machine')}, and {gpu or 'no GPU'}."


@table
def photo_grouping() -> str:
    cells = {
        "Time": "{group_seconds:,.0f} s, with {cores_busy:.1f} cores busy",
        "Copies found": "{copies_found:,} of {copies:,}, and {wrongly_joined} false matches",
    }
    return by_size("photo-grouping", cells)


@table
def photo_indexing() -> str:
    cells = {
        "Time to build": "{index_seconds:.0f} s",
        "Size on disk": "{disk_megabytes:.0f} MB",
        "Time to open": "{open_seconds:.2f} s",
        "Memory after 100 lookups": "{megabytes:.0f} MB",
    }
    return by_size("photo-indexing", cells)


def by_size(measurement: str, cells: dict[str, str]) -> str:
    sizes = measured(measurement)
    rows = [[name, *(cell.format(**size) for size in sizes)] for name, cell in cells.items()]
    listed = markdown_table([["", *(f"{size['photos']:,} photos" for size in sizes)], *rows])
    return f"{listed}\n\nMeasured on {measured(measurement, 'machine')}."


@table
def fact_check_scale() -> str:
    [row] = measured("fact-check-scale")
    header = ["Claims", "Building", "On disk", "In memory", "Of which mapped files", "Median lookup", "Slowest lookup"]
    cells = [f"{row['claims']:,}", f"{row['claims_per_second']:.0f} claims a second"]
    cells += [f"{row[key]:,.0f} MB" for key in ("disk_megabytes", "megabytes", "mapped_megabytes")]
    cells += [f"{row[key]:.2f} s" for key in ("median_seconds", "slowest_seconds")]
    return f"{markdown_table([header, cells])}\n\nMeasured on {measured('fact-check-scale', 'machine')}."


@table
def page() -> str:
    parts = {"verdict": "Until the verdict", "heatmap": "Until the heatmap", "words": "Until the words' colours"}
    cells: dict[str, dict[str, str]] = {}
    for row in measured("page"):
        ratio = row["seconds"] / row["baseline_seconds"]
        cells.setdefault(sentence(row["posts"]), {})[row["part"]] = f"{row['seconds']:.2f} s ({ratio:.1f} times)"
    rows = [[posts, *(by_part[part] for part in parts)] for posts, by_part in cells.items()]
    return f"{markdown_table([['Posts', *parts.values()], *rows])}\n\nMeasured on {measured('page', 'machine')}."


@table
def speed() -> str:
    def seconds(row: Summary) -> str:
        return f"{row['seconds']:.3g} s, against {row['baseline_seconds']:.3g} s" if "baseline_seconds" in row else ""

    rows = [[sentence(row["name"]), f"{row['value']:.3g}", seconds(row)] for row in measured("bench")]
    return f"{markdown_table([['Measure', 'Value', 'Times'], *rows])}\n\nMeasured on {measured('bench', 'machine')}."


@table
def memory() -> str:
    readings, [explaining] = measured("steadiness"), measured("explanation-memory")
    rows = [
        *(
            [
                f"The app after {each['requests']:,} posts sent to its API, with {each['uploads']} uploads on disk",
                "steadiness",
                each,
            ]
            for each in readings[::2]
        ),
        *(
            [f"Training on {each['posts']:,} posts with tiny backbones, at its peak", "training-memory", each]
            for each in measured("training-memory")
        ),
        [
            "Integrated gradients on 20,000 characters with `bsean-reddit`, at its peak",
            "explanation-memory",
            explaining,
        ],
    ]
    cells = [[what, f"{each['megabytes']:,.0f} MB", name] for what, name, each in rows]
    return markdown_table([["Situation", "Resident memory", "Benchmark"], *cells])


@table
def downloads() -> str:
    users: dict[tuple[str, int], list[str]] = {}
    for name in shipped_names():
        for backbone in Checkpoint.open(name).config.distinct_backbones:
            users.setdefault((backbone.id, backbone.megabytes), []).append(f"`{name}`")
    users |= {
        (backbone.id, backbone.megabytes): ["[Fact checks](checks.md#fact-checks)"] for backbone in models.BACKBONES
    }
    rows = [[f"`{id}`", f"{megabytes:,} MB", ", ".join(names)] for (id, megabytes), names in users.items()]
    return markdown_table([["Backbone", "Size", "Needed by"], *rows])


@table
def benchmarks() -> str:
    commands = {path.stem: measured(path.stem, "command") for path in sorted(MEASUREMENTS.glob("*.json"))}
    rows = [[name, f"`{command}`"] for name, command in commands.items() if command.startswith("benchmarks.")]
    return markdown_table([["Benchmark", "Command"], *rows])
