"""A backbone with a file that was cut short. The Hub's copy is fetched again, and a user's own is named."""

import json
import logging
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open

from postlens.encoders.backbone import Backbone
from postlens.errors import PostlensError

log = logging.getLogger(__name__)
Loaded = TypeVar("Loaded")


def mending(load: Callable[..., Loaded]) -> Callable[..., Loaded]:
    """For a function whose first argument is a backbone. Its files are examined only after it has failed."""

    @wraps(load)
    def mended(backbone: Backbone, *arguments: Any) -> Loaded:
        try:
            return load(backbone, *arguments)
        except PostlensError:
            raise
        except Exception as error:  # Each library has its own.
            if not (damaged := backbone.pretrained and _damaged_files(backbone.folder())):
                raise
            if backbone.is_local:
                raise PostlensError(f"'{damaged[0]}' is damaged or incomplete; copy it again.") from error
        for path in damaged:
            log.warning("'%s' is damaged, so it is downloaded again.", path)
            try:
                path.resolve().unlink()  # The cache links to the file's content.
                path.unlink(missing_ok=True)
            except OSError as error:
                raise PostlensError(f"'{path}' is damaged, and we may not delete it.") from error
        return load(backbone, *arguments)

    return mended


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
