import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest
from safetensors.torch import load_file
from torch.testing import assert_close

from postlens import Detector, Label, PostlensError
from postlens.data.dataset import Split
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.registry import build_model
from postlens.evaluation.metrics import summarise
from postlens.training.loop import Trainer
from postlens.training.recipe import Training, load_recipe, recipe_names
from postlens.training.run import train
from postlens.training.sampling import capped, epoch_rows
from tests.variants import ALL, VARIANTS


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_training_learns_a_giveaway_word(detector):
    assert summarise(detector.checkpoint.predictions)["auc"] > 0.9


@pytest.mark.parametrize(("architecture", "variant"), ALL)
def test_every_variant_trains_and_predicts(trained, post, architecture, variant):
    changes = VARIANTS[architecture][variant]
    detector = Detector.from_pretrained(
        trained(architecture, "epochs=1", *(f"network.{k}={v}" for k, v in changes.items()))
    )
    assert changes.items() <= vars(detector.model.network.config).items()
    assert 0 < detector.predict(post).p_fake < 1


def test_a_seed_decides_the_weights(trained):
    first, again, other = (weights(trained("bsean", f"seed={seed}")) for seed in (1, 1, 2))
    assert_close(first, again, rtol=0, atol=0)
    assert not first["network.classifier.weight"].equal(other["network.classifier.weight"])


def test_the_test_labels_change_nothing_that_is_chosen(trained, dataset):
    def flipped(example):
        other = Label.REAL if example.label == Label.FAKE else Label.FAKE
        return replace(example, label=other) if example.split == Split.TEST else example

    honest = trained("mfffnd", "epochs=4")
    misled = trained("mfffnd", "epochs=4", data=replace(dataset, examples=[*map(flipped, dataset.examples)]))
    assert (honest / "config.json").read_bytes() == (misled / "config.json").read_bytes()
    assert_close(weights(honest), weights(misled), rtol=0, atol=0)


@pytest.fixture
def scripted(monkeypatch):
    """Makes validation give these scores, and raise any that is an exception."""

    def script(*scores):
        remaining = list(scores)

        def validate(*_):
            if isinstance(score := remaining.pop(0), BaseException):
                raise score
            return {"auc": score}

        monkeypatch.setattr(Trainer, "validate", validate)
        return remaining

    return script


def test_early_stopping_keeps_the_best_epochs_weights(trained, scripted):
    remaining = scripted(0.5, 0.8, 0.7, 0.6, 0.9)
    stopped = trained("bsean", "epochs=9", "patience=2")
    assert remaining == [0.9]
    scripted(0.5, 0.8)
    assert_close(weights(stopped), weights(trained("bsean", "epochs=2")), rtol=0, atol=0)


def test_a_killed_run_resumes_to_the_same_weights(recipes, dataset, tmp_path, scripted):
    recipe = load_recipe(recipes["bsean"], ["epochs=4"])
    scripted(0.1, 0.2, 0.3, 0.4, 0.1, 0.2, KeyboardInterrupt(), 0.3, 0.4)
    train(recipe, dataset, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(recipe, dataset, tmp_path / "killed")
    assert not (tmp_path / "killed").exists()
    train(recipe, dataset, tmp_path / "killed")
    assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"), rtol=0, atol=0)
    assert any((tmp_path / "killed.training").rglob("events.out.tfevents.*"))


@pytest.mark.skipif(sys.platform != "linux", reason="torchrun's CPU backend is only tried on Linux")
def test_two_processes_train_the_same_model_as_one(trained, recipes, table, tmp_path, post):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    arguments = ["train", recipes["bsean"], "--data", table, "--out", tmp_path / "two", "--set", "network.dropout=0"]
    subprocess.run([*launch, "-m", "postlens", *arguments], check=True, timeout=300)
    one, two = (Detector.from_pretrained(each) for each in (trained("bsean", "network.dropout=0"), tmp_path / "two"))
    assert two.checkpoint.predictions.logit.tolist() == pytest.approx(
        one.checkpoint.predictions.logit.tolist(), abs=2e-3
    )


def test_a_fine_tuned_backbone_is_saved_and_changes_no_other_detector(trained, tiny_checkpoints, post):
    before = Detector.from_pretrained(tiny_checkpoints["bsean"]).predict(post)
    tuned = Detector.from_pretrained(trained("mfffnd", "backbones.text.fine_tune=true"))
    frozen = Detector.from_pretrained(tiny_checkpoints["bsean"])
    assert not tuned.model.text.encode([post])[0]["words"].equal(
        Detector.from_pretrained(tiny_checkpoints["mfffnd"]).model.text.encode([post])[0]["words"]
    )
    assert frozen.predict(post) == before


def test_vgg19_is_a_config_value(trained, post):
    vgg = ["backbones.image={id: timm/vgg19.tv_in1k, pretrained: false}", "preprocessing.image_size=32", "epochs=1"]
    detector = Detector.from_pretrained(trained("mfffnd", *vgg))
    assert round(sum(each.numel() for each in detector.model.image.module.parameters()) / 1e6) == 20
    assert detector.model.config.region_width == 512
    assert 0 < detector.predict(post).p_fake < 1


def test_training_never_overwrites(recipes, dataset, tiny_checkpoints):
    with pytest.raises(PostlensError, match="exists already"):
        train(load_recipe(recipes["bsean"]), dataset, tiny_checkpoints["bsean"])


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("training.epoch=3", "training.epoch: there is no such setting"),
        ("epochs=none", "training.epochs"),
        ("network.bmnn=false", "no setting network.bmnn"),
        ("network.sie=both", "not valid at sie"),
        ("network.dropout=30", "dropout must be"),
        ("preprocessing.image_size=384", "takes images of 128"),
        ("epochs", "KEY=VALUE"),
    ],
)
def test_a_mistaken_setting_is_named(trained, override, cause):
    with pytest.raises(PostlensError, match=cause):
        trained("bsean", override)


@pytest.fixture
def one_viral_photo(dataset):
    rare = [replace(example, photo_group=example.post.id) for example in dataset.examples[:8]]
    return rare + rare[:1] * 500


def test_an_epoch_draws_each_photo_equally_often(one_viral_photo):
    assert len(capped(one_viral_photo, 16)) == 7 + 16
    rows = epoch_rows(one_viral_photo, [0] * 508, Training(draws_per_photo=4, batch_size=8), epoch=1)
    assert set(Counter(example.photo_group for example, _ in rows).values()) == {4}


def test_a_swapped_photo_leaves_the_text_its_caption_and_its_label(one_viral_photo):
    originals = {example.post.id: example for example in one_viral_photo}
    rows = epoch_rows(one_viral_photo, [0] * 508, Training(draws_per_photo=100, photo_swap=0.5), epoch=1)
    pairs = [(example, originals[example.post.id]) for example, _ in rows]
    assert 0.35 < sum(new.post.image != old.post.image for new, old in pairs) / len(pairs) < 0.5
    assert all(replace(new, post=replace(new.post, image=old.post.image)) == old for new, old in pairs)


def test_a_recipe_can_start_from_a_checkpoint_of_its_own_kind(trained, tiny_checkpoints):
    start = f"start_from={tiny_checkpoints['bsean']}"
    continued = trained("bsean", start, "epochs=1", "learning_rate=1e-9")
    assert_close(weights(continued), weights(tiny_checkpoints["bsean"]), atol=1e-4, rtol=0)
    with pytest.raises(PostlensError, match="another architecture"):
        trained("mfffnd", start)


def test_what_the_starting_checkpoint_learned_is_never_held_out(trained, tiny_checkpoints, dataset):
    moved = replace(dataset, examples=[replace(dataset.examples[0], split=Split.TEST), *dataset.examples[1:]])
    checkpoint = Checkpoint.open(trained("bsean", f"start_from={tiny_checkpoints['bsean']}", data=moved))
    assert dataset.examples[0].post.id not in set(checkpoint.predictions.id)
    assert dataset.examples[0].post.photo.sha256 in checkpoint.training_files


@pytest.mark.parametrize("name", recipe_names())
def test_every_shipped_recipe_is_valid_and_reads_its_language(name):
    recipe = load_recipe(name, ["backbones.text.fine_tune=false", "backbones.image.fine_tune=false"])
    assert build_model(recipe).blueprint.architecture in (name, name.split("-")[0])
    assert recipe.backbones.text.id.endswith("chinese") == name.endswith("weibo")
