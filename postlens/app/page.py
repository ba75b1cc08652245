"""The web app: layout and wiring only."""

from functools import partial
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from postlens.app.analyse.fact_checks import FeedJob
from postlens.app.analyse.tab import AnalyseTab
from postlens.app.api import add_api
from postlens.app.cases.casebook import Casebook
from postlens.app.cases.tab import CasesTab
from postlens.app.classroom.quiz import Lesson, case_of
from postlens.app.classroom.tab import ClassroomTab
from postlens.app.evaluate.tab import EvaluateTab
from postlens.app.events import stream_whole_updates
from postlens.app.how import HowTab
from postlens.app.library import Library
from postlens.app.look import look
from postlens.app.server.hosting import addresses_for_others, declare_gpu_function, is_private, keep_heap_trimmed
from postlens.app.server.queue import MAX_QUEUE, MAX_THREADS
from postlens.app.server.requests import Guard, upload_folder
from postlens.data.images import MAX_UNPACKED_BYTES
from postlens.errors import PostlensError

HEADER = (
    '<header class="pl pl-header" data-home="{home}"><h1>Postlens</h1>'
    "<p>Finds patterns; does not check facts</p></header>"
)
FOOTER = (
    '<footer class="pl"><p class="pl-small">Your post goes only to the computer that runs this page. '
    "It is not logged, and uploads are deleted within the hour. The public fact checks are compiled by "
    '<a href="https://datacommons.org/factcheck/" target="_blank" rel="noopener noreferrer">Data Commons</a>, '
    "under CC BY.</p></footer>"
)
MAX_SESSIONS = 1000


def build_app(
    library: Library,
    book: Casebook,
    lesson: Lesson | None = None,
    feed: FeedJob | None = None,
    results: Path | None = None,
    can_add_models: bool = False,
) -> gr.Blocks:
    """Build the page. During a lesson, no tab lists a data set's photos, since some are graphic."""
    home = ClassroomTab.id if lesson else AnalyseTab.id
    with gr.Blocks(title="Postlens", analytics_enabled=False) as app:
        gr.HTML(HEADER.format(home=home), padding=False)
        add_api(library)  # First, since Gradio adds a number to an endpoint name that is already taken.
        classroom = ClassroomTab(app, library, book, lesson)
        with gr.Tabs(selected=home, elem_id="tabs") as tabs:
            with gr.Tab("Analyse", id=AnalyseTab.id):
                analyse = AnalyseTab(app, tabs, library, feed, partial(case_of, book, lesson), can_add_models)
            with gr.Tab("How it works", id="how") as tab:
                HowTab(app, tab, library, analyse, results)
            with gr.Tab("Cases", id="cases") as tab:
                cases = CasesTab(tab, library, book, analyse, lesson)
            with gr.Tab("Classroom", id=ClassroomTab.id) as tab:
                classroom.lay_out(tab)
            with gr.Tab("Evaluate", id="evaluate") as tab:
                EvaluateTab(tab, library, None if lesson else book.given, analyse, results)
        cases.follow_links(app)
        app.load(None, js="() => postlens.openTab()")
        gr.HTML(FOOTER)
    return app.queue(max_size=MAX_QUEUE)


def start(
    library: Library,
    book: Casebook | None = None,
    lesson: Lesson | None = None,
    host: str | None = None,
    port: int | None = None,
    fetch_fact_checks: bool = False,
    results: Path | None = None,
) -> gr.Blocks:
    """Serve the page in the background, and only then begin to load the default detector."""
    declare_gpu_function()
    keep_heap_trimmed()
    stream_whole_updates()
    uploads, feed = upload_folder(), FeedJob()
    offered_feed, is_owner = feed if library.lookups.archives else None, is_private(host) and not lesson
    app = build_app(library, book or Casebook(), lesson, offered_feed, results, can_add_models=is_owner)
    try:
        app.launch(
            server_name=host,
            server_port=port,
            prevent_thread_lock=True,
            quiet=True,
            share=False,
            max_threads=MAX_THREADS,
            max_file_size=MAX_UNPACKED_BYTES,
            state_session_capacity=MAX_SESSIONS,
            app_kwargs={"middleware": [Middleware(Guard, uploads=uploads)]},
            footer_links=[],
            enable_monitoring=False,
            run_history=False,
            ssr_mode=False,
            mcp_server=False,
            **look(),
        )
    except OSError as error:
        where = f"{host}, port" if host else "port"
        raise PostlensError(f"The app cannot listen on {where} {port or 7860}; choose another with --port.") from error
    if lesson:
        lesson.addresses = addresses_for_others(app.server_name, app.server_port)
    loading = library.loading(library.default)
    if fetch_fact_checks:
        loading.add_done_callback(lambda _: feed.start())
    return app
