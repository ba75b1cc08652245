"""Word scores for an encoder that gives one vector for the whole text, and so no row that belongs to a word."""

from collections.abc import Sequence

import torch
from torch import Tensor

from postlens.encoders.base import Encoder
from postlens.explain.subject import Subject
from postlens.post import Post

PASSES = 14  # through the text backbone, which bounds the time that an explanation takes


@torch.no_grad()
def omission_scores(subject: Subject, encoders: Sequence[Encoder], passes: int = PASSES) -> Tensor:
    """A phrase scores what the answer loses without it. A lone word's loss would mostly measure broken grammar.

    Its words share that equally, except in the strongest phrases, where they are also left out one by one.
    """
    scores, phrases = torch.zeros(len(subject.words)), subject.phrases
    # Without its only phrase there would be no text. That one gets the text's share.
    totals = losses(subject, encoders, [each.places for each in phrases]) if len(phrases) > 1 else [0.0] * len(phrases)
    singles: list[int] = []
    for _, phrase in sorted(zip(totals, phrases, strict=True), key=lambda pair: -abs(pair[0])):
        if 1 < len(phrase.content) <= passes - len(phrases) - len(singles):
            singles += phrase.content
    scores[singles] = torch.tensor(losses(subject, encoders, [[place] for place in singles]))
    for total, phrase in zip(totals, phrases, strict=True):
        content = list(phrase.content)
        scores[content] += (total - scores[content].sum()) / len(content)
    return scores


@torch.no_grad()
def losses(subject: Subject, encoders: Sequence[Encoder], omitted: Sequence[Sequence[int]]) -> list[float]:
    """The fit of text and photo has a share of its own, so it stays as it was."""
    if not omitted:
        return []
    changed = subject.encoded(encoders, [Post(subject.text_without(places)) for places in omitted])
    return (subject.log_odds() - subject.log_odds(**changed, **subject.held)).tolist()


def word_scores(subject: Subject, at_seam: dict[str, Tensor]) -> Tensor:
    """From a score for each row of each text encoder's feature, or by omission where that has only one."""
    by_token = [text for text in subject.texts if not text.summarises]
    others = [each for each in subject.model.wording_encoders if each not in by_token]
    words = subject.tokens_to_words({text.feature: at_seam[text.feature] for text in by_token})
    return words + omission_scores(subject, others) if others else words
