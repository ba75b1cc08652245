"""A pretrained model as a recipe or a checkpoint names it, and recovery from damaged model files."""

import json
import logging
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Self, TypeVar

from safetensors import SafetensorError, safe_open

from postlens.errors import PostlensError
from postlens.files import digest_of
from postlens.hub import COMMIT, WEIGHTS, download_model, has_weights
from postlens.settings import Settings

log = logging.getLogger(__name__)
Loaded = TypeVar("Loaded")

SMALL_FILES = ["*.json", "*.txt"]
SIGLIP = "google/siglip"


class Backbone(Settings):
    """A model on the Hub, or a folder in the Hub's layout."""

    id: str
    revision: str | None = None
    megabytes: int = 0
    fine_tune: bool = False
    pretrained: bool = True

    @property
    def private(self) -> bool:
        """Whether it is fine-tuned or trained from scratch, so that its weights belong to one checkpoint."""
        return self.fine_tune or not self.pretrained

    @property
    def is_local(self) -> bool:
        return Path(self.id).is_dir()

    @property
    def is_siglip(self) -> bool:
        """Whether it is a SigLIP model, decided without downloading anything."""
        config = Path(self.id, "config.json")
        return b'"siglip_vision_model"' in config.read_bytes() if config.is_file() else self.id.startswith(SIGLIP)

    @property
    def is_available_locally(self) -> bool:
        return not self.pretrained or self.is_local or has_weights(self.id, self.revision)

    def folder(self) -> Path:
        """The local folder of its files, after downloading any that are missing."""
        if not self.is_local:
            return download_model(self.id, self.revision, SMALL_FILES)
        if not Path(self.id, WEIGHTS).is_file():
            raise PostlensError(f"The backbone folder '{self.id}' has no {WEIGHTS}.")
        return Path(self.id).absolute()

    def pinned(self) -> Self:
        """A copy with the download size filled in, and an immutable revision: a commit, or a hash of local files."""
        is_exact = not self.is_local and COMMIT.fullmatch(self.revision or "")
        if not self.pretrained or (is_exact and self.megabytes):
            return self
        folder = self.folder()
        pins = {"revision": folder.name, "megabytes": round((folder / WEIGHTS).stat().st_size / 1e6)}
        if self.is_local:
            files = sorted(path for pattern in [WEIGHTS, *SMALL_FILES] for path in folder.glob(pattern))
            pins |= {"id": str(folder), "revision": digest_of(files)}
        return self.model_copy(update=pins)


def repairing_damaged_files(load: Callable[..., Loaded]) -> Callable[..., Loaded]:
    """Decorate a loader whose first argument is a backbone, so that a failure triggers a check for damaged files.

    A damaged file from the Hub is downloaded again. One in a user's own folder is named in an error.
    """

    @wraps(load)
    def load_or_repair(backbone: Backbone, *arguments: Any) -> Loaded:
        try:
            return load(backbone, *arguments)
        except PostlensError:
            raise
        except Exception as error:  # Each library raises its own exception type.
            if not (damaged := backbone.pretrained and _damaged_files(backbone.folder())):
                raise
            if backbone.is_local:
                raise PostlensError(f"'{damaged[0]}' is damaged or incomplete; copy it again.") from error
        for path in damaged:
            log.warning("'%s' is damaged, so it is downloaded again.", path)
            try:
                path.resolve().unlink()  # The Hub cache holds a symlink; delete its target too.
                path.unlink(missing_ok=True)
            except OSError as error:
                raise PostlensError(f"'{path}' is damaged, and we may not delete it.") from error
        return load(backbone, *arguments)

    return load_or_repair


def _damaged_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if _is_damaged(path)]


def _is_damaged(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            safe_open(path, "pt")
    except (ValueError, SafetensorError):
        return True
    return False
