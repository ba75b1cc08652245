"""Export the tables and figures of a reproduction, or of one checkpoint, as files for a thesis."""

import hashlib
import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from postlens.data.dataset import Dataset
from postlens.detectors.checkpoint import Checkpoint
from postlens.errors import PostlensError
from postlens.evaluation.scores import Scores
from postlens.experiments.results import Study, read_results, studies
from postlens.files import replacing
from postlens.render.papers import exhibits
from postlens.render.papers.exhibits import Exhibit
from postlens.render.papers.tables import joint_tables
from postlens.render.plots.chart import ACCENTS, Chart, Series
from postlens.render.plots.evaluation import MATRIX, RELIABILITY, confusion_figure
from postlens.render.plots.printing import FORMATS, Gallery, file_bytes, gallery_figure, printable, without_titles
from postlens.render.table import WRITERS, Table
from postlens.render.views.evaluation import about, charts_of, metrics_table, reliability_at, tables_of

log = logging.getLogger(__name__)
MAX_NAME_BYTES, MAX_RECIPE_BYTES = 72, 20  # in bytes; a longer name is truncated and ends in a hash
MONITORS = {"auc": "AUC", "accuracy": "Accuracy", "macro_f1": "Macro-F1"}

NamedExhibits = Iterable[tuple[str, Exhibit | None]]
"""Pairs of file stem and exhibit. `None` marks an exhibit that can no longer be made, so its files are stale."""


def results_exhibits(folder: Path, datasets: Sequence[Dataset] = ()) -> NamedExhibits:
    """Every table and figure that can be made from a results folder."""
    results = read_results(folder)
    yield from reproduction_exhibits(studies(folder, results), datasets)
    current = {"runs": [run for run in results["runs"] if not run["outdated"]]}
    yield from ((file_name(table.title), table) for table in joint_tables(current))


def reproduction_exhibits(studies: Sequence[Study], datasets: Sequence[Dataset] = ()) -> NamedExhibits:
    """Skips outdated runs. File names end in the data set, and then in the recipe unless that is `laptop`."""
    outdated_first = sorted(studies, key=lambda study: not study.outdated)
    latest = {(study.data, study.recipe): study.current for study in outdated_first}
    data_labels, recipe_labels = (
        unique_labels(data for data, _ in latest),
        unique_labels(recipe for _, recipe in latest),
    )
    for recipe, label in recipe_labels.items():
        recipe_studies = [study for study in latest.values() if study.recipe == recipe]
        ending = file_name(label.removeprefix("laptop"), longest=MAX_RECIPE_BYTES)
        for name, make in exhibits.ACROSS_SETS.items():
            yield file_name(name, ending), make(recipe_studies)
        for study in recipe_studies:
            # If the data set is not loaded, skip its galleries, so that those exported earlier are not deleted.
            has_posts = bool(exhibits.posts_of(study, datasets))
            galleries = [
                name for name in exhibits.GALLERIES if has_posts or not exhibits.PER_SET[f"{name}-posts"](study)
            ]
            for name in *exhibits.PER_SET, *galleries:
                yield file_name(name, data_labels[study.data], ending), exhibits.exhibit(name, study, datasets)


def checkpoint_exhibits(scores: Scores) -> NamedExhibits:
    """A checkpoint's metrics table and figures, separately for each data set that it was scored on."""
    data_labels = unique_labels(part.data for part in scores.by_source())
    for part in scores.by_source():
        chosen, prefix = (
            {part.checkpoint.name: part},
            (Path(part.checkpoint.name).name, data_labels[part.data], part.split),
        )
        yield file_name(*prefix, "figures"), metrics_table(part)
        for title, figure in checkpoint_figures(chosen, threshold=0.5).items():
            yield file_name(*prefix, _in_file_name(title)), figure
    for chart in training_charts(scores.checkpoint):
        (figure := printable(chart)).axes[0].locator_params(axis="x", integer=True, min_n_ticks=1)  # whole epochs
        yield file_name(Path(scores.checkpoint.name).name, chart.title), figure


def training_charts(checkpoint: Checkpoint) -> Iterator[Chart]:
    """The training curves: the loss, and the metric that chose the epoch. There are none without the run's log."""
    log, learned = checkpoint.training_log(), checkpoint.config.learned
    monitor = learned.settings.get("monitor", "auc")
    split = "Test" if learned.settings.get("choose_epoch_on_test") else "Validation"
    unit = "post" if learned.settings.get("monitor_per_post") else "photo"
    curves = {
        "train/loss": ("Training loss", "Mean loss of the epoch's batches"),
        f"validation/{monitor}": (f"{split} curve", f"{MONITORS[monitor]} (one vote per {unit})"),
    }
    reading = "If the loss keeps falling while the validation curve does not rise, the model is overfitting."
    for tag, (title, y_label) in curves.items():
        if learned.epoch in (values := log.get(tag, {})):
            series = [
                Series("Each epoch", list(values), list(values.values()), ACCENTS[0], marker="circle"),
                Series(
                    "The saved epoch",
                    [learned.epoch],
                    [values[learned.epoch]],
                    ACCENTS[1],
                    line="none",
                    marker="square",
                ),
            ]
            yield Chart(
                title, reading, "Epoch", y_label, series, about=f"{checkpoint.name}, trained on {learned.data}."
            )


def checkpoint_figures(
    chosen: Mapping[str, Scores], threshold: float, temperature: float | None = None
) -> dict[str, Chart | Figure]:
    """The figures that can be drawn from these checkpoints' scores, keyed by title."""
    charts = charts_of(chosen, about(chosen))
    charts[RELIABILITY] = reliability_at(chosen, temperature)._replace(about=charts[RELIABILITY].about)
    return {MATRIX: confusion_figure(tables_of(chosen), threshold, about(chosen)), **charts}


def figure_file_name(chosen: Mapping[str, Scores], title: str) -> str:
    first = next(iter(chosen.values()))
    return file_name(*(Path(name).name for name in chosen), first.data, first.split, _in_file_name(title))


def _in_file_name(title: str) -> str:
    return "reliability" if title == RELIABILITY else title


def figure_file(item: Chart | Gallery | Figure, format: str, titles: bool = True) -> bytes:
    return file_bytes(_figure_of(item, titles), format)


def files_of(item: Exhibit, titles: bool = True) -> Iterator[tuple[str, bytes]]:
    """Yields (suffix, content) for each file format that the exhibit can be written in."""
    if isinstance(item, Table):
        yield from ((suffix, write(item).encode(errors="replace")) for suffix, write in WRITERS.items())
        return
    figure = _figure_of(item, titles)
    try:
        yield from ((format, file_bytes(figure, format)) for format in FORMATS)
    except PostlensError as error:
        log.warning("%s", error)


def _figure_of(item: Chart | Gallery | Figure, titles: bool) -> Figure:
    figure = printable(item) if isinstance(item, Chart) else gallery_figure(item) if isinstance(item, Gallery) else item
    return figure if titles else without_titles(figure)


def write_files(named: NamedExhibits, folder: Path, titles: bool = True) -> int:
    """Returns the number of tables and figures written. Deletes stale exhibits, and leaves other files alone."""
    count = 0
    for name, item in named:
        if item is None:
            for suffix in (*WRITERS, *FORMATS):
                (folder / f"{name}.{suffix}").unlink(missing_ok=True)
            continue
        for suffix, content in files_of(item, titles):
            with replacing(folder / f"{name}.{suffix}") as scratch:
                scratch.write_bytes(content)
        count += 1
    return count


def zipped(named: NamedExhibits, titles: bool = True) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, item in named:
            for suffix, content in () if item is None else files_of(item, titles):
                archive.writestr(f"{name}.{suffix}", content)
    return file.getvalue()


def unique_labels(names: Iterable[str]) -> dict[str, str]:
    """Maps each name to a label, which is numbered if an earlier name has the same `file_name`."""
    taken, labels = Counter[str](), {}
    for name in dict.fromkeys(names):
        taken[stem := file_name(name)] += 1
        labels[name] = f"{name} {taken[stem]}" if taken[stem] > 1 else name
    return labels


def file_name(*parts: str, longest: int = MAX_NAME_BYTES) -> str:
    """A file stem that is safe on every operating system and in LaTeX's `\\input`."""
    name = "-".join(re.findall(r"[^\W_]+", " ".join(parts).lower()))
    if len(name.encode()) <= longest:
        return name
    start = name.encode()[:longest].decode(errors="ignore").rstrip("-")
    return f"{start}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
