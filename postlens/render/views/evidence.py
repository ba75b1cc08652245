"""An explanation as HTML: coloured words, heatmap, attention, modality shares and model internals."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from scipy.special import expit, logit
from torch import Tensor

from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.readouts import Attention
from postlens.encoders.preprocessing import Span
from postlens.explain.attribution import Completeness
from postlens.explain.explanation import DEVIATIONS, Explanation, variety_of
from postlens.explain.faithfulness import PARTS, SHARES_DELETED, Deletion
from postlens.explain.methods import method_named
from postlens.explain.words import Phrase, Word
from postlens.post import Photo
from postlens.render.plots.chart import inline_svg
from postlens.render.plots.heatmaps import (
    attention_strengths,
    gate_curves,
    histogram_preview,
    histograms,
    spotlight,
    word_attention_strengths,
    word_strength,
)
from postlens.render.views.templating import data_uri, render

MIN_WORD_SCORE = 0.05  # log-odds; a detector that looks for signs of a fake colours no word below this
MAX_UNIFORM_SPREAD = 0.1  # Attention counts as uniform if its std / mean over regions is below this.
MIN_MAP_CORRELATION = 0.8  # The words' maps are called the same if their mean correlation is above this.
USUAL_QUANTILES = [0.05, 0.95]  # of a signal, over the held-out posts
SPOTLIGHT_SIZE = (64, 64)  # small, since the page gets one for each word
LOOKED = "Bright is where the model looked for this word. That does not mean that the photo shows it."
LOOKED_NOWHERE = "The model found no region to look at for this word."


class TextRun(NamedTuple):
    text: str
    score: float | None = None  # None if it is not coloured
    strength: float = 0  # the colour's intensity, from 0 to 1
    unread: bool = False


def marked_parts(
    explanation: Explanation, spans: Sequence[Span], colours: bool = True
) -> Iterator[tuple[int | None, list[TextRun]]]:
    """Splits the whole text into (span index, runs of equal colour). The index is `None` between the `spans`."""
    text = explanation.post.text
    span_of_character: list[int | None] = [None] * len(text)
    marks: list[tuple[float | None, float, bool]] = [(None, 0, False)] * len(text)
    for span_index, (start, end) in enumerate(spans):
        span_of_character[start:end] = [span_index] * (end - start)
    for item in _coloured(explanation) if colours else ():
        mark = item.score * explanation.shown_scale, word_strength(item.score * explanation.colour_scale), False
        marks[item.start : item.end] = [mark] * len(item.text)
    for start, end in explanation.unread:
        marks[start:end] = [(None, 0, True)] * (end - start)
    for part_index, indices in groupby(range(len(text)), span_of_character.__getitem__):
        runs = groupby(indices, marks.__getitem__)
        yield part_index, [TextRun("".join(text[index] for index in run), *mark) for mark, run in runs]


def _colours_words(explanation: Explanation) -> bool:
    """A detector that looks for signs of a fake colours words only if the text as a whole counts toward fake."""
    return explanation.prediction.signs is None or explanation.shares["text"] > 0


def _coloured(explanation: Explanation) -> Sequence[Word | Phrase]:
    if not _colours_words(explanation):
        return []
    words = [explanation.words[index] for phrase in explanation.phrases for index in phrase.content]
    if explanation.prediction.signs is not None:
        return [word for word in words if word.score >= MIN_WORD_SCORE]
    # A phrase scored by omitting it gets one colour, as the split of its score among its words is far less reliable.
    return explanation.phrases if explanation.uses_occlusion else words


class Token(NamedTuple):
    space: str  # the text between the previous token and this one
    text: str
    has_map: bool = True


def attention(photo: Photo, tokens: Sequence[Token], maps: Sequence[Attention]) -> Markup:
    """Clickable words that show their attention over the photo. Each map's weights are (tokens, rows, columns)."""
    if not (maps and (mapped := [index for index, token in enumerate(tokens) if token.has_map])):
        return Markup()
    strengths = [attention_strengths(each.weights.double().numpy(), each.signed).round(2) for each in maps]
    word_maps = {
        index: [
            {"rows": rows[index].tolist(), "range": "{:.3f} to {:.3f}".format(*each.weights[index].aminmax())}
            for each, rows in zip(maps, strengths, strict=True)
        ]
        for index in mapped
    }
    remarks = [attention_remark(each.weights[mapped]) for each in maps]
    return render("attention", photo=photo, tokens=tokens, maps=maps, word_maps=word_maps, remarks=remarks)


def attention_remark(weights: Tensor) -> str:
    """A caveat for attention that is uniform, or the same for every word, since any map looks meaningful."""
    variety = variety_of(weights)
    if variety.between_regions < MAX_UNIFORM_SPREAD:
        return "This attention is almost even over the photo, so it points at nothing."
    if variety.likeness > MIN_MAP_CORRELATION:
        return "Every word gets almost the same map, so it ties no word to a region."
    return ""


class Spotlight(NamedTuple):
    word: Word
    layer: str  # a data URI of the layer that darkens the rest of the photo
    reading: str
    found: bool
    interest: float  # The word with the most is shown first.


def spotlights_of(explanation: Explanation, remark: str) -> Iterator[Spotlight]:
    """Each word's map from the model's last cross-attention. A `remark` on all the maps replaces their reading."""
    internals = explanation.internals
    maps: Any = internals.attention[-1].weights.abs().numpy() if internals.attention else []
    words = explanation.typed_words if internals.can_find_nothing else explanation.words
    for word, weights, attends, found in zip(words, maps, internals.attending, internals.has_map, strict=False):
        if attends and any(map(str.isalnum, word.text)):
            layer = data_uri(spotlight(word_attention_strengths(weights) * found, SPOTLIGHT_SIZE))
            interest = weights.sum() if internals.can_find_nothing else abs(word.score)
            yield Spotlight(word, layer, (remark or LOOKED) if found else LOOKED_NOWHERE, found, interest)


def evidence_in_steps(explanation: Explanation, offer: str = "") -> Iterator[Markup]:
    """If the words' colours need passes through the backbone, the pictures come first without them."""
    if explanation.uses_occlusion and _colours_words(explanation):
        yield evidence(explanation, offer, colours=False)
    yield evidence(explanation, offer)


def evidence(explanation: Explanation, offer: str = "", colours: bool = True) -> Markup:
    """`offer` names a detector with supervised attention, which is suggested if this one's is uninformative."""
    prediction, internals, checkpoint = explanation.prediction, explanation.internals, explanation.detector.checkpoint
    is_supervised = internals.can_find_nothing or not any(internals.has_map)
    remark = "" if is_supervised else attention_remark(internals.attention[-1].weights[internals.has_map])
    spotlights = list(spotlights_of(explanation, remark))
    readings = [
        (signal, prediction.signals[name], checkpoint.predictions[name].quantile(USUAL_QUANTILES))
        for name, signal in checkpoint.signals.items()
        if signal.scale and name in prediction.signals
    ]
    return render(
        "evidence",
        explanation=explanation,
        finds_signs=prediction.signs is not None,
        whole_photo=explanation.shares["image"] * explanation.colour_scale,
        parts_of_text=list(
            marked_parts(explanation, [(each.word.start, each.word.end) for each in spotlights], colours)
        ),
        awaits_colours=not colours,
        has_coloured_words=colours and bool(_coloured(explanation)),
        attention=internals.attention[-1] if spotlights else None,
        spotlights=spotlights,
        chosen=max(range(len(spotlights)), key=lambda index: spotlights[index].interest, default=None),
        is_flat=bool(remark),
        offer=remark and offer,
        dotted=checkpoint.config.unsure.mismatched(prediction.signals) and not all(each.found for each in spotlights),
        readings=readings,
        has_sdc=any(signal.module == "SDC" for signal, *_ in readings),
        histograms=[(panel, histogram_preview(panel)) for panel in internals.histograms],
        method=method_named(explanation.method),
        completeness=explanation.completeness and completeness_line(explanation.completeness, explanation.shown_scale),
    )


def shares(explanation: Explanation) -> Markup:
    prediction = explanation.prediction
    shown = {name: share * explanation.shown_scale for name, share in explanation.shares.items()}
    end = prediction.logit if prediction.output and prediction.logit is not None else logit(prediction.p_fake)
    return render(
        "shares",
        explanation=explanation,
        shares=shown,
        ends=expit([end - sum(shown.values()), end]),
        total_share=max(sum(map(abs, shown.values())), 1),
        method=method_named(explanation.method),
    )


def inside(checkpoint: Checkpoint, explanation: Explanation) -> Markup:
    text, words, internals = explanation.post.text, explanation.words, explanation.internals
    ends = [0, *(word.end for word in words)]
    tokens = [
        Token(text[end : word.start], word.text, has_map)
        for end, word, has_map in zip(ends, words, internals.has_map, strict=False)
    ]
    return render(
        "inside",
        attention=attention(explanation.post.photo, tokens, internals.attention),
        gates=_gates(checkpoint, explanation),
        panels=[(panel, Markup(inline_svg(histograms(panel)))) for panel in internals.histograms],
    )


def check(deletions: Mapping[str, Deletion], scale: float) -> Markup:
    return render("message", text=check_line(deletions, scale), kind="check")


def check_line(deletions: Mapping[str, Deletion], scale: float) -> str:
    """Describes the deletion test. Here and in `completeness_line`, `scale` is the explanation's `shown_scale`."""
    findings = [
        f"{PARTS[part]}, it did {'better' if deletion.advantage > 0 else 'no better'} than chance "
        f"({scale * np.mean(deletion.ranked):+.2f} against {scale * np.mean(deletion.random):+.2f})"
        for part, deletion in deletions.items()
    ]
    return (
        f"We took away the top-ranked {SHARES_DELETED[0]:.0%} to {SHARES_DELETED[-1]:.0%}, then as much at random, "
        f"to see how far the answer weakens, in log-odds: {'; '.join(findings)}."
    )


def completeness_line(completeness: Completeness, scale: float) -> str:
    return (
        f"{'This map is unreliable. ' if completeness.unreliable else ''}"
        f"Completeness error: {scale * completeness.error:.3f}. "
        f"The scores should add up to {scale * completeness.change:+.3f}, "
        "the change in log-odds from a blank post, and miss it by that much."
    )


def _gates(checkpoint: Checkpoint, explanation: Explanation) -> dict[str, object] | None:
    if not (curves := explanation.internals.gate_curves):
        return None
    held_out = checkpoint.predictions
    figure = gate_curves(
        DEVIATIONS,
        {checkpoint.signals[name].title: curve for name, curve in curves.items()},
        this_post=float(explanation.prediction.signals["deviation"]),
        usual=(held_out.deviation.min(), held_out.deviation.max()),
    )
    return {"plot": Markup(inline_svg(figure)), "movement": max(np.ptp(held_out[name]) for name in curves)}
