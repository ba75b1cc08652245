"""The web app: layout and wiring only."""

from importlib.resources import files
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware

from postlens import views
from postlens.data.archive import MAX_UNPACKED_BYTES
from postlens.detectors.library import Library
from postlens.errors import PostlensError
from postlens.teaching.cases import Casebook
from postlens.teaching.quiz import Lesson
from postlens.ui.analyse.fact_checks import FeedJob
from postlens.ui.analyse.tab import AnalyseTab
from postlens.ui.api import add_api
from postlens.ui.cases.tab import CasesTab
from postlens.ui.classroom.tab import ClassroomTab
from postlens.ui.evaluate.tab import EvaluateTab
from postlens.ui.how.tab import HowTab
from postlens.ui.server.addresses import addresses_for_others
from postlens.ui.server.guard import Guard
from postlens.ui.server.lanes import MAX_QUEUE
from postlens.ui.server.uploads import upload_folder

HEADER = '<header class="pl pl-header"><h1>Postlens</h1><p>Finds patterns; does not check facts</p></header>'
FOOTER = (
    '<footer class="pl"><p class="pl-small">Your post goes only to the computer that runs this page. '
    "It is not logged, and uploads are deleted within the hour.</p></footer>"
)
# Gradio scopes the rules of `css` to the inside of this element.
PAGE_STYLE = """<style>.gradio-container .main { max-width: 96rem !important }  /* Or a projector gets a narrow page. */
@media (max-width: 40rem) {
    .gradio-container .main { padding: .75rem !important }
    .gradio-container .tab-container button { padding: 0 1vw !important; font-size: min(3.2vw, .875rem) }
}</style>"""
MAX_SESSIONS = 1000


def build_app(
    library: Library,
    book: Casebook,
    lesson: Lesson | None = None,
    feed: FeedJob | None = None,
    results: Path | None = None,
) -> gr.Blocks:
    """In a lesson, no page lists a data set's photos, since some are graphic."""
    with gr.Blocks(title="Postlens", analytics_enabled=False) as app:
        gr.HTML(HEADER, padding=False)
        add_api(library)  # First, since a later handler with the same name gets a number.
        classroom = ClassroomTab(app, library, book, lesson)
        with gr.Tabs(selected=ClassroomTab.id if lesson else AnalyseTab.id) as tabs:
            with gr.Tab("Analyse", id=AnalyseTab.id):
                analyse = AnalyseTab(app, tabs, library, feed)
            with gr.Tab("How it works") as tab:
                HowTab(tab, library, analyse, results)
            with gr.Tab("Cases") as tab:
                cases = CasesTab(tab, library, book, analyse, in_lesson=bool(lesson))
            with gr.Tab("Classroom", id=ClassroomTab.id) as tab:
                classroom.lay_out(tab)
            with gr.Tab("Evaluate") as tab:
                EvaluateTab(tab, library, None if lesson else book.given, analyse, results)
        cases.follow_links(app)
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
    uploads, feed = upload_folder(), FeedJob()
    app = build_app(library, book or Casebook(), lesson, feed if library.archives else None, results)
    try:
        app.launch(
            server_name=host,
            server_port=port,
            prevent_thread_lock=True,
            quiet=True,
            share=False,
            theme=gr.themes.Base(primary_hue="slate", font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            css=f"{views.STYLE}{_static('page.css', 'diagram.css')}",
            head=f"{PAGE_STYLE}<script>{views.SCRIPT}{_static('paste.js', 'diagram.js')}</script>",
            max_file_size=MAX_UNPACKED_BYTES,
            state_session_capacity=MAX_SESSIONS,
            app_kwargs={"middleware": [Middleware(Guard, uploads=uploads)]},
            footer_links=[],
            enable_monitoring=False,
            run_history=False,
            ssr_mode=False,
            mcp_server=False,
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


def _static(*names: str) -> str:
    return "".join((files(__package__) / "static" / name).read_text(encoding="utf-8") for name in names)
