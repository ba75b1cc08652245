"""A button that downloads the public fact checks. The download runs on the server, even after the visitor leaves."""

import logging
import threading

import gradio as gr

from postlens.app.events import Updates
from postlens.app.messages import message
from postlens.app.server.queue import INSTANT, LATEST, PRIORITY_GATE
from postlens.checks.fact_checks.archive import fetched_archive
from postlens.checks.fact_checks.sources import fetch_feed, megabytes_to_download
from postlens.errors import PostlensError, user_message

log = logging.getLogger(__name__)


class FeedJob:
    """The background download of the fact-check feed, shared by all visitors."""

    def __init__(self) -> None:
        self.archive = fetched_archive()
        self.step, self.done, self.failure = "", 0.0, ""
        self._thread, self._lock = threading.Thread(), threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    @property
    def is_finished(self) -> bool:
        try:
            return self.archive.is_whole
        except PostlensError:  # The fact-check finding reports what is wrong with the archive.
            return False

    def start(self) -> None:
        with self._lock:
            if not self.is_running:
                self.step, self.done, self.failure = "Starting", 0, ""
                # A daemon, so that Ctrl-C does not wait for it. The next start resumes.
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def _run(self) -> None:
        try:
            fetch_feed(self.archive.folder, report=self._report)
        except Exception as error:
            unsaved = isinstance(error, OSError) and f"The fact checks could not be saved: {error.strerror}."
            self.failure = unsaved or user_message(error, "Getting the fact checks")
            log.warning("%s", self.failure)

    def _report(self, step: str, done: float) -> None:
        self.step, self.done = step, done
        PRIORITY_GATE.yield_to_verdicts()


class FactChecksPanel:
    def __init__(self, app: gr.Blocks, job: FeedJob) -> None:
        self.job = job
        self.status = gr.HTML(visible=False, padding=False, elem_id="fact-checks")
        self.button = gr.Button(visible=False, size="md", elem_id="get-fact-checks")
        self.timer = gr.Timer(1.5, active=False)
        outputs = [self.status, self.button, self.timer]
        app.load(self.show, None, outputs, **LATEST, **INSTANT)
        self.button.click(self.fetch, None, outputs, **LATEST, **INSTANT)
        self.timer.tick(self.follow, None, outputs, **LATEST, **INSTANT)

    def fetch(self) -> Updates:
        if not self.job.is_finished:
            self.job.start()
        return self.follow()

    def follow(self) -> Updates:
        if self.job.is_running or not self.job.is_finished:
            return self.show()
        ready = f"{len(self.job.archive):,} fact checks are ready. Press Analyse to look your post up in them."
        return self.show() | {self.status: gr.update(value=message(ready), visible=True)}

    def show(self) -> Updates:
        job, running = self.job, self.job.is_running
        status = message(f"{job.step}…", done=job.done) if running else job.failure and message(job.failure, "error")
        label = f"Get the fact checks (downloads about {megabytes_to_download():,} MB)"
        return {
            self.status: gr.update(value=status, visible=bool(status)),
            self.button: gr.update(value=label, visible=not (running or job.is_finished)),
            self.timer: gr.update(active=running),
        }
