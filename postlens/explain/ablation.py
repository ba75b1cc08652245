"""Attribution by ablation: leaving out one word, or one kind of input.

Word scores for an encoder that gives one vector for the whole text, and so no row that belongs to a word.

How much of the answer came from each kind of input, by ablation.
"""

from collections.abc import Sequence
from itertools import product

import torch
from captum.attr import ShapleyValues
from torch import Tensor

from postlens.encoders.base import Encoder
from postlens.explain.attribution import AttributionTarget
from postlens.post import Post

PASSES = 14  # through the text backbone, which bounds the time that an explanation takes


@torch.no_grad()
def omission_scores(subject: AttributionTarget, encoders: Sequence[Encoder], passes: int = PASSES) -> Tensor:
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
def losses(subject: AttributionTarget, encoders: Sequence[Encoder], omitted: Sequence[Sequence[int]]) -> list[float]:
    """The fit of text and photo has a share of its own, so it stays as it was."""
    if not omitted:
        return []
    changed = subject.encoded(encoders, [Post(subject.text_without(places)) for places in omitted])
    return (subject.log_odds() - subject.log_odds(**changed, **subject.held)).tolist()


def word_scores(subject: AttributionTarget, at_seam: dict[str, Tensor]) -> Tensor:
    """From a score for each row of each text encoder's feature, or by omission where that has only one."""
    by_token = [text for text in subject.texts if not text.summarises]
    others = [each for each in subject.model.wording_encoders if each not in by_token]
    words = subject.tokens_to_words({text.feature: at_seam[text.feature] for text in by_token})
    return words + omission_scores(subject, others) if others else words


@torch.no_grad()
def shares(subject: AttributionTarget) -> dict[str, float]:
    """Exact Shapley values, in log-odds: they add up to the change from a post with every input neutral."""
    inputs = {
        "text": [text.feature for text in subject.model.wording_encoders],
        "image": subject.grids,
        **{each.name: [each.feature] for each in subject.fixed},
    }
    given = subject.features | subject.held
    neutral = subject.features | subject.neutral | subject.neutral_fixed
    # Captum walks through every order of the inputs; one batch holds all the combinations that it will meet.
    combinations = list(product([0, 1], repeat=len(inputs)))
    batch = {
        feature: torch.cat([(given if present[place] else neutral)[feature] for present in combinations])
        for place, features in enumerate(inputs.values())
        for feature in features
    }
    outcomes = subject.log_odds(**batch).cpu().view([2] * len(inputs))

    def outcome(present: Tensor) -> Tensor:
        return outcomes[tuple(present.long().T)]

    values = ShapleyValues(outcome).attribute(torch.ones(1, len(inputs)))
    return dict(zip(inputs, values[0].tolist(), strict=True))
