"""The web app: layout and wiring only."""

from importlib.resources import files

import gradio as gr

from postlens import views
from postlens.data.archive import MAX_UNPACKED_BYTES
from postlens.data.dataset import Dataset
from postlens.errors import PostlensError
from postlens.ui.analyse import AnalyseTab
from postlens.ui.evaluate import EvaluateTab
from postlens.workflows.library import Library

HEADER = '<header class="pl pl-header"><h1>Postlens</h1><p>Finds patterns; does not check facts</p></header>'
FOOTER = (
    '<footer class="pl"><p class="pl-small">Your post goes only to the computer that runs this page. '
    "It is not logged, and uploads are deleted within the hour.</p></footer>"
)
# Gradio scopes the rules of `css` to the inside of this element.
PHONE_STYLE = "<style>@media (max-width: 40rem) { .gradio-container .main { padding: .75rem !important } }</style>"
SWEEP_SECONDS, KEEP_SECONDS = 5 * 60, 50 * 60
MAX_QUEUE = 200


def build_app(library: Library, dataset: Dataset | None = None) -> gr.Blocks:
    with gr.Blocks(title="Postlens", analytics_enabled=False, delete_cache=(SWEEP_SECONDS, KEEP_SECONDS)) as app:
        gr.HTML(HEADER, padding=False)
        with gr.Tabs() as tabs:
            with gr.Tab("Analyse", id=AnalyseTab.id):
                analyse = AnalyseTab(app, tabs, library)
            with gr.Tab("Evaluate") as tab:
                EvaluateTab(tab, library, dataset, analyse)
        gr.HTML(FOOTER)
    return app.queue(max_size=MAX_QUEUE)


def start(
    library: Library, dataset: Dataset | None = None, port: int | None = None, open_browser: bool = False
) -> gr.Blocks:
    """Serve the page in the background, and only then begin to load the default detector."""
    app, static = build_app(library, dataset), files(__package__) / "static"
    try:
        app.launch(
            server_port=port,
            inbrowser=open_browser,
            prevent_thread_lock=True,
            quiet=True,
            theme=gr.themes.Base(primary_hue="slate", font=["system-ui", "sans-serif"], font_mono=["monospace"]),
            css=f"{views.STYLE}{(static / 'page.css').read_text(encoding='utf-8')}",
            head=f"{PHONE_STYLE}<script>{views.SCRIPT}{(static / 'paste.js').read_text(encoding='utf-8')}</script>",
            max_file_size=MAX_UNPACKED_BYTES,
            footer_links=[],
            enable_monitoring=False,
            run_history=False,
            ssr_mode=False,
        )
    except OSError as error:
        raise PostlensError(f"The app cannot listen on port {port or 7860}; choose another with --port.") from error
    library.loading(library.default)
    return app
