"""An explanation as HTML.

A post's text, cut into the stretches that a page marks alike.

Attention maps that a click on a word paints over the photo.

The second picture of an explanation: the photo, lit where a word looks or where a phrase fits.

An explanation: coloured words, the heatmap, the fit map, the shares, and what goes on inside the model.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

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
from postlens.explain.fit_map import FOUND_FROM
from postlens.explain.methods import method_named
from postlens.explain.words import Phrase, Word
from postlens.post import Photo
from postlens.render.plots.chart import inline_svg
from postlens.render.plots.heatmaps import (
    attention_strengths,
    fit_strengths,
    gate_curves,
    histograms,
    looking_strengths,
    spotlight,
    word_strength,
)
from postlens.render.views.templating import OVERLAY_SIZE, data_uri, render

LEAST_SIGN = 0.05  # log-odds


class Stretch(NamedTuple):
    text: str
    score: float | None = None  # if it is coloured
    strength: float = 0  # of that colour
    unread: bool = False


def marked_parts(explanation: Explanation, spans: Sequence[Span]) -> Iterator[tuple[int | None, list[Stretch]]]:
    """Each of the `spans` by its number, and what lies between them. Together they are the text as typed."""
    text = explanation.post.text
    numbers: list[int | None] = [None] * len(text)
    marks: list[tuple[float | None, float, bool]] = [(None, 0, False)] * len(text)
    for number, (start, end) in enumerate(spans):
        numbers[start:end] = [number] * (end - start)
    for each in _coloured(explanation):
        mark = each.score * explanation.shown_scale, word_strength(each.score * explanation.colour_scale), False
        marks[each.start : each.end] = [mark] * len(each.text)
    for start, end in explanation.unread:
        marks[start:end] = [(None, 0, True)] * (end - start)
    for span_number, places in groupby(range(len(text)), numbers.__getitem__):
        runs = groupby(places, marks.__getitem__)
        yield span_number, [Stretch("".join(text[place] for place in run), *mark) for mark, run in runs]


def _coloured(explanation: Explanation) -> Sequence[Word | Phrase]:
    words = [explanation.words[place] for phrase in explanation.phrases for place in phrase.content]
    if explanation.prediction.signs is not None:  # No word may point to fake in a text that does not.
        return [word for word in words if word.score >= LEAST_SIGN and explanation.shares["text"] > 0]
    # A phrase that was left out whole is coloured whole: how its words share the score is far less sure.
    return explanation.phrases if explanation.by_omission else words


EVEN, UNEVEN, ALIKE = 0.1, 0.3, 0.8


class Piece(NamedTuple):
    space: str  # that goes before it
    text: str
    read: bool = True


def attention(photo: Photo, pieces: Sequence[Piece], maps: Sequence[Attention]) -> Markup:
    """The weights of each of the `maps` are (pieces, rows, columns)."""
    if not (maps and (read := [place for place, piece in enumerate(pieces) if piece.read])):
        return Markup()
    strengths = [attention_strengths(each.weights.double().numpy(), each.signed).round(2) for each in maps]
    painted = {
        place: [
            {"rows": rows[place].tolist(), "range": "{:.3f} to {:.3f}".format(*each.weights[place].aminmax())}
            for each, rows in zip(maps, strengths, strict=True)
        ]
        for place in read
    }
    remarks = [attention_remark(each.weights[read]) for each in maps]
    return render("attention", photo=photo, pieces=pieces, maps=maps, painted=painted, remarks=remarks)


def attention_remark(weights: Tensor) -> str:
    """Any map looks as if it pointed at something, so one that does not says so."""
    variety = variety_of(weights)
    if variety.between_regions < EVEN:
        favours = " It does favour some words: their weights differ." if variety.between_words > UNEVEN else ""
        return f"Here it is almost even over the photo, so it points at nothing in it.{favours}"
    if variety.likeness > ALIKE:
        return "Here every word gets almost the same map, so it ties no word to a region."
    return ""


MOST_OF_THE_PHOTO = 0.65
LONGEST_QUOTE = 60


class Light(NamedTuple):
    layer: str
    line: str
    found: bool = True


class Lights(NamedTuple):
    spans: list[Span]  # what can be clicked in the text
    each: list[Light]
    first: Light  # before any click
    chosen: int | None = None  # the place of that among the others


def attention_lights(explanation: Explanation) -> Lights | None:
    """It starts with the word that is surest to find something."""
    internals = explanation.internals
    if not (places := [place for place, attends in enumerate(internals.attending) if attends]):
        return None
    words, maps = [explanation.words[place] for place in places], internals.attention[-1].weights[places]
    found = [internals.has_map[place] for place in places]
    each = [
        _light(looking_strengths(weights.numpy()), f"Attention: where {_quoted(word.text)} looks")
        if has_map
        else _light(np.zeros(weights.shape), f"Attention: {_quoted(word.text)} finds nothing")
        for word, weights, has_map in zip(words, maps, found, strict=True)
    ]
    spans, chosen = [(word.start, word.end) for word in words], int(maps.flatten(1).sum(dim=1).argmax())
    if not any(found):
        return Lights(spans, each, each[0]._replace(line="Attention: no word finds anything"))
    return Lights(spans, each, each[chosen], chosen)


def fit_lights(explanation: Explanation) -> Lights | None:
    if not ((fit := explanation.fit) and fit.legible):
        return None
    each = [
        _fit_light(_quoted(phrase.text), scores)
        for phrase, scores in zip(explanation.phrases, fit.phrases, strict=True)
    ]
    spans = [(phrase.start, phrase.end) for phrase in explanation.phrases]
    return Lights(spans, each, _fit_light("the text", fit.regions, broad=True))


def _fit_light(subject: str, scores: Tensor, broad: bool = False) -> Light:
    strengths = fit_strengths(scores.numpy(), broad) * bool(scores.max() >= FOUND_FROM)
    line = f"Lit: resembles {subject}"
    if not strengths.any():
        line = f"Nothing resembles {subject}"
    elif strengths.mean() > MOST_OF_THE_PHOTO:
        line = f"All resembles {subject}"
    return _light(strengths, line)


def _light(strengths: np.ndarray, line: str) -> Light:
    return Light(data_uri(spotlight(strengths, OVERLAY_SIZE)), line, bool(strengths.any()))


def _quoted(text: str) -> str:
    return f"“{text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + '…'}”"


SHOWN_SIGNALS = ("deviation", "gate_text", "gate_image")


def evidence(explanation: Explanation) -> Markup:
    """A model whose words can find nothing in a photo has an attention worth showing first. Others get the fit map."""
    attends, prediction = explanation.internals.can_find_nothing, explanation.prediction
    lights = attention_lights(explanation) if attends else fit_lights(explanation)
    described = explanation.detector.model.signal_descriptions
    return render(
        "evidence",
        explanation=explanation,
        parts=list(marked_parts(explanation, lights.spans if lights else [])),
        lights=lights,
        attends=attends,
        of_signs=prediction.signs is not None,
        mismatched=explanation.detector.checkpoint.config.unsure.mismatched(prediction.signals),
        readings=[(described[name], prediction.signals[name]) for name in SHOWN_SIGNALS if name in prediction.signals],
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


def inside(checkpoint: Checkpoint, explanation: Explanation, offer: str = "") -> Markup:
    """`offer` names a detector whose attention was supervised, to suggest where this one's is flat."""
    text, words, internals = explanation.post.text, explanation.words, explanation.internals
    read = [place for place, has_map in enumerate(internals.has_map) if has_map]
    maps = internals.attention if read else []
    ends = [0, *(word.end for word in words)]
    pieces = [
        Piece(text[end : word.start], word.text, has_map)
        for end, word, has_map in zip(ends, words, internals.has_map, strict=False)
    ]
    return render(
        "inside",
        attention=attention(explanation.post.photo, pieces, maps),
        flat=any(attention_remark(each.weights[read]) for each in maps) and not internals.can_find_nothing,
        offer=offer,
        gates=_gates(checkpoint, explanation),
        panels=[(panel, Markup(inline_svg(histograms(panel)))) for panel in internals.histograms],
    )


def check(deletions: Mapping[str, Deletion], scale: float) -> Markup:
    return render("message", text=check_line(deletions, scale), kind="check")


def check_line(deletions: Mapping[str, Deletion], scale: float) -> str:
    """`scale` is the explanation's `shown_scale`, here and below."""
    findings = [
        f"{PARTS[part]}, it did {'better' if each.advantage > 0 else 'no better'} than chance "
        f"({scale * np.mean(each.ranked):+.2f} against {scale * np.mean(each.random):+.2f})"
        for part, each in deletions.items()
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
