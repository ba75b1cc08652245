"""LaTeX as a drawing, which needs no script, no network and no font of the reader's."""

from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath

from postlens.plots.style import drawing

SIZE = 100
COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C", Path.CLOSEPOLY: "Z"}


@cache
def outline(latex: str) -> tuple[str, tuple[int, int, int, int]]:
    """An SVG path, and its box in hundredths of the font's size."""
    with drawing:
        path = TextPath((0, 0), f"${latex}$", SIZE, FontProperties(math_fontfamily="cm"))
    points = path.vertices[path.codes != Path.CLOSEPOLY] * (1, -1)
    steps = (
        COMMANDS[code]
        + ("" if code == Path.CLOSEPOLY else " ".join(f"{x:.1f} {-y:.1f}" for x, y in each.reshape(-1, 2)))
        for each, code in path.iter_segments(simplify=False)
    )
    (left, top), (right, bottom) = (points.min(axis=0) - 4).astype(int), (points.max(axis=0) + 4).astype(int)
    return "".join(steps), (int(left), int(top), int(right - left), int(bottom - top))
