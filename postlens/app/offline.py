"""Downloading everything that the app needs to run offline."""

import logging
from collections.abc import Sequence
from functools import partial

from postlens.app.cases.casebook import Casebook, fetched_folder
from postlens.checks import fit
from postlens.checks.fact_checks.archive import fetched_archive
from postlens.checks.fact_checks.sources import fetch_feed
from postlens.data.fetch import UPSTREAM
from postlens.detectors.checkpoint import Checkpoint
from postlens.errors import PostlensError

log = logging.getLogger(__name__)


def download_all(
    checkpoints: Sequence[Checkpoint], mirror: str | None = None, feed: str | None = None, fact_checks: bool = True
) -> None:
    """Download backbones, real cases and fact checks. Backbones come first, so the app works even if the rest fails."""
    backbones = [backbone for checkpoint in checkpoints for backbone in checkpoint.config.distinct_backbones]
    for backbone in [*backbones, fit.fit_settings().backbone]:
        if backbone.pretrained:
            backbone.folder()
    log.info("The backbones of %s are ready.", ", ".join(checkpoint.name for checkpoint in checkpoints))
    fetches, failures = [partial(_fetch_cases, mirror)], []
    if fact_checks:
        fetches.append(partial(_fetch_fact_checks, feed))
    for fetch in fetches:
        try:
            fetch()
        except PostlensError as error:  # They come from different hosts, so the other may still work.
            failures.append(str(error))
    if failures:
        raise PostlensError(" ".join(failures))


def _fetch_cases(mirror: str | None) -> None:
    casebook = Casebook(mirror=mirror or UPSTREAM)
    casebook.fetch()
    log.info("The %d real posts of the quiz are ready, in '%s'.", len(casebook.deck), fetched_folder())


def _fetch_fact_checks(feed: str | None) -> None:
    archive = fetched_archive()
    fetch_feed(archive.folder, feed)
    log.info("The %d fact checks are ready, in '%s'.", len(archive), archive.folder)
