"""Semantic consistency between a post's text and its image's caption (Sec. 3.4)."""

from collections.abc import Mapping

import torch.nn.functional as F
from torch import Tensor

from .fusion import Sequence


def consistency(features: Mapping[str, Tensor]) -> Tensor:
    """Eq. 16: the cosine of the two texts' mean BERT vectors, (batch,)."""
    text = Sequence(features["words"], features["word_mask"])
    caption = Sequence(features["caption_words"], features["caption_word_mask"])
    return F.cosine_similarity(text.pooled(), caption.pooled())
