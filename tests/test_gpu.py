"""What only a real card can show. It needs no download: `python run.py test -m gpu`."""

import json
import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close

from postlens import Detector, Post
from postlens.detectors.baselines.mvae import LSTM
from postlens.encoders.cache import DiskCache
from postlens.encoders.loading import device
from postlens.explain.explanation import explain
from postlens.training.loop import Trainer
from postlens.training.recipe import load_recipe
from postlens.training.run import train_checkpoint

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]

ON_THE_CPU = """
import json, sys
from postlens import Detector, Post
from postlens.explain.explanation import explain

found = explain(Detector.from_pretrained(sys.argv[1]), Post("hoax storm today", sys.argv[2], caption="a river"))
print(json.dumps([found.prediction.logit, found.regions.tolist()]))
"""


@pytest.fixture(autouse=True)
def usual_precision(monkeypatch):
    monkeypatch.delenv("POSTLENS_PRECISION")


@pytest.mark.parametrize("model", ["bsean", "mfffnd", "bsean-plus", "linear", "mfffnd mcan", "mfffnd mvae"])
def test_a_model_trained_on_the_card_answers_and_explains_as_on_a_cpu(trained, table, model):
    folder, photo = trained(model.split()[0], f"architecture={model.split()[-1]}"), table.with_name("0.jpg")
    detector = Detector.from_pretrained(folder)
    assert {parameter.device.type for parameter in detector.model.parameters()} == {"cuda"}
    found = explain(detector, Post("hoax storm today", photo, caption="a river"))
    no_card = os.environ | {"CUDA_VISIBLE_DEVICES": "", "POSTLENS_PRECISION": "float32"}
    logit, regions = json.loads(subprocess.check_output([sys.executable, "-c", ON_THE_CPU, folder, photo], env=no_card))
    assert found.prediction.logit == pytest.approx(logit, abs=1e-4)
    assert_close(torch.tensor(found.regions.tolist()), torch.tensor(regions), rtol=0.01, atol=1e-4)


def test_float32_is_not_rounded_to_tf32():
    torch.manual_seed(0)
    layer, pictures = torch.nn.Conv2d(256, 256, 3), torch.randn(8, 256, 28, 28)
    expected = layer(pictures)
    assert_close(layer.to(device())(pictures.to(device())).cpu(), expected, rtol=0, atol=5e-5)


def test_an_lstm_never_trains_in_float16():
    with torch.autocast("cuda", torch.bfloat16):
        states, _ = LSTM(8, 8).to(device())(torch.randn(2, 5, 8, device=device(), dtype=torch.bfloat16))
    assert states.dtype != torch.float16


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


def test_damaged_features_are_made_anew_before_the_workers_start(recipes, dataset, tmp_path):
    recipe, cache = load_recipe(recipes["mfffnd"], ["epochs=1", "workers=2"]), DiskCache(tmp_path / "cache")
    train_checkpoint(recipe, dataset, tmp_path / "first", cache)
    for file in cache.folder.rglob("*.safetensors"):
        file.write_bytes(file.read_bytes()[:-9])
    assert train_checkpoint(recipe, dataset, tmp_path / "second", cache).config.learned.epoch == 1


def test_more_processes_than_cards_are_refused(recipes, table, tmp_path):
    launch = "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"
    train = "-m", "postlens", "train", recipes["bsean"], "--data", table, "--out", tmp_path / "two"
    one_card = os.environ | {"CUDA_VISIBLE_DEVICES": "0"}
    ended = subprocess.run([sys.executable, *launch, *train], env=one_card, capture_output=True, text=True, timeout=100)
    assert "set --nproc-per-node to 1" in ended.stderr
