"""Feature caches: on disk for training and evaluation, and only in memory for visitors' posts."""

import hashlib
import shutil
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from math import ceil
from pathlib import Path

import torch
from cachetools import LRUCache
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor
from tqdm import tqdm

from postlens import versions
from postlens.encoders.base import Encoder, Features, collate
from postlens.encoders.captioner import Captioner
from postlens.encoders.image import ImageEncoder
from postlens.encoders.text import TextEncoder
from postlens.errors import PostlensError
from postlens.files import replacing
from postlens.post import Post

BATCH = 16
MEMORY_BYTES = 128 * 2**20


def size_of(features: Features) -> int:
    return sum(values.nbytes for values in features.values())


def cache_key(encoder: Encoder, post: Post) -> str:
    return f"{encoder.identity} {encoder.key(post)}"


class FeatureCache(ABC):
    @abstractmethod
    def get(self, key: str) -> Features | None: ...

    @abstractmethod
    def put(self, key: str, features: Features) -> None: ...

    @abstractmethod
    def fill(self, encoders: Sequence[Encoder], posts: Iterable[Post], captioner: Captioner | None = None) -> None:
        """Precompute the captions and features of a whole data set, if this cache has room for them."""

    def features(self, encoder: Encoder, posts: Sequence[Post]) -> list[Features]:
        if encoder.private:
            return encoder.encode(posts)
        keys = [cache_key(encoder, post) for post in posts]
        found = {key: features for key in set(keys) if (features := self.get(key))}
        if missing := {key: post for key, post in zip(keys, posts, strict=True) if key not in found}:
            for key, features in zip(missing, encoder.encode_with(self, list(missing.values())), strict=True):
                self.put(key, features)
                found[key] = features
        return [found[key] for key in keys]

    def keep(self, encoder: Encoder, post: Post, features: Features) -> None:
        """Store features for `encoder` that another encoder computed as a by-product."""
        self.put(cache_key(encoder, post), features)

    def inputs(self, encoders: Sequence[Encoder], posts: Sequence[Post]) -> Features:
        """A batch on the CPU: the features of frozen encoders, and the prepared inputs of trainable ones."""
        batch = Features()
        for encoder in encoders:
            batch |= collate([*map(encoder.prepare, posts)] if encoder.private else self.features(encoder, posts))
        return batch

    def pooled(self, encoder: TextEncoder | ImageEncoder, posts: Sequence[Post]) -> Tensor:
        """The mean of each post's words or regions: (posts, width)."""
        batches = (self.features(encoder, posts[start : start + BATCH]) for start in range(0, len(posts), BATCH))
        return torch.stack([features[encoder.feature].mean(dim=0).flatten() for batch in batches for features in batch])


class MemoryCache(FeatureCache):
    def __init__(self) -> None:
        self._recent: LRUCache[str, Features] = LRUCache(MEMORY_BYTES, getsizeof=size_of)
        self._lock = threading.Lock()

    def get(self, key: str) -> Features | None:
        with self._lock:
            return self._recent.get(key)

    def put(self, key: str, features: Features) -> None:
        with self._lock:
            self._recent[key] = features

    def fill(self, encoders: Sequence[Encoder], posts: Iterable[Post], captioner: Captioner | None = None) -> None:
        """Do nothing: a whole data set would not fit in memory."""


class DiskCache(FeatureCache):
    """One file for each distinct text or photo, so a killed run resumes, and seeds and variants share the work."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> Features | None:
        try:
            return load_file(self._path(key))
        except (FileNotFoundError, SafetensorError):  # A damaged file is computed and written anew.
            return None

    def put(self, key: str, features: Features) -> None:
        with replacing(self._path(key)) as scratch:
            scratch.write_bytes(save(features))

    def fill(self, encoders: Sequence[Encoder], posts: Iterable[Post], captioner: Captioner | None = None) -> None:
        posts = list(posts)
        if captioner:
            captioner.fill(posts, self.folder / f"captions-{versions.CAPTIONS}.jsonl")
            posts = captioner.captioned(posts)
        for encoder in encoders:
            if not encoder.private:
                self._fill_from(encoder, posts)

    def _fill_from(self, encoder: Encoder, posts: Sequence[Post]) -> None:
        distinct = {cache_key(encoder, post): post for post in posts}
        # Sorting by key length batches texts of similar length together, which reduces padding.
        missing = [distinct[key] for key in sorted(distinct, key=len) if not self._is_intact(key)]
        if not missing:
            return
        sample = self.features(encoder, missing[:: ceil(len(missing) / BATCH)])
        self._check_disk_space(len(missing) * sum(map(size_of, sample)) // len(sample))
        for start in tqdm(range(0, len(missing), BATCH), f"Encoding {next(iter(sample[0]))}", unit="batch"):
            self.features(encoder, missing[start : start + BATCH])

    def _is_intact(self, key: str) -> bool:
        """Find damaged files early: the forked worker that reads them later cannot run a backbone on a GPU."""
        try:
            with safe_open(self._path(key), "pt"):
                return True
        except (FileNotFoundError, SafetensorError):
            return False

    def _check_disk_space(self, needed: int) -> None:
        if needed > (free := shutil.disk_usage(self.folder).free):
            raise PostlensError(
                f"The features need about {needed / 1e9:.1f} GB, but '{self.folder}' has {free / 1e9:.1f} GB free; "
                "set POSTLENS_CACHE to a folder on a larger disk."
            )

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode()).hexdigest()
        return self.folder / f"features-{versions.FEATURES}" / name[:2] / f"{name}.safetensors"
