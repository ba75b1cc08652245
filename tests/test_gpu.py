"""The GPU's path. `python run.py test -m gpu` runs it on a real card, and needs no download.

Without a card, the first test runs those that take `device` on a simulated one.
"""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close

from postlens import Detector
from postlens.detectors.baselines.mvae import LSTM
from postlens.detectors.registry import BUILT_IN
from postlens.encoders import loading
from postlens.encoders.cache import DiskCache
from postlens.explain.explanation import explain
from postlens.training.batches import Loader
from postlens.training.loop import Trainer
from postlens.training.recipe import load_recipe
from postlens.training.run import train_checkpoint

FINE_TUNED = ["backbones.text.fine_tune=true", "backbones.image.fine_tune=true", "accumulate=2"]
RECIPES = {
    "bsean": ["bsean", *FINE_TUNED],
    "mcan": ["mfffnd", "architecture=mcan"],
    "mvae": ["mfffnd", "architecture=mvae"],
}
needs_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.mark.slow
def test_the_gpus_path_works_on_a_simulated_device(tmp_path):
    options = (
        "-p",
        "tests.simulated_device",
        "-m",
        "gpu",
        "-n0",
        "-rp",
        "--tb=short",
        f"--basetemp={tmp_path / 'inner'}",
    )
    command, no_card = [sys.executable, "-m", "pytest", *options, __file__], os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    ended = subprocess.run(command, cwd=Path(__file__).parents[1], env=no_card, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert all(f"as_on_a_cpu[{name}]" in ended.stdout for name in BUILT_IN), "They were skipped."


@pytest.fixture(autouse=True)
def usual_precision(monkeypatch):
    monkeypatch.delenv("POSTLENS_PRECISION")


@pytest.fixture
def device():
    if loading.device().type == "cpu":
        pytest.skip("there is no GPU")
    return loading.device()


@pytest.fixture
def few_posts(dataset, monkeypatch):
    """One batch to train on. Each has its own photo, so the slow search for copies is left out."""
    monkeypatch.setattr("postlens.data.splits.group_copies", lambda photos: {photo: photo.sha256 for photo in photos})
    return replace(dataset, examples=dataset.examples[:12])


@contextmanager
def on_the_cpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POSTLENS_PRECISION", "float32")
        patch.setattr(loading, "_usable_device", lambda: "cpu")
        patch.setattr(loading, "_load_shared", loading._load)
        yield


@pytest.mark.gpu
@pytest.mark.parametrize("architecture", BUILT_IN)
def test_a_model_trains_and_resumes_on_the_device_and_answers_and_explains_as_on_a_cpu(
    device, recipes, few_posts, disk_cache, post, tmp_path, monkeypatch, logged, architecture
):
    def save_and_die(*arguments, save=Trainer.save, **state):
        save(*arguments, **state)
        raise KeyboardInterrupt

    name, *settings = RECIPES.get(architecture, [architecture])
    recipe, folder = load_recipe(recipes[name], [*settings, "workers=0"]), tmp_path / architecture
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "save", save_and_die)
        train_checkpoint(recipe, few_posts, folder, disk_cache)
    logged.set_level("INFO", "postlens")
    train_checkpoint(recipe, few_posts, folder, disk_cache)
    assert "Resuming after epoch 1." in logged.messages

    detector = Detector.from_pretrained(folder)
    assert {parameter.device.type for parameter in detector.model.parameters()} == {device.type}
    answer, found = detector.predict(post), explain(detector, post)
    with on_the_cpu():
        expected = explain(Detector.from_pretrained(folder), post)
    assert answer.logit == pytest.approx(expected.prediction.logit, abs=1e-4)
    assert_close(found.regions, expected.regions, rtol=0.01, atol=1e-4)


@pytest.mark.gpu
def test_a_tensor_that_is_left_on_the_cpu_is_an_error(device, trained, few_posts, monkeypatch):
    def all_but_the_labels(loader, tensors):
        return {name: values if name == "label" else values.to(device) for name, values in tensors.items()}

    monkeypatch.setattr(Loader, "_to_device", all_but_the_labels)
    with pytest.raises(RuntimeError, match="same device"):
        trained("mfffnd", "workers=0", data=few_posts)


@pytest.mark.gpu
def test_damaged_features_are_made_anew_before_the_workers_start(device, recipes, few_posts, tmp_path):
    recipe, cache = load_recipe(recipes["linear"], ["epochs=1", "workers=1"]), DiskCache(tmp_path / "cache")
    train_checkpoint(recipe, few_posts, tmp_path / "first", cache, metrics_only=True)
    for file in cache.folder.rglob("*.safetensors"):
        file.write_bytes(file.read_bytes()[:-9])
    assert train_checkpoint(recipe, few_posts, tmp_path / "second", cache, metrics_only=True).config.learned.epoch == 1


@pytest.mark.gpu
@needs_card
def test_float32_is_not_rounded_to_tf32():
    torch.manual_seed(0)
    layer, pictures = torch.nn.Conv2d(256, 256, 3), torch.randn(8, 256, 28, 28)
    expected = layer(pictures)
    assert_close(layer.to(loading.device())(pictures.to(loading.device())).cpu(), expected, rtol=0, atol=5e-5)


@pytest.mark.gpu
@needs_card
def test_an_lstm_never_trains_in_float16():
    with torch.autocast("cuda", torch.bfloat16):
        states, _ = LSTM(8, 8).to(loading.device())(torch.randn(2, 5, 8, device=loading.device(), dtype=torch.bfloat16))
    assert states.dtype != torch.float16


@pytest.mark.gpu
@needs_card
@pytest.mark.parametrize("name", ["bsean-paper", "mfffnd-paper"])
def test_a_papers_recipe_resumes_to_the_same_weights(recipes, dataset, disk_cache, tmp_path, monkeypatch, name):
    scores = iter([0.1, 0.2, 0.1, None, 0.2])

    def validate(*_):
        if (score := next(scores)) is None:
            raise KeyboardInterrupt
        return {"macro_f1": score}

    monkeypatch.setattr(Trainer, "validate", validate)
    bert = f"{{id: {load_recipe(recipes['bsean']).backbones['text'].id}, fine_tune: true}}"
    small = [f"backbones.text={bert}", "backbones.image.pretrained=false", "epochs=2", "batch_size=8", "workers=2"]
    recipe = load_recipe(name, [*small, *([f"backbones.captioner={bert}"] if name == "mfffnd-paper" else [])])
    train_checkpoint(recipe, dataset, tmp_path / "whole", disk_cache)
    with pytest.raises(KeyboardInterrupt):
        train_checkpoint(recipe, dataset, tmp_path / "killed", disk_cache)
    train_checkpoint(recipe, dataset, tmp_path / "killed", disk_cache)
    assert_close(*(load_file(tmp_path / run / "model.safetensors") for run in ("whole", "killed")), rtol=0, atol=0)


@pytest.mark.gpu
@needs_card
def test_more_processes_than_cards_are_refused(recipes, table, tmp_path):
    launch = "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"
    train = "-m", "postlens", "train", recipes["bsean"], "--data", table, "--out", tmp_path / "two"
    one_card = os.environ | {"CUDA_VISIBLE_DEVICES": "0"}
    ended = subprocess.run([sys.executable, *launch, *train], env=one_card, capture_output=True, text=True, timeout=100)
    assert "set --nproc-per-node to 1" in ended.stderr
