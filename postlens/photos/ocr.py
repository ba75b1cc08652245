"""Reading the text in a picture, with the models that RapidOCR carries. It reads Latin script and Chinese."""

import os
import threading
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

MAX_SIDE = 1280
_reading = threading.Lock()  # The engine keeps the settings of a call on itself.


class Line(NamedTuple):
    """Its edges are shares of the picture's width and height."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


def read_lines(image: Image.Image) -> list[Line]:
    """From top to bottom."""
    with _reading:
        # Without `use_cls=False`, light text on a dark screen is taken for upside down.
        result = _engine()(np.asarray(image.convert("RGB"))[..., ::-1].copy(), use_cls=False)
    if not getattr(result, "txts", None):
        return []
    corners = np.asarray(result.boxes) / image.size
    edges = np.hstack([corners.min(axis=1), corners.max(axis=1)]).tolist()
    return [Line(text.strip(), *each) for text, each in zip(result.txts, edges, strict=True) if text.strip()]


def rows_of(lines: list[Line]) -> list[Line]:
    """With the lines that stand side by side made one, and without the icons that were read as a character."""
    rows = list[list[Line]]()
    worded = (line for line in lines if sum(map(str.isalnum, line.text)) > 1)
    for line in sorted(worded, key=lambda line: line.middle):
        if rows and line.middle - rows[-1][0].middle < 0.4 * min(line.height, rows[-1][0].height):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [_merged(sorted(row, key=lambda line: line.left)) for row in rows]


def _merged(row: list[Line]) -> Line:
    return row[0]._replace(text=joined(row), right=row[-1].right)


def joined(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines)


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it when it is imported.
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.max_side_len": MAX_SIDE,
            # By default the short side is scaled up, which makes a thin strip enormous.
            "Det.limit_type": "max",
            "Det.limit_side_len": MAX_SIDE,
        }
    )
