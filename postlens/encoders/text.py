"""Words to BERT's vectors."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from operator import itemgetter
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor

from postlens.encoders.backbones import once, text_model
from postlens.encoders.base import BackboneEncoder, Features
from postlens.encoders.hub import Backbone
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

    prefix = ""
    summarises = False  # whether `words` has one row for the whole text, and none for each token
    build = staticmethod(text_model)

    def __init__(
        self,
        backbone: Backbone,
        preprocessing: Preprocessing,
        combine: Callable[[Sequence[Tensor]], Tensor] = last_layer,
    ) -> None:
        super().__init__(backbone)
        self.preprocessing = preprocessing
        self.combine = combine

    def text_of(self, post: Post) -> str:
        return post.text

    def read(self, text: str) -> Reading:
        tokenizer, cleaned = load_tokenizer(self.backbone), self.preprocessing.clean(text)
        tokens = tokenizer.encode(cleaned.text, add_special_tokens=False)
        room = self.preprocessing.max_tokens - tokenizer.num_special_tokens_to_add(False)
        cut = len(tokens) > room
        tokens.truncate(room)
        tokens = tokenizer.post_process(tokens)
        return Reading(tokens.ids, [cleaned.typed_span(*span) if span[1] else None for span in tokens.offsets], cut)

    def key(self, post: Post) -> str:
        combine = f"{self.combine.__module__}.{self.combine.__qualname__}"
        return repr((self.prefix, self.backbone.id, self.backbone.revision, combine, self.read(self.text_of(post)).ids))

    def prepare(self, post: Post) -> Features:
        ids = torch.tensor(self.read(self.text_of(post)).ids)
        return {f"{self.prefix}token_ids": ids, f"{self.prefix}word_mask": torch.ones_like(ids, dtype=torch.bool)}

    def run(self, batch: Features) -> Features:
        ids, mask = itemgetter(f"{self.prefix}token_ids", f"{self.prefix}word_mask")(batch)
        return {f"{self.prefix}words": self.words(self.embed(ids), mask), f"{self.prefix}word_mask": mask}

    def unpad(self, features: Features) -> Features:
        length = int(features[f"{self.prefix}word_mask"].sum())
        return {name: values[:length] for name, values in features.items()}

    def blanked(self, ids: Tensor) -> Tensor:
        """The same length and the same [CLS] and [SEP], with [PAD] for every word: a text that says nothing."""
        blank = ids.clone()
        blank[..., 1:-1] = load_tokenizer(self.backbone).token_to_id("[PAD]") or 0
        return blank

    def embed(self, ids: Tensor) -> Tensor:
        model: Any = self.module
        return model.get_input_embeddings()(ids.to(self.device))

    def words(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        mask = mask.to(self.device)
        with self.precision():
            layers = self.module(inputs_embeds=embeddings, attention_mask=mask, output_hidden_states=True).hidden_states
        return self.combine(layers[1:]).float()


class CaptionEncoder(TextEncoder):
    """Gives `caption_words` and `caption_word_mask`, through the very model that reads the text."""

    prefix = "caption_"

    def __init__(self, text_encoder: TextEncoder) -> None:
        super().__init__(text_encoder.backbone, text_encoder.preprocessing, text_encoder.combine)
        self.text_encoder = text_encoder

    @property
    def module(self) -> torch.nn.Module:
        return self.text_encoder.module

    def precision(self) -> AbstractContextManager[object]:
        return self.text_encoder.precision()

    def text_of(self, post: Post) -> str:
        return post.caption or ""


@once
def load_tokenizer(backbone: Backbone) -> Tokenizer:
    """The bare tokenizer, which unlike its wrapper keeps no settings from call to call and is safe in threads."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(backbone.folder(), trust_remote_code=False).backend_tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # A typed "[SEP]" is text.
    return tokenizer
