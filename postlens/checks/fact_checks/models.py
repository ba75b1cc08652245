"""The three multilingual models behind a match: a sentence embedder, a reranker, and one for textual entailment."""

from collections.abc import Sequence
from math import inf, log
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from postlens.encoders.backbone import Backbone, repairing_damaged_files
from postlens.encoders.loading import device, float_precision, from_transformers, load_module, once, text_model

EMBEDDER = Backbone(
    id="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    megabytes=471,
)
RERANKER = Backbone(
    id="cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", revision="1427fd652930e4ba29e8149678df786c240d8825", megabytes=471
)
ENTAILMENT = Backbone(
    id="MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", revision="8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c", megabytes=558
)
BACKBONES = (EMBEDDER, RERANKER, ENTAILMENT)
WIDTH = 384
START, PAD, END = 0, 1, 2
MAX_TOKENS, MAX_CLAIM_TOKENS = 126, 64
BATCH = 32


def embed(texts: Sequence[str]) -> np.ndarray:
    """Return unit-length sentence embeddings, as (texts, WIDTH)."""
    rows, vectors = [[START, *_ids(text), END] for text in texts], np.empty((len(texts), WIDTH), np.float32)
    by_length = np.argsort([len(row) for row in rows])  # to minimise padding
    for batch in (by_length[start : start + BATCH] for start in range(0, len(rows), BATCH)):
        tokens, mask = _run(load_module(text_model, EMBEDDER, float_precision()), [rows[index] for index in batch])
        vectors[batch] = nn.functional.normalize((tokens * mask[..., None]).sum(dim=1)).numpy()
    return vectors


def rerank(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """Return the log-odds that each post is relevant to its claim. The model does far worse if the post comes first."""
    rows = [[START, *_ids(claim)[:MAX_CLAIM_TOKENS], END, END, *_ids(post), END] for claim, post in pairs]
    return _run(load_module(_classifier, RERANKER, float_precision()), rows)[0][:, 0].tolist() if rows else []


@torch.inference_mode()
def entailment(post: str, claim: str) -> tuple[float, float]:
    """The probabilities that the post entails the claim, and that it contradicts it."""
    ids = _tokenizer(ENTAILMENT).encode(post[: 4 * MAX_TOKENS], claim[: 4 * MAX_CLAIM_TOKENS]).ids
    logits = load_module(_entailment_model, ENTAILMENT)(torch.tensor([ids], device=device())).logits
    entails, _, contradicts = logits[0].softmax(dim=0).tolist()
    return entails, contradicts


def rarity(word: str) -> float:
    """Return the log of a word's rank in the vocabulary, which lists the commonest words of 100 languages first."""
    tokenizer = _tokenizer(EMBEDDER)
    forms = (f"{start}{form}" for start in ("▁", "") for form in (word.lower(), word.capitalize()))
    return log(next(filter(None, map(tokenizer.token_to_id, forms)), tokenizer.get_vocab_size(False)))


def is_usually_capitalised(word: str) -> bool | None:
    """Whether the vocabulary ranks the word higher when capitalised, as for a name. `None` if it has neither form."""
    capital, lower = (_tokenizer(EMBEDDER).token_to_id(f"▁{form}") for form in (word.capitalize(), word.lower()))
    return (capital or inf) < (lower or inf) if capital or lower else None


@torch.inference_mode()
def _run(model: nn.Module, rows: Sequence[list[int]]) -> tuple[Tensor, Tensor]:
    ids = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=PAD).to(device())
    with torch.autocast(device().type, float_precision(), enabled=float_precision() != torch.float32):
        return model(ids, attention_mask=ids != PAD)[0].float().cpu(), (ids != PAD).cpu()


def _ids(text: str) -> list[int]:
    return _tokenizer(EMBEDDER).encode(text[: 20 * MAX_TOKENS], add_special_tokens=False).ids[:MAX_TOKENS]


def _classifier(backbone: Backbone) -> nn.Module:
    return from_transformers(transformers.AutoModelForSequenceClassification, backbone)


def _entailment_model(backbone: Backbone) -> nn.Module:
    """Load it in float32, except for the word embeddings: they stay memory-mapped in float16, which saves 770 MB."""
    model: Any = from_transformers(transformers.AutoModelForSequenceClassification, backbone, torch.float16)
    words = model.get_input_embeddings()
    words.register_forward_hook(lambda _layer, _ids, vectors: vectors.float())
    for parameter in set(model.parameters()) - {words.weight}:
        parameter.data = parameter.data.float()
    return model


@once
@repairing_damaged_files
def _tokenizer(backbone: Backbone) -> Tokenizer:
    """Load a tokenizer. The reranker reuses the embedder's: they share a vocabulary that takes much memory."""
    tokenizer = Tokenizer.from_file(str(backbone.folder() / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
