import torch

from postlens.encoders import loading


def test_a_card_that_torch_has_no_code_for_is_passed_over_with_one_message(monkeypatch, logged):
    def unsupported(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nSearch for ...")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", unsupported)
    monkeypatch.setattr(loading, "_gpu_works", loading.cache(loading._gpu_works.__wrapped__))
    assert [loading.device().type for _ in range(2)] == ["cpu", "cpu"]
    [message] = logged.messages
    assert "no kernel image" in message
    assert message.endswith("runs on the CPU.")
