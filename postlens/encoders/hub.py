"""Fetching pretrained backbones from the Hugging Face Hub, with progress that a page can read."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from huggingface_hub import hf_hub_download, model_info, snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import (
    HFValidationError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import httpx
from tqdm.auto import tqdm

from postlens.errors import PostlensError
from postlens.settings import Settings

WEIGHTS = "model.safetensors"

downloads: dict[str, float] = {}
"""The bytes received so far of each backbone that is on its way."""


class Backbone(Settings):
    """A model on the Hub, or a folder in the Hub's layout."""

    id: str
    revision: str | None = None
    megabytes: int = 0
    fine_tune: bool = False
    pretrained: bool = True

    @property
    def private(self) -> bool:
        """Whether its weights differ from the Hub's, and so belong to one checkpoint."""
        return self.fine_tune or not self.pretrained

    @property
    def at_hand(self) -> bool:
        if not self.pretrained or Path(self.id).is_dir():
            return True
        with reaching(self.id):
            return isinstance(try_to_load_from_cache(self.id, WEIGHTS, revision=self.revision), str)

    def folder(self) -> Path:
        """Download what is missing. With a pinned revision and a full cache, this needs no network."""
        if Path(self.id).is_dir():
            if not Path(self.id, WEIGHTS).is_file():
                raise PostlensError(f"The backbone folder '{self.id}' has no {WEIGHTS}.")
            return Path(self.id).absolute()
        if not self.at_hand:
            with reaching(self.id):  # Fails at once, where a download would try again for half a minute.
                model_info(self.id, revision=self.revision, timeout=30)
        folder = download(self.id, self.revision, ["*.json", "*.txt"])
        with reaching(self.id):
            try:
                hf_hub_download(self.id, WEIGHTS, revision=folder.name, tqdm_class=reporting_bar(self.id))
            finally:
                downloads.pop(self.id, None)
        return folder

    def pinned(self) -> Self:
        """With the exact revision and the size of the download, as a checkpoint records them."""
        local = Path(self.id).is_dir()
        if not self.pretrained or (self.revision and self.megabytes and not local):
            return self
        folder = self.folder()
        with (folder / WEIGHTS).open("rb") as weights:
            # A folder's revision is the hash of its weights, so that new weights never meet old cached features.
            revision = hashlib.file_digest(weights, "sha256").hexdigest() if local else folder.name
        megabytes = round((folder / WEIGHTS).stat().st_size / 1e6)
        id = str(folder) if local else self.id
        return self.model_copy(update={"id": id, "revision": revision, "megabytes": megabytes})


def download(repo: str, revision: str | None, patterns: list[str]) -> Path:
    """The folder that holds a repo's matching top-level files."""
    with reaching(repo):
        return Path(
            snapshot_download(repo, revision=revision, allow_patterns=patterns, ignore_patterns="*/*", tqdm_class=Quiet)
        )


@contextmanager
def reaching(repo: str) -> Iterator[None]:
    try:
        yield
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise PostlensError(f"'{repo}' is neither a folder nor a Hugging Face repo that you may read.") from error
    except (RevisionNotFoundError, RemoteEntryNotFoundError) as error:
        raise PostlensError(f"'{repo}' on the Hugging Face Hub lacks that revision, or its {WEIGHTS}.") from error
    except (OSError, httpx.HTTPError) as error:
        cause = getattr(error, "strerror", None) or "the Hugging Face Hub cannot be reached"
        raise PostlensError(f"'{repo}' has to be downloaded once, but that failed: {cause}.") from error


class Quiet(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        options["disable"] = True
        super().__init__(*args, **options)


def reporting_bar(repo: str) -> type[tqdm]:
    class Reporting(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            options.update(desc=f"Downloading {repo}", disable=False)
            super().__init__(*args, **options)

        def update(self, n: float = 1) -> None:
            super().update(n)
            downloads[repo] = self.n

    return Reporting
