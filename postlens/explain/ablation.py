"""Attribution by ablation: leave out words, or a whole kind of input, and measure the change in log-odds."""

from collections.abc import Sequence
from itertools import product

import torch
from captum.attr import ShapleyValues
from torch import Tensor

from postlens.encoders.base import Encoder
from postlens.explain.attribution import AttributionTarget
from postlens.post import Post

PASSES = 14  # the most forward passes through the text backbone, which bounds an explanation's time


@torch.no_grad()
def omission_scores(target: AttributionTarget, encoders: Sequence[Encoder], passes: int = PASSES) -> Tensor:
    """Score words by leaving out phrases, for encoders that give one vector per text and none per token.

    Leaving out a single word would mostly measure broken grammar, so a phrase's content words share its score equally.
    In the strongest phrases, as far as `passes` allows, the words are also left out one by one.
    """
    scores, phrases = torch.zeros(len(target.words)), target.phrases
    # Omitting the only phrase would leave no text, so it scores 0 here; `explain` then gives it the text's share.
    totals = (
        losses(target, encoders, [phrase.indices for phrase in phrases]) if len(phrases) > 1 else [0.0] * len(phrases)
    )
    singles: list[int] = []
    for _, phrase in sorted(zip(totals, phrases, strict=True), key=lambda pair: -abs(pair[0])):
        if 1 < len(phrase.content) <= passes - len(phrases) - len(singles):
            singles += phrase.content
    scores[singles] = torch.tensor(losses(target, encoders, [[index] for index in singles]))
    for total, phrase in zip(totals, phrases, strict=True):
        content = list(phrase.content)
        scores[content] += (total - scores[content].sum()) / len(content)
    return scores


@torch.no_grad()
def losses(target: AttributionTarget, encoders: Sequence[Encoder], omitted: Sequence[Sequence[int]]) -> list[float]:
    """The drop in log-odds for each list of omitted words. Text-photo fit has its own share, so it is held fixed."""
    if not omitted:
        return []
    changed = target.encoded(encoders, [Post(target.text_without(indices)) for indices in omitted])
    return (target.log_odds() - target.log_odds(**changed, **target.held)).tolist()


def word_scores(target: AttributionTarget, feature_scores: dict[str, Tensor]) -> Tensor:
    """Sum per-token `feature_scores` into words, and add omission scores for the encoders without per-token rows."""
    by_token = [text for text in target.texts if not text.is_pooled]
    others = [encoder for encoder in target.model.wording_encoders if encoder not in by_token]
    words = target.tokens_to_words({text.feature: feature_scores[text.feature] for text in by_token})
    return words + omission_scores(target, others) if others else words


@torch.no_grad()
def shares(target: AttributionTarget) -> dict[str, float]:
    """Exact Shapley values of each kind of input, in log-odds. They sum to the change from the neutral post."""
    inputs = {
        "text": [text.feature for text in target.model.wording_encoders],
        "image": target.grids,
        **{fixed.name: [fixed.feature] for fixed in target.fixed},
    }
    given = target.features | target.held
    neutral = target.features | target.neutral | target.fixed_baselines
    # Captum visits every permutation of the inputs, so precompute all their subsets in one batch.
    combinations = list(product([0, 1], repeat=len(inputs)))
    batch = {
        feature: torch.cat([(given if present[index] else neutral)[feature] for present in combinations])
        for index, features in enumerate(inputs.values())
        for feature in features
    }
    outcomes = target.log_odds(**batch).cpu().view([2] * len(inputs))

    def outcome(present: Tensor) -> Tensor:
        return outcomes[tuple(present.long().T)]

    values = ShapleyValues(outcome).attribute(torch.ones(1, len(inputs)))
    return dict(zip(inputs, values[0].tolist(), strict=True))
