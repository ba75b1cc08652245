"""Encodes each content word separately, because the text tower's token states are not aligned with image regions."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import regex
import torch
from safetensors import safe_open
from torch import Tensor

from postlens.encoders.base import Encoder, Features
from postlens.encoders.languages import FUNCTION_WORDS, language_for
from postlens.encoders.preprocessing import Span
from postlens.encoders.text import TextEncoder
from postlens.files import assets
from postlens.post import Post

if TYPE_CHECKING:
    from postlens.encoders.cache import FeatureCache

COMMON_WORDS = "words.safetensors"
WORD = regex.compile(r"\w+(?:['’]\w+)*")
HAS_LETTERS = regex.compile(r"\p{L}\p{M}*\p{L}|\p{Han}")  # two letters or a Chinese character; not a number


class ContentWord(NamedTuple):
    text: str
    span: Span  # in the original text


class ContentWordEncoder(Encoder):
    """Outputs `content_words` and `content_word_mask`, using the same backbone that encodes the whole text."""

    feature, mask_feature = "content_words", "content_word_mask"

    def __init__(self, text: TextEncoder) -> None:
        self.text, self.private = text, text.private

    @property
    def identity(self) -> str:
        return f"{super().identity} {self.text.identity}"

    def key(self, post: Post) -> str:
        return repr([word.text for word in self.words_of(post.text)])

    def words_of(self, text: str) -> list[ContentWord]:
        """The content words of `text`, up to the point where the text encoder truncates it."""
        cleaned = self.text.preprocessing.clean(text)
        truncated = cleaned.text[: self.text.read_length(cleaned.text)]
        function_words = FUNCTION_WORDS[language_for(truncated)]
        return [
            ContentWord(word[0], cleaned.typed_span(*word.span()))
            for word in WORD.finditer(truncated)
            if HAS_LETTERS.search(word[0]) and word[0].lower().replace("’", "'") not in function_words
        ]

    def encode_with(self, cache: "FeatureCache", posts: Sequence[Post]) -> list[Features]:
        """A word costs as much as a whole text, so common words ship precomputed and others are cached one by one."""
        words, vectors = [[word.text for word in self.words_of(post.text)] for post in posts], self.common_words()
        new = list({word for post_words in words for word in post_words} - vectors.keys())
        encoded = (output[self.text.feature] for output in cache.features(self.text, [Post(word) for word in new]))
        vectors, empty = vectors | dict(zip(new, encoded, strict=True)), cache.pooled(self.text, posts)[:0]
        rows = (torch.cat([empty, *(vectors[word].float() for word in post_words)]) for post_words in words)
        return [{self.feature: row, self.mask_feature: torch.ones(len(row), dtype=torch.bool)} for row in rows]

    @property
    def author(self) -> str:
        """The backbone and settings that determine a word's vector. The shipped vectors are used only if it matches."""
        return f"{self.text.backbone.id}@{self.text.backbone.revision}, {self.text.preprocessing.max_tokens} tokens"

    def common_words(self) -> dict[str, Tensor]:
        author, vectors = shipped_words()
        return vectors if author == self.author else {}

    def prepare(self, post: Post) -> Features:
        ids = [self.text.read(word.text).ids for word in self.words_of(post.text)]
        return {
            "content_token_ids": torch.tensor(ids, dtype=torch.long).view(-1, self.text.preprocessing.max_tokens),
            self.mask_feature: torch.ones(len(ids), dtype=torch.bool),
        }

    def run(self, batch: Features) -> Features:
        ids, mask = batch["content_token_ids"], batch[self.mask_feature].to(self.text.device)
        # A dummy first row, dropped below, because the text tower fails on an empty batch.
        rows = torch.cat([ids.new_zeros(1, ids.shape[2]), ids[mask.to(ids.device)]])
        vectors = self.text.words(self.text.embed(rows), torch.ones_like(rows))[1:, 0]
        padded = vectors.new_zeros(*mask.shape, vectors.shape[1]).masked_scatter(mask[..., None], vectors)
        return {self.feature: padded, self.mask_feature: mask}

    def unpad(self, features: Features) -> Features:
        return {name: values[features[self.mask_feature]] for name, values in features.items()}


@cache
def shipped_words() -> tuple[str, dict[str, Tensor]]:
    """The `author` string of the encoder that computed the shipped vectors, and each word's vector: (1, width)."""
    with safe_open(assets() / COMMON_WORDS, "pt") as file:
        metadata = file.metadata()
        return metadata["author"], dict(
            zip(metadata["words"].split(), file.get_tensor("vectors")[:, None], strict=True)
        )
