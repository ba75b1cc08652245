import os

import pytest
import torch

from postlens.encoders import loading


@pytest.fixture(autouse=True)
def asked_anew(monkeypatch):
    monkeypatch.setattr(loading, "_usable_device", loading.cache(loading._usable_device.__wrapped__))
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)


def test_a_card_that_torch_has_no_code_for_is_passed_over_with_one_message(monkeypatch, logged):
    def unsupported(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch for ...")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", unsupported)
    assert [loading.device().type for _ in range(2)] == ["cpu", "cpu"]
    [message] = logged.messages
    assert all(words in message for words in ("no kernel image", "runs on the CPU", "POSTLENS_TORCH_INDEX"))


def test_choosing_a_card_turns_tf32_off(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *_, **__: torch.tensor(1))
    assert loading.device().type == "cuda"
    assert not (torch.backends.cudnn.allow_tf32 or torch.backends.cuda.matmul.allow_tf32)


@pytest.mark.skipif(os.name == "nt", reason="The stand-in for the driver's program is a shell script")
@pytest.mark.parametrize(
    ("listed", "visible", "cuda", "cause"),
    [
        ("GPU 0: Tesla V100", "0", None, "it has no CUDA"),
        ("GPU 0: Tesla V100", "0", "13.0", "driver may be too old"),
        ("GPU 0: Tesla V100", "", None, None),
        ("No devices found.", "0", None, None),
        (None, "0", None, None),
    ],
)
def test_a_card_that_torch_does_not_see_gets_a_message_unless_it_was_hidden(
    tmp_path, monkeypatch, logged, listed, visible, cuda, cause
):
    if listed:
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho {listed}\n", encoding="utf-8")
        (tmp_path / "nvidia-smi").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    assert loading.device().type == "cpu"
    assert [cause in message for message in logged.messages] == ([True] if cause else [])
