"""On ZeroGPU a function borrows the GPU, in a forked process, out of the visitor's quota. Only slow extras ask."""

import logging

import gradio as gr
import spaces

from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.detector import Detector
from postlens.encoders.backbones import on_zero_gpu
from postlens.explain.attribution import Method
from postlens.explain.explanation import Explanation, explain
from postlens.post import Post
from postlens.progress import Progress

log = logging.getLogger(__name__)


def explain_anywhere(detector: Detector, post: Post, method: Method, progress: Progress) -> Explanation:
    if method == Method.INTEGRATED_GRADIENTS and on_zero_gpu():
        try:
            return on_borrowed_gpu(detector.checkpoint, detector.model.captioned([post])[0], method)
        except (gr.Error, RuntimeError):  # The quota is spent, or no GPU is free.
            log.info("No GPU was lent, so the CPU runs this explanation.")
    return explain(detector, post, method, progress)


@spaces.GPU(duration=30)
def on_borrowed_gpu(checkpoint: Checkpoint, post: Post, method: Method) -> Explanation:
    """This moves the fork's copy of the shared backbones, and leaves the app's own on the CPU."""
    detector = Detector(checkpoint)
    for module in detector.model, detector.model.text.module, detector.model.image.module:
        module.to("cuda")
    return explain(detector, post, method)
