"""Tables and figures as files for a thesis: those of a reproduction, and those of one checkpoint."""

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
from postlens.errors import PostlensError
from postlens.evaluation.scores import Scores
from postlens.experiments.results import Study, read_results, studies
from postlens.files import replacing
from postlens.render.papers import exhibits
from postlens.render.papers.exhibits import Exhibit
from postlens.render.papers.tables import joint_tables
from postlens.render.plots.chart import Chart
from postlens.render.plots.evaluation import MATRIX, all_charts, confusion_figure
from postlens.render.plots.printing import FORMATS, Gallery, file_bytes, gallery_figure, printable, without_titles
from postlens.render.table import WRITERS, Table
from postlens.render.views.evaluation import about, figures_table, tables_of

log = logging.getLogger(__name__)
LONGEST_NAME, LONGEST_RECIPE = 72, 20  # bytes, before a hash stands for the rest

Named = Iterable[tuple[str, Exhibit | None]]
"""By the name of their files. `None` is one that can no longer be made, whose files would be stale."""


def of_results(folder: Path, datasets: Sequence[Dataset] = ()) -> Named:
    """Everything that a folder of results gives."""
    results = read_results(folder)
    yield from of_reproduction(studies(folder, results), datasets)
    current = {"runs": [run for run in results["runs"] if not run["outdated"]]}
    yield from ((file_name(table.title), table) for table in joint_tables(current))


def of_reproduction(studies: Sequence[Study], datasets: Sequence[Dataset] = ()) -> Named:
    """Outdated runs give none. A name ends in its data set, and in its recipe unless that is the laptop's."""
    latest = {(each.data, each.recipe): each.current for each in sorted(studies, key=lambda each: not each.outdated)}
    sets, recipes = told_apart(data for data, _ in latest), told_apart(recipe for _, recipe in latest)
    for recipe, label in recipes.items():
        ours = [each for each in latest.values() if each.recipe == recipe]
        ending = file_name(label.removeprefix("laptop"), longest=LONGEST_RECIPE)
        for name, make in exhibits.ACROSS_SETS.items():
            yield file_name(name, ending), make(ours)
        for study in ours:
            # Without the posts at hand, a figure that was made with them is still right.
            has_posts = bool(exhibits.posts_of(study, datasets))
            galleries = [
                name for name in exhibits.GALLERIES if has_posts or not exhibits.PER_SET[f"{name}-posts"](study)
            ]
            for name in *exhibits.PER_SET, *galleries:
                yield file_name(name, sets[study.data], ending), exhibits.exhibit(name, study, datasets)


def of_checkpoint(scores: Scores) -> Named:
    """Each of its data sets stands apart."""
    sets = told_apart(part.data for part in scores.by_source())
    for part in scores.by_source():
        chosen, start = {part.checkpoint.name: part}, (Path(part.checkpoint.name).name, sets[part.data], part.split)
        yield file_name(*start, "figures"), figures_table(part)
        for title, figure in checkpoint_figures(chosen, threshold=0.5).items():
            yield file_name(*start, title), figure


def checkpoint_figures(chosen: Mapping[str, Scores], threshold: float) -> dict[str, Chart | Figure]:
    """By title, those that these posts and checkpoints give."""
    signals = {name: signal for each in chosen.values() for name, signal in each.checkpoint.signals.items()}
    charts = {each.title: each for each in all_charts(tables_of(chosen), signals, about(chosen)) if each.series}
    return {MATRIX: confusion_figure(tables_of(chosen), threshold, about(chosen)), **charts}


def figure_file_name(chosen: Mapping[str, Scores], title: str) -> str:
    first = next(iter(chosen.values()))
    return file_name(*(Path(name).name for name in chosen), first.data, first.split, title)


def figure_file(item: Chart | Gallery | Figure, format: str, titles: bool = True) -> bytes:
    return file_bytes(_figure_of(item, titles), format)


def files_of(item: Exhibit, titles: bool = True) -> Iterator[tuple[str, bytes]]:
    """By suffix."""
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


def write_files(named: Named, folder: Path, titles: bool = True) -> int:
    """Returns how many tables and figures it wrote. Files of other names stay as they are."""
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


def zipped(named: Named, titles: bool = True) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, item in named:
            for suffix, content in () if item is None else files_of(item, titles):
                archive.writestr(f"{name}.{suffix}", content)
    return file.getvalue()


def told_apart(names: Iterable[str]) -> dict[str, str]:
    """Each of the names, with a number after it where an earlier one has the same `file_name`."""
    taken, labels = Counter[str](), {}
    for name in dict.fromkeys(names):
        taken[stem := file_name(name)] += 1
        labels[name] = f"{name} {taken[stem]}" if taken[stem] > 1 else name
    return labels


def file_name(*parts: str, longest: int = LONGEST_NAME) -> str:
    """Safe on every system, and in LaTeX's `\\input`."""
    name = "-".join(re.findall(r"[^\W_]+", " ".join(parts).lower()))
    if len(name.encode()) <= longest:
        return name
    start = name.encode()[:longest].decode(errors="ignore").rstrip("-")
    return f"{start}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
