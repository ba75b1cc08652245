"""How pages and plots speak of the signals that detectors report."""

from typing import NamedTuple


class Signal(NamedTuple):
    title: str
    meaning: str = ""
    scale: tuple[float, float] | None = None


SIGNALS = {
    "deviation": Signal("Deviation", "How far apart the model puts the text and the image.", (0, 2)),
    "gate_text": Signal("Text gate", "How much of the text the model lets through.", (0, 1)),
    "gate_image": Signal("Image gate", "How much of the image the model lets through.", (0, 1)),
    "consistency": Signal("Consistency", "How alike the text and the image's caption are.", (0, 1)),
}
