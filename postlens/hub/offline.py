"""All that a room with no network needs."""

import logging
from collections.abc import Sequence

from postlens.checks import fit_score
from postlens.data.fetch import UPSTREAM
from postlens.detectors.checkpoint import Checkpoint
from postlens.teaching.cases import Casebook, fetched_folder

log = logging.getLogger(__name__)


def download_all(checkpoints: Sequence[Checkpoint], mirror: str | None = None) -> None:
    """The backbones come first, so that the app works even if the data cannot be had."""
    backbones = [backbone for checkpoint in checkpoints for backbone in checkpoint.config.distinct_backbones]
    for backbone in [*backbones, fit_score.fit_settings().backbone]:
        if backbone.pretrained:
            backbone.folder()
    log.info("The backbones of %s are ready.", ", ".join(checkpoint.name for checkpoint in checkpoints))
    casebook = Casebook(mirror=mirror or UPSTREAM)
    casebook.fetch()
    log.info("The %d real posts of the quiz are ready, in '%s'.", len(casebook.deck), fetched_folder())
