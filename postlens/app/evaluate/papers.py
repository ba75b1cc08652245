"""The papers' tables and figures, reproduced from the shipped results and from the user's own."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import gradio as gr

from postlens.app.events import Updates, download_on
from postlens.app.messages import as_toast, message
from postlens.app.server.queue import INSTANT, LATEST, SLOW
from postlens.data.dataset import Dataset
from postlens.experiments.results import Study, read_results, shipped_results, studies
from postlens.render import exports
from postlens.render.papers.exhibits import SECTIONS, Exhibit, exhibit
from postlens.render.papers.tables import joint_tables
from postlens.render.plots.chart import Chart
from postlens.render.plots.interactive import interactive
from postlens.render.table import Table
from postlens.render.views import evaluation

NOT_RUN = "These results have no runs for this part. Choose other results, or add runs with “postlens reproduce”."


class Papers:
    def __init__(self, opened: Callable[..., Any], own_results: Path | None, dataset: Dataset | None) -> None:
        """Nothing is drawn until the event `opened`. If the user gives results of their own, those are selected."""
        self.datasets = [dataset] if dataset else []
        self.results = dict(chain(_results(own_results, "Yours: ") if own_results else (), _results(shipped_results())))
        with gr.Row():
            chosen = gr.Dropdown(list(self.results), label="Results", filterable=False, min_width=280)
            self.section = gr.Radio(list(SECTIONS), label="Show", min_width=280, scale=2)
        with gr.Column(elem_id="papers"):
            self.claims = gr.HTML(padding=False)
            self.slots = [
                (gr.HTML(padding=False, visible=False), gr.Plot(show_label=False, container=False, visible=False))
                for _ in max(SECTIONS.values(), key=len)
            ]
        self.save = gr.Button("Save all of these results' tables and figures")
        download_on(self.save, self.archive, [chosen], SLOW)
        outputs = [self.section, self.save, self.claims, *chain(*self.slots)]
        gr.on(
            [opened, chosen.change, self.section.input], self.show, [chosen, self.section], outputs, **LATEST, **INSTANT
        )

    def show(self, chosen: str, section: str | None) -> Updates:
        """Show one section of a result. The default is the claims or, if none was tested, the table of all rows."""
        result, (first, *_, last) = self.results[chosen], SECTIONS
        items: Sequence[Exhibit] = [result] if isinstance(result, Table) else []
        if isinstance(result, Study):
            section = section or (first if result.results["claims"] else last)
            with as_toast():
                items = [item for name in SECTIONS[section] if (item := exhibit(name, result, self.datasets))]
        updates: Updates = {
            self.claims: evaluation.claims(result) if isinstance(result, Study) and section == first and items else "",
            self.section: gr.update(value=section, visible=isinstance(result, Study)),
            self.save: gr.update(visible=isinstance(result, Study) and not result.outdated),
        }
        for (text, plot), item in zip_longest(self.slots, items):
            updates[text] = gr.update(value=evaluation.exhibit(item) if item else "", visible=bool(item))
            updates[plot] = (
                gr.update(value=interactive(item), visible=True)
                if isinstance(item, Chart)
                else gr.update(visible=False)
            )
        return updates if items else updates | {self.slots[0][0]: gr.update(value=message(NOT_RUN), visible=True)}

    def archive(self, chosen: str) -> tuple[str, bytes]:
        result = self.results[chosen]
        named = exports.reproduction_exhibits([result] if isinstance(result, Study) else [], self.datasets)
        return f"{exports.file_name('tables and figures', result.title)}.zip", exports.zipped(named)


def _results(folder: Path, prefix: str = "") -> Iterator[tuple[str, Study | Table]]:
    """Yield (dropdown label, result): up-to-date studies first, those with the most runs leading, then joint tables."""
    results = read_results(folder)
    for study in sorted(studies(folder, results), key=lambda study: (study.outdated, -len(study.results["runs"]))):
        yield prefix + study.title, study
    for table in joint_tables(results):
        yield prefix + table.title, table
