"""Words to BERT's vectors."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from postlens.encoders.backbone import Backbone, mending
from postlens.encoders.base import BackboneEncoder, Features
from postlens.encoders.loading import once, text_model
from postlens.encoders.preprocessing import Preprocessing, Span
from postlens.post import Post


class Reading(NamedTuple):
    """What the model reads of a text."""

    ids: list[int]
    spans: list[Span | None]  # each token's place in the text as typed; `None` for marks and padding
    cut: bool


def last_layer(layers: Sequence[Tensor]) -> Tensor:
    return layers[-1]


class TextEncoder(BackboneEncoder):
    """Gives `words`, which is what `combine` makes of the backbone's layers, and `word_mask`."""

    summarises = False  # whether `words` has one row for the whole text, and none for each token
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
            backbone: A transformers model of BERT's kind.
            preprocessing: How the text is cleaned, and where it is cut.
            combine: From the backbone's layers, each (batch, tokens, width), to (batch, tokens, ..., width).
            prefix: Goes before the name of each feature, so that a model's encoders stay apart.
            dtype: Of the matrix products. A private backbone always uses float32.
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
        """Those of `text` as the tokenizer spells them. With `marks`, an empty one stands for each that it adds."""
        reading, spelling = self.read(text), load_tokenizer(self.backbone).id_to_token
        spelt = (
            (spelling(id) or "").lstrip("▁Ġ") if span else ""
            for id, span in zip(reading.ids, reading.spans, strict=True)
        )
        return [token for token in spelt if token or marks]

    def read_characters(self, text: str) -> set[int]:
        """The places in `text` of those that reach the model, and not as its mark for an unknown word."""
        tokenizer, cleaned = load_tokenizer(self.backbone), self.preprocessing.clean(text)
        tokens, unknown = (
            self._tokens(cleaned.text)[0],
            tokenizer.token_to_id(getattr(tokenizer.model, "unk_token", "") or ""),
        )
        spans = (span for id, span in zip(tokens.ids, tokens.offsets, strict=True) if id != unknown)
        places = (place for span in spans for place in range(*span) if not cleaned.text[place].isspace())
        return {typed for place in places for typed in range(*cleaned.origins[place])}

    def read_length(self, cleaned: str) -> int:
        """How many characters of a `cleaned` text lie before the cut."""
        return max((end for _, end in self._tokens(cleaned)[0].offsets), default=0)

    def _tokens(self, cleaned: str) -> tuple[Encoding, bool]:
        """And whether they were cut."""
        tokenizer = load_tokenizer(self.backbone)
        tokens = tokenizer.encode(cleaned, add_special_tokens=False)
        room = self.preprocessing.max_tokens - tokenizer.num_special_tokens_to_add(False)
        cut = len(tokens) > room
        tokens.truncate(room)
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
        """The same length and the same [CLS] and [SEP], with [PAD] for every word: a text that says nothing."""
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
    """Gives `caption_words` and `caption_word_mask`, through the very model that reads the text."""

    reads_caption = True

    def __init__(self, text_encoder: TextEncoder) -> None:
        """`text_encoder` lends its backbone and its settings."""
        backbone, preprocessing, combine = text_encoder.backbone, text_encoder.preprocessing, text_encoder.combine
        super().__init__(backbone, preprocessing, combine, prefix="caption_", dtype=text_encoder.dtype)
        self.text_encoder = text_encoder

    @property
    def module(self) -> torch.nn.Module:
        return self.text_encoder.module

    def text_of(self, post: Post) -> str:
        return post.caption or ""


@once
@mending
def load_tokenizer(backbone: Backbone) -> Tokenizer:
    """The bare tokenizer, which unlike its wrapper keeps no settings from call to call and is safe in threads."""
    folder = backbone.folder()
    if backbone.is_siglip:  # Its file needs none of the wrapper's settings, which would build the vocabulary twice.
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.add_special_tokens(["<mask>"])  # which the wrapper alone counts among them
    else:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # A typed "[SEP]" is text.
    return tokenizer
