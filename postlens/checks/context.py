"""What the checks know of a post."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from postlens.encoders.cache import FeatureCache
from postlens.factchecks.archive import Archive
from postlens.photos.credentials import Credentials, UnreadableCredentials, read_credentials
from postlens.photos.frames import framed
from postlens.photos.index import PhotoIndex
from postlens.photos.metadata import FileFacts, file_facts
from postlens.post import Photo, Post


@dataclass
class Context:
    """
    Attributes:
        post: With its `text`, `image` and `date`.
        indexes: Those in which its photo was looked up.
        matches: What they hold of it, as under `seen_before`.
        cache: For the features of a check that has encoders.
        precision: For those encoders.
        archives: Those in which to look its claim up.
        mismatched: Whether the detector finds that photo and text disagree.
    """

    post: Post
    indexes: Sequence[PhotoIndex]
    matches: Sequence[dict[str, Any]]
    cache: FeatureCache
    precision: torch.dtype = torch.float32
    archives: Sequence[Archive] = ()
    mismatched: bool = False

    @property
    def picture(self) -> Photo:
        """What is judged of the image: in a screenshot, the photo."""
        return framed(self.post).photo

    @cached_property
    def file(self) -> FileFacts:
        """What the image file says of itself."""
        return file_facts(self.post.photo)

    @property
    def credentials(self) -> Credentials | None:
        """The image file's Content Credentials, if it has any that can be read."""
        return self._credentials if isinstance(self._credentials, Credentials) else None

    @property
    def has_unreadable_credentials(self) -> bool:
        return isinstance(self._credentials, UnreadableCredentials)

    @property
    def has_remote_credentials(self) -> bool:
        """Whether the file has none of its own, and gives the address of some."""
        return not self.credentials and "provenance" in self.file.xmp

    @cached_property
    def _credentials(self) -> Credentials | UnreadableCredentials | None:
        try:
            return read_credentials(self.post.photo)
        except UnreadableCredentials as error:
            return error
