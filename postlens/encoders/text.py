"""Encoders that turn a text or a caption into token vectors, with a BERT-like backbone."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from postlens.encoders.backbone import Backbone, repairing_damaged_files
from postlens.encoders.base import BackboneEncoder, Features
from postlens.encoders.loading import once, text_model
from postlens.encoders.preprocessing import Preprocessing, Span
from postlens.post import Post


class Reading(NamedTuple):
    """A tokenised text, as the model receives it."""

    ids: list[int]
    spans: list[Span | None]  # each token's span in the original text; `None` for special tokens and padding
    cut: bool  # whether the text was truncated


def last_layer(layers: Sequence[Tensor]) -> Tensor:
    return layers[-1]


class TextEncoder(BackboneEncoder):
    """Outputs `words`, which `combine` computes from the backbone's hidden states, and `word_mask`."""

    is_pooled = False  # whether `words` has a single row for the whole text, instead of one per token
    build = staticmethod(text_model)

    def __init__(
        self,
        backbone: Backbone,
        preprocessing: Preprocessing,
        combine: Callable[[Sequence[Tensor]], Tensor] = last_layer,
        *,
        prefix: str = "",
        dtype: torch.dtype = torch.float32,
    ) -> None:
        """
        Args:
            backbone: A BERT-like transformers model.
            preprocessing: How the text is cleaned, and where it is truncated.
            combine: Maps the backbone's hidden states, each (batch, tokens, width), to (batch, tokens, ..., width).
            prefix: Prepended to each feature's name, so that the features of a model's encoders do not collide.
            dtype: The dtype of matrix multiplications. A trainable backbone always uses float32.
        """
        super().__init__(backbone, preprocessing, prefix=prefix, dtype=dtype)
        self.combine = combine
        self.feature, self.mask_feature = f"{prefix}words", f"{prefix}word_mask"

    def text_of(self, post: Post) -> str:
        return post.text

    def read(self, text: str) -> Reading:
        cleaned = self.preprocessing.clean(text)
        tokens, cut = self._tokens(cleaned.text)
        return Reading(tokens.ids, [cleaned.token_span(*span) for span in tokens.offsets], cut)

    def tokens(self, text: str, marks: bool = False) -> list[str]:
        """The tokens of `text` as strings. With `marks`, each special token is included as an empty string."""
        reading, id_to_token = self.read(text), load_tokenizer(self.backbone).id_to_token
        tokens = (
            (id_to_token(id) or "").lstrip("▁Ġ") if span else ""
            for id, span in zip(reading.ids, reading.spans, strict=True)
        )
        return [token for token in tokens if token or marks]

    def read_characters(self, text: str) -> set[int]:
        """The indices of the characters in `text` that reach the model, other than as an unknown token."""
        tokenizer, cleaned = load_tokenizer(self.backbone), self.preprocessing.clean(text)
        tokens, unknown = (
            self._tokens(cleaned.text)[0],
            tokenizer.token_to_id(getattr(tokenizer.model, "unk_token", "") or ""),
        )
        spans = (span for id, span in zip(tokens.ids, tokens.offsets, strict=True) if id != unknown)
        indices = (index for span in spans for index in range(*span) if not cleaned.text[index].isspace())
        return {original for index in indices for original in range(*cleaned.origins[index])}

    def read_length(self, cleaned: str) -> int:
        """How many characters of a `cleaned` text remain after truncation."""
        return max((end for _, end in self._tokens(cleaned)[0].offsets), default=0)

    def _tokens(self, cleaned: str) -> tuple[Encoding, bool]:
        """Tokenise and truncate a `cleaned` text. Return the tokens, and whether any were dropped."""
        tokenizer = load_tokenizer(self.backbone)
        tokens = tokenizer.encode(cleaned, add_special_tokens=False)
        limit = self.preprocessing.max_tokens - tokenizer.num_special_tokens_to_add(False)
        cut = len(tokens) > limit
        tokens.truncate(limit)
        return tokenizer.post_process(tokens), cut

    def key(self, post: Post) -> str:
        return repr((self.combine.__module__, self.combine.__qualname__, self.read(self.text_of(post)).ids))

    def prepare(self, post: Post) -> Features:
        ids = torch.tensor(self.read(self.text_of(post)).ids)
        return {f"{self.prefix}token_ids": ids, self.mask_feature: torch.ones_like(ids, dtype=torch.bool)}

    def run(self, batch: Features) -> Features:
        ids, mask = batch[f"{self.prefix}token_ids"], batch[self.mask_feature]
        words = self.words(self.embed(ids), mask)
        return {self.feature: words, self.mask_feature: mask[:, : words.shape[1]]}

    def unpad(self, features: Features) -> Features:
        length = int(features[self.mask_feature].sum())
        return {name: values[:length] for name, values in features.items()}

    def widths(self, post: Post) -> dict[str, int]:
        return {f"{self.prefix}word_width": self.encode([post])[0][self.feature].shape[-1]}

    def blanked(self, ids: Tensor) -> Tensor:
        """An attribution baseline for `ids`: [CLS] and [SEP] are kept, and every other token becomes [PAD]."""
        blank = ids.clone()
        blank[..., 1:-1] = self.padding
        return blank

    @property
    def padding(self) -> int:
        tokenizer = load_tokenizer(self.backbone)
        return tokenizer.token_to_id("[PAD]") or tokenizer.token_to_id("<pad>") or 0

    def embed(self, ids: Tensor) -> Tensor:
        model: Any = self.module
        return model.get_input_embeddings()(ids.to(self.device))

    def words(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        mask = mask.to(self.device)
        with self.autocast():
            layers = self.module(inputs_embeds=embeddings, attention_mask=mask, output_hidden_states=True).hidden_states
        return self.combine(layers[1:]).float()


class CaptionEncoder(TextEncoder):
    """Outputs `caption_words` and `caption_word_mask`, using the same backbone that encodes the post's text."""

    reads_caption = True

    def __init__(self, text_encoder: TextEncoder) -> None:
        """Share the backbone and the settings of `text_encoder`."""
        backbone, preprocessing, combine = text_encoder.backbone, text_encoder.preprocessing, text_encoder.combine
        super().__init__(backbone, preprocessing, combine, prefix="caption_", dtype=text_encoder.dtype)
        self.text_encoder = text_encoder

    @property
    def module(self) -> torch.nn.Module:
        return self.text_encoder.module

    def text_of(self, post: Post) -> str:
        return post.caption or ""


@once
@repairing_damaged_files
def load_tokenizer(backbone: Backbone) -> Tokenizer:
    """The raw tokenizer. Unlike the transformers wrapper, it keeps no settings between calls and is thread-safe."""
    folder = backbone.folder()
    if (
        backbone.is_siglip
    ):  # Skip the wrapper: this file needs none of its settings, and it builds the vocabulary twice.
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.add_special_tokens(["<mask>"])  # Only the wrapper would otherwise register this one.
    else:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # A typed "[SEP]" is text.
    return tokenizer
