"""All that a room with no network needs."""

import logging

from postlens.data.fetch import UPSTREAM
from postlens.workflows.cases import Casebook, fetched_folder
from postlens.workflows.library import Library

log = logging.getLogger(__name__)


def download_all(library: Library, mirror: str | None = None) -> None:
    """The backbones come first, so that the app works even if the data cannot be had."""
    for checkpoint in library.checkpoints.values():
        for backbone in checkpoint.config.backbones.distinct():
            if backbone.pretrained:
                backbone.folder()
    log.info("The backbones of %s are ready.", ", ".join(library.checkpoints))
    casebook = Casebook(mirror=mirror or UPSTREAM)
    casebook.fetch()
    log.info("The %d real posts of the quiz are ready, in '%s'.", len(casebook.deck), fetched_folder())
