"""Attention maps that a click on a word paints over the photo."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup
from torch import Tensor

from postlens.detectors.readouts import Attention
from postlens.explain.internals import variety_of
from postlens.plots.heatmaps import attention_strengths
from postlens.post import Photo
from postlens.views.rendering import render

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
