"""A button that downloads the public fact checks. The download runs on the server, even after the visitor leaves."""

import logging
import threading

import gradio as gr

from postlens.app.events import Updates, scroll_to
from postlens.app.library import Library
from postlens.app.messages import message
from postlens.app.server.queue import INSTANT, LATEST, PRIORITY_GATE
from postlens.checks.fact_checks.archive import Archive, fetched_archive
from postlens.checks.fact_checks.check import FactCheckCheck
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
    def __init__(self, job: FeedJob, findings: gr.HTML) -> None:
        """The download starts from a button in `findings`. Its progress shows below them."""
        self.job = job
        self.status = gr.HTML(visible=False, padding=False, elem_id="fact-checks")
        self.timer = gr.Timer(1.5, active=False)
        outputs = [self.status, self.timer]
        findings.click(self.fetch, None, outputs, **LATEST, **INSTANT).then(**scroll_to("#fact-checks"))
        self.timer.tick(self.follow, None, outputs, **LATEST, **INSTANT)

    def offers(self, library: Library) -> dict[str, str]:
        """The button's label, by the name of its check. There is none once the app has a whole archive."""
        if any(map(is_whole, library.lookups.archives)):
            return {}
        label = f"Get the fact checks (downloads about {megabytes_to_download():,} MB)"
        return {FactCheckCheck.name: "See how far the download is" if self.job.is_running else label}

    def fetch(self) -> Updates:
        if not is_whole(self.job.archive):
            self.job.start()
        return self.follow()

    def follow(self) -> Updates:
        job = self.job
        if running := job.is_running:
            status = message(f"{job.step}…", done=job.done)
        elif job.failure:
            status = message(job.failure, "error")
        else:
            status = message(f"{len(job.archive):,} fact checks are ready. Press Analyse to look your post up in them.")
        return {self.status: gr.update(value=status, visible=True), self.timer: gr.update(active=running)}


def is_whole(archive: Archive) -> bool:
    try:
        return archive.is_whole
    except PostlensError:  # The fact-check finding reports what is wrong with the archive.
        return False
