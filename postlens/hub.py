"""Downloading from the Hugging Face Hub, with readable errors and progress that the app can show."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import regex
from huggingface_hub import (
    RepoFile,
    constants,
    get_cached_repo_tree,
    hf_hub_download,
    list_repo_tree,
    model_info,
    snapshot_download,
    try_to_load_from_cache,
)
from huggingface_hub.errors import (
    CachedRepoTreeNotFoundError,
    HFValidationError,
    LocalEntryNotFoundError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils import httpx
from tqdm.auto import tqdm

from postlens.errors import PostlensError
from postlens.files import cache_folder

CONFIG, WEIGHTS = "config.json", "model.safetensors"
COMMIT = regex.compile("[0-9a-f]{40}")

downloads: dict[str, float] = {}
"""For each repo whose weights are being downloaded, the bytes received so far."""


def has_weights(repo: str, revision: str | None) -> bool:
    with reaching(repo):
        return bool(_preloaded(repo, revision) or _cached(repo, revision, WEIGHTS, _writable_cache(repo)))


def file_sizes(repo: str, revision: str | None) -> dict[str, int]:
    """The size in bytes of each of a repo's top-level files."""
    with reaching(repo):
        try:
            entries = list(list_repo_tree(repo, revision=revision))
        except (RepositoryNotFoundError, HFValidationError) as error:
            private = "or it is private; `hf auth login` gives access to yours"
            raise PostlensError(f"'{repo}' is not a repo on the Hugging Face Hub, {private}.") from error
    return {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}


def download_model(repo: str, revision: str | None, patterns: list[str]) -> Path:
    """Download a repo's weights and matching files, and return their folder. A cached commit needs no network."""
    if not has_weights(repo, revision):
        with reaching(repo):  # Fails at once when offline, whereas a download would retry for half a minute.
            model_info(repo, revision=revision, timeout=30)
    folder = download(repo, revision, patterns)
    if not (folder / WEIGHTS).is_file():
        with reaching(repo):
            try:
                cache, bar = _writable_cache(repo), reporting_bar(repo)
                hf_hub_download(repo, WEIGHTS, revision=folder.name, cache_dir=cache, tqdm_class=bar)
            finally:
                downloads.pop(repo, None)
    return folder


def download(repo: str, revision: str | None, patterns: list[str]) -> Path:
    """Download a repo's matching top-level files, and return their folder. A preloaded folder is returned as is."""
    with reaching(repo):
        if folder := _preloaded(repo, revision):
            return folder
        if not _is_writable(Path(constants.HF_XET_CACHE)):  # Xet fails without a folder, and reads only this variable.
            os.environ["HF_XET_CACHE"] = str(cache_folder() / "xet")
        cache = _writable_cache(repo)
        snapshot = partial(
            snapshot_download, repo, revision=revision, cache_dir=cache, allow_patterns=patterns, ignore_patterns="*/*"
        )
        if COMMIT.fullmatch(revision or ""):  # Try offline first: a download may make a request even if all is cached.
            with suppress(CachedRepoTreeNotFoundError, LocalEntryNotFoundError):
                get_cached_repo_tree(repo, revision=revision, cache_dir=cache)  # needed to detect a partial download
                return Path(snapshot(local_files_only=True))
        return Path(snapshot(tqdm_class=SilentBar))


def _preloaded(repo: str, revision: str | None) -> Path | None:
    """The model's folder in a read-only cache, such as a Space's. It is used as is, since nothing can be added."""
    cache = Path(constants.HF_HUB_CACHE)
    if _writable_cache(repo) == cache or not _cached(repo, revision, CONFIG, cache):
        return None
    weights = _cached(repo, revision, WEIGHTS, cache)
    return weights.parent if weights else None


def _cached(repo: str, revision: str | None, name: str, cache: Path) -> Path | None:
    found = try_to_load_from_cache(repo, name, cache, revision)
    return Path(found) if isinstance(found, str) else None


def _writable_cache(repo: str) -> Path:
    """Hugging Face's cache if it is writable, and otherwise a folder in the Postlens cache."""
    cache, name = Path(constants.HF_HUB_CACHE), repo_folder_name(repo_id=repo, repo_type="model")
    return cache if _is_writable(cache / name) and _is_writable(cache / ".locks" / name) else cache_folder() / "hub"


def _is_writable(folder: Path) -> bool:
    """Whether the folder is writable or, if it does not exist, can be created."""
    return next((os.access(path, os.W_OK) for path in (folder, *folder.parents) if os.access(path, os.F_OK)), False)


@contextmanager
def reaching(repo: str) -> Iterator[None]:
    try:
        yield
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise PostlensError(f"'{repo}' is neither a folder nor a Hugging Face repo that you may read.") from error
    except (RevisionNotFoundError, RemoteEntryNotFoundError) as error:
        raise PostlensError(f"'{repo}' on the Hugging Face Hub lacks that revision, or its {WEIGHTS}.") from error
    except (OSError, RuntimeError, httpx.HTTPError) as error:  # Xet raises RuntimeError.
        raise PostlensError(f"'{repo}' has to be downloaded once, but that failed: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror} ('{error.filename}')" if error.filename else error.strerror
    if from_system := regex.search(r": ([^:]+) \(os error \d+\)", str(error)):  # Xet's format for OS errors
        return from_system[1]
    if isinstance(error, RuntimeError):
        return "the transfer through Xet broke off; try again, or set HF_HUB_DISABLE_XET=1"
    return "the Hugging Face Hub cannot be reached"


class SilentBar(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        options["disable"] = True
        super().__init__(*args, **options)


def reporting_bar(repo: str) -> type[tqdm]:
    class ReportingBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            # Xet makes a second bar, of the bytes written, which lags behind that of the bytes received.
            options.update(desc=f"Downloading {repo}", disable="reconstructing" in options.get("desc", ""))
            super().__init__(*args, **options)

        def update(self, n: float = 1) -> None:
            super().update(n)
            downloads[repo] = max(self.n, downloads.get(repo, 0))

    return ReportingBar
