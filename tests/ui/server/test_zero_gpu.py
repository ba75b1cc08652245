import gradio as gr
import pytest

from postlens import Detector, Post
from postlens.encoders.captioner import Captioner
from postlens.ui.server import zero_gpu
from tests.made_up import encoded, picture


@pytest.mark.parametrize(("quota", "caption"), [(1, "from the gpu"), (0, "from the cpu")])
def test_on_zero_gpu_only_a_caption_asks_and_a_spent_quota_falls_back(tiny_checkpoints, monkeypatch, quota, caption):
    def borrow(backbone, photos):
        if not quota:
            raise gr.Error("ZeroGPU quota exceeded")
        return ["from the gpu"]

    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr(zero_gpu, "on_borrowed_gpu", borrow)
    monkeypatch.setattr(Captioner, "generate", lambda *_: ["from the cpu"])
    detector, post = Detector.from_pretrained(tiny_checkpoints["mfffnd"]), Post("hoax", encoded(picture(500 + quota)))
    zero_gpu.lend_for_caption(detector, post)
    assert detector.predict(post).signals["caption"] == caption
    assert next(detector.model.parameters()).device.type == "cpu"
