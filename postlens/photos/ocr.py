"""Reading the text in a picture, with RapidOCR's own models. It reads Latin script, Chinese and Japanese."""

import os
import threading
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import regex
from PIL import Image

MAX_SIDE = 1280
MAX_ASPECT = 60  # A thinner strip holds no line of text, and the engine fails on it.
MIN_CONFIDENCE, MIN_LINE_CONFIDENCE = 0.5, 0.7  # A line in another script can come out as doubtful Chinese.
# A placeholder for each letter that the models cannot read. It is itself a letter, so its line is not filtered out.
UNREAD = "\N{LATIN LETTER ALVEOLAR CLICK}"
# Per line height of width, OCR returns about two Latin letters or one Chinese, and far fewer in other scripts.
MIN_LINE_ASPECT, MIN_LETTERS_PER_HEIGHT = 4, 0.5
PARTLY_READ = regex.compile(r"\p{Greek}{3}|[ươ]")  # Greek and Vietnamese lose their accented letters.
_engine_lock = threading.Lock()  # The engine stores each call's settings, so it is not thread-safe.


class Line(NamedTuple):
    """A line of text with its bounding box, in fractions of the picture's width and height."""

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
    """Run OCR, and return the lines from top to bottom. A line that is detected but unreadable is a run of `UNREAD`."""
    if max(image.size) > MAX_ASPECT * min(image.size):
        return []
    with _engine_lock:
        # Without `use_cls=False`, light text on a dark screen is taken for upside down.
        result = _engine()(np.asarray(image.convert("RGB"))[..., ::-1].copy(), use_cls=False)
    if not getattr(result, "txts", None):
        return []
    corners = np.asarray(result.boxes, float)
    widths, heights = np.ptp(corners, axis=1).T
    texts = map(_legible_text, result.txts, result.scores, widths / heights)
    edges = (np.hstack([corners.min(axis=1), corners.max(axis=1)]) / np.tile(image.size, 2)).tolist()
    return [Line(text, *box) for text, box in zip(texts, edges, strict=True) if text]


def _legible_text(text: str, confidence: float, aspect: float) -> str:
    """Return the text if OCR is reliable. If not, return `UNREAD`s, or "" for a short box, which may be an icon."""
    if aspect < MIN_LINE_ASPECT:
        return text.strip() if confidence >= MIN_CONFIDENCE and text != UNREAD else ""
    has_letters = sum(map(str.isalnum, text)) >= MIN_LETTERS_PER_HEIGHT * aspect
    is_read = confidence >= MIN_LINE_CONFIDENCE and has_letters and not PARTLY_READ.search(text)
    return text.strip() if is_read else UNREAD * round(2 * aspect)


def readable_part(text: str) -> str | None:
    """Return the text without its unread lines, or `None` if they make up more than a third of it."""
    return None if text.count(UNREAD) > len(text) / 3 else " ".join(text.replace(UNREAD, "").split())


def rows_of(lines: list[Line]) -> list[Line]:
    """Merge side-by-side lines into rows, and drop icons that were read as a single character."""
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

    class Engine(RapidOCR):
        def build_final_output(self, image: Any, found: Any, angles: Any, read: Any, *rest: Any) -> Any:
            """Keep the lines that were detected but not read, which RapidOCR would otherwise drop."""
            read.txts = read.txts and tuple(text if text.strip() else UNREAD for text in read.txts)
            return super().build_final_output(image, found, angles, read, *rest)

    return Engine(
        params={
            "Global.text_score": 0.0,
            "Global.log_level": "critical",
            "Global.max_side_len": MAX_SIDE,
            # By default the short side is scaled up, which makes a thin strip enormous.
            "Det.limit_type": "max",
            "Det.limit_side_len": MAX_SIDE,
        }
    )
