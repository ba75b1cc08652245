from postlens.encoders.loading import device


def test_on_zero_gpu_nothing_runs_on_the_gpu_that_it_pretends_to_have(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("postlens.encoders.loading._gpu_works", lambda: True)
    assert device().type == "cuda"
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    assert device().type == "cpu"
