"""Downloading from the Hub, with failures as sentences and progress that a page can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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

WEIGHTS = "model.safetensors"

downloads: dict[str, float] = {}
"""The bytes received so far of each repo's weights that are on their way."""


def has_weights(repo: str, revision: str | None) -> bool:
    with reaching(repo):
        return isinstance(try_to_load_from_cache(repo, WEIGHTS, revision=revision), str)


def download_model(repo: str, revision: str | None, patterns: list[str]) -> Path:
    """The folder of its weights and matching files. With a pinned revision and a full cache, it needs no network."""
    if not has_weights(repo, revision):
        with reaching(repo):  # Fails at once, where a download would try again for half a minute.
            model_info(repo, revision=revision, timeout=30)
    folder = download(repo, revision, patterns)
    with reaching(repo):
        try:
            hf_hub_download(repo, WEIGHTS, revision=folder.name, tqdm_class=reporting_bar(repo))
        finally:
            downloads.pop(repo, None)
    return folder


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
