"""A one-sentence caption for each photo (MFFFND-Co, Eq. 14): looked up if already stored, and otherwise generated."""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import regex
import torch
import transformers
from cachetools import LRUCache
from filelock import FileLock
from PIL import Image
from tqdm import tqdm

from postlens.encoders.backbone import Backbone, repairing_damaged_files
from postlens.encoders.loading import caption_model, load_module, once
from postlens.files import assets, writing
from postlens.post import Photo, Post

PROMPT = "Write a short caption for this photo."
IMAGE_SIDE = 512  # At half this resolution, the captions are nonsense.
MAX_TOKENS = 32
BATCH = 8


class Captioner:
    def __init__(self, backbone: Backbone) -> None:
        """`backbone` is a vision-language model. Stored captions are reused only if its id and revision match."""
        self.author = {"captioner": backbone.id, "revision": backbone.revision}
        self.backbone = backbone
        self._stored = self._read(assets() / "captions.jsonl")
        self._recent: LRUCache[str, str] = LRUCache(1024)
        self._lock = threading.Lock()

    def captioned(self, posts: Sequence[Post]) -> list[Post]:
        """The `posts`, each with a caption. Existing captions are kept, and new ones are cached only in memory."""
        photos = {post.photo for post in posts if not post.caption}
        captions = {photo: caption for photo in photos if (caption := self._known(photo)) is not None}
        if unknown := [photo for photo in photos if photo not in captions]:
            captions |= dict(zip(unknown, self.generate(unknown), strict=True))
            with self._lock:
                self._recent.update({photo.sha256: captions[photo] for photo in unknown})
        return [post if post.caption else replace(post, caption=captions[post.photo]) for post in posts]

    def fill(self, posts: Iterable[Post], journal: Path) -> None:
        """Caption `posts` into the file `journal`, batch by batch, so that a killed run resumes."""
        journal.parent.mkdir(parents=True, exist_ok=True)
        self._stored |= self._read(journal)
        photos = dict.fromkeys(post.photo for post in posts if not post.caption)
        missing = [photo for photo in photos if photo.sha256 not in self._stored]
        for start in tqdm(range(0, len(missing), BATCH), "Captioning", unit="batch", disable=not missing):
            batch = missing[start : start + BATCH]
            captions = self.generate(batch)
            with writing(journal), FileLock(f"{journal}.lock"), journal.open("a", encoding="utf-8") as file:
                for photo, caption in zip(batch, captions, strict=True):
                    self._stored[photo.sha256] = caption
                    entry = {"sha256": photo.sha256, **self.author, "caption": caption}
                    file.write(f"\n{json.dumps(entry)}")  # The line before may have been cut off.

    @torch.no_grad()
    def generate(self, photos: Sequence[Photo]) -> list[str]:
        """A new caption for each of `photos`."""
        model: Any = load_module(caption_model, self.backbone)
        processor = load_processor(self.backbone)
        question = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}]
        inputs = processor(
            text=[processor.apply_chat_template(question, add_generation_prompt=True)] * len(photos),
            images=[[photo.upright().resize((IMAGE_SIDE, IMAGE_SIDE), Image.Resampling.LANCZOS)] for photo in photos],
            return_tensors="pt",
        ).to(model.device)
        answers = model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)[:, inputs.input_ids.shape[1] :]
        return [first_sentence(answer) for answer in processor.batch_decode(answers, skip_special_tokens=True)]

    def _known(self, photo: Photo) -> str | None:
        with self._lock:
            return self._stored.get(photo.sha256, self._recent.get(photo.sha256))

    def _read(self, path: Path) -> dict[str, str]:
        entries = _complete_entries(path.read_bytes() if path.exists() else b"")
        return {entry["sha256"]: entry["caption"] for entry in entries if self.author.items() <= entry.items()}


def _complete_entries(journal: bytes) -> Iterator[dict[str, str]]:
    for line in journal.splitlines():
        with suppress(ValueError):
            yield json.loads(line)


def first_sentence(answer: str) -> str:
    """Keep only the first sentence, since the token limit usually cuts the rest off midway."""
    return regex.split(r"(?<=\p{Ll}{2}[.!?])\s|\n", answer.strip())[0]


@once
@repairing_damaged_files
def load_processor(backbone: Backbone) -> Any:
    return transformers.AutoProcessor.from_pretrained(
        backbone.folder(), do_image_splitting=False, size={"longest_edge": IMAGE_SIDE}, trust_remote_code=False
    )


shared_captioner = once(Captioner)
