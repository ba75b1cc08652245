import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close

from postlens import Detector, Label, PostlensError
from postlens.data.dataset import Split
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.registry import build_model
from postlens.evaluation.metrics import summarise
from postlens.evaluation.wording import track_record
from postlens.explain.explanation import explain
from postlens.render import views
from postlens.training.loop import Trainer, make_accelerator
from postlens.training.recipe import load_recipe
from postlens.training.run import train_checkpoint
from tests.variants import ALL, VARIANTS, WITH_OTHER_PARTS

SLOPES = "network.sdc.to_logits.weight"


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_training_learns_a_giveaway_word(detector):
    assert summarise(detector.checkpoint.predictions)["auc"] > 0.9


def settings_of(architecture, variant):
    return [f"network.{name}={value}" for name, value in VARIANTS[architecture][variant].items()]


@pytest.mark.parametrize(("architecture", "variant"), ALL)
def test_every_variant_is_a_recipe_setting_that_learns_and_reports(
    recipes, tiny_checkpoints, dataset, disk_cache, architecture, variant
):
    recipe = load_recipe(recipes[architecture], settings_of(architecture, variant))
    sized = Checkpoint.open(tiny_checkpoints[architecture]).config
    model = build_model(sized.model_copy(update={"network": sized.network | recipe.network}))
    assert VARIANTS[architecture][variant].items() <= vars(model.config).items()
    inputs = model.inputs([example.post for example in dataset.examples[:4]], disk_cache)
    model.fit_statistics([inputs])
    output = model(inputs)
    model.network.loss(output, {"label": torch.tensor([0, 1, 0, 1]), "event": torch.zeros(4, dtype=int)}).backward()
    assert model.network.classifier.weight.grad.abs().sum() > 0
    assert all(values.shape == (4,) and values.isfinite().all() for values in model.signals(output).values())


@pytest.mark.parametrize(("architecture", "variant"), WITH_OTHER_PARTS)
def test_a_variant_with_other_inputs_or_signals_trains_and_is_explained(trained, post, architecture, variant):
    detector = Detector.from_pretrained(trained(architecture, "epochs=1", *settings_of(architecture, variant)))
    explanation = explain(detector, post)
    assert VARIANTS[architecture][variant].items() <= vars(detector.model.config).items()
    assert 0 < explanation.prediction.p_fake < 1
    assert ("traces of compression" in views.inside(detector.checkpoint, explanation)) == (
        architecture == "mfffnd" and variant != "without frequency"
    )


def test_a_seed_decides_the_weights(trained):
    first, again, other = (weights(trained("bsean", f"seed={seed}")) for seed in (1, 1, 2))
    assert_close(first, again, rtol=0, atol=0)
    assert not first["network.classifier.weight"].equal(other["network.classifier.weight"])


def test_workers_change_no_weight(trained):
    alone, fed = (weights(trained("bsean", "backbones.image.fine_tune=true", f"workers={n}")) for n in (0, 2))
    assert_close(alone, fed, rtol=0, atol=0)


def test_the_gates_own_rate_moves_them_further(trained):
    slopes = [weights(trained("bsean", f"gate_learning_rate={rate}"))[SLOPES].abs().max() for rate in ("null", 0.1)]
    assert slopes[1] > 5 * slopes[0] > 0


def test_bfloat16_trains_another_model_that_learns_as_well(trained, tiny_checkpoints, monkeypatch):
    monkeypatch.setenv("POSTLENS_PRECISION", "bfloat16")
    quick = trained("bsean", "draws_per_photo=16", "photo_swap=1", "batch_size=16")
    assert not weights(quick)[SLOPES].equal(weights(tiny_checkpoints["bsean"])[SLOPES])
    assert summarise(Checkpoint.open(quick).predictions)["auc"] > 0.9


def test_siglip_can_read_the_photo_for_the_papers_models(trained, recipes, post):
    siglip = load_recipe(recipes["bsean-plus"]).backbones["image"].id
    settings = f"backbones.image.id={siglip}", "preprocessing.image_size=112"
    for architecture, *own in ["bsean"], ["mfffnd", "network.standardise_regions=true"]:
        detector = Detector.from_pretrained(trained(architecture, *settings, *own))
        assert detector.features([post])["regions"].mean(dim=1).norm().item() == pytest.approx(1, abs=1e-4)
        assert explain(detector, post).regions.shape == (7, 7)
    assert detector.model.network.scale_regions.variance.max() < 0.5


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


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights(recipes, dataset, disk_cache, tmp_path, scripted):
    recipe = load_recipe(recipes["bsean"], ["epochs=4"])
    scripted(0.1, 0.2, 0.3, 0.4, 0.1, 0.2, KeyboardInterrupt(), 0.3, 0.4)
    train_checkpoint(recipe, dataset, tmp_path / "whole", disk_cache)
    with pytest.raises(KeyboardInterrupt):
        train_checkpoint(recipe, dataset, tmp_path / "killed", disk_cache)
    assert not (tmp_path / "killed").exists()
    train_checkpoint(recipe, dataset, tmp_path / "killed", disk_cache)
    assert_close(weights(tmp_path / "killed"), weights(tmp_path / "whole"), rtol=0, atol=0)
    assert any((tmp_path / "killed.training").rglob("events.out.tfevents.*"))


@pytest.mark.skipif(sys.platform != "linux", reason="torchrun's CPU backend is only tried on Linux")
def test_two_processes_that_accumulate_train_the_same_model_as_one_that_does_not(
    trained, recipes, table, tmp_path, post
):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    image = "backbones.image={id: timm/test_vit, pretrained: false, fine_tune: true}"
    settings = "network.dropout=0", image, "preprocessing.image_size=160", "learning_rate=0.0003"
    arguments = ["train", recipes["bsean"], "--data", table, "--out", tmp_path / "two"]
    arguments += [f"--set={setting}" for setting in (*settings, "accumulate=2")]
    on_the_cpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}  # A machine with one card would refuse two processes.
    subprocess.run([*launch, "-m", "postlens", *arguments], check=True, timeout=300, env=on_the_cpu)
    one, two = (Detector.from_pretrained(each) for each in (trained("bsean", *settings), tmp_path / "two"))
    assert two.checkpoint.predictions.logit.tolist() == pytest.approx(
        one.checkpoint.predictions.logit.tolist(), abs=2e-3
    )


@pytest.mark.parametrize(
    ("cards", "usable", "advice"), [(1, "cuda", "--nproc-per-node to 1"), (2, "cpu", "leave that one out")]
)
def test_a_process_without_a_working_card_of_its_own_ends_before_the_others_wait_for_it(
    tmp_path, monkeypatch, cards, usable, advice
):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
    monkeypatch.setattr("postlens.encoders.loading._usable_device", lambda: usable)
    with pytest.raises(PostlensError, match=advice):
        make_accelerator(tmp_path)


def test_training_makes_cudnn_deterministic(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", False)
    make_accelerator(tmp_path)
    assert (torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark) == (True, False)


def test_a_fine_tuned_backbone_is_saved_and_changes_no_other_detector(trained, tiny_checkpoints, post):
    before = Detector.from_pretrained(tiny_checkpoints["bsean"]).predict(post)
    tuned = Detector.from_pretrained(trained("mfffnd", "backbones.text.fine_tune=true"))
    frozen = Detector.from_pretrained(tiny_checkpoints["bsean"])
    assert any(name.startswith("private.text.") for name in weights(tuned.checkpoint.folder))
    assert not tuned.model.text.encode([post])[0]["words"].equal(
        Detector.from_pretrained(tiny_checkpoints["mfffnd"]).model.text.encode([post])[0]["words"]
    )
    assert frozen.predict(post) == before


def test_a_backbone_with_random_weights_is_trained_on_and_saved(trained, dataset):
    folder = trained("mfffnd", "backbones.image={id: timm/test_resnet, pretrained: false}", "epochs=1")
    detector, first = Detector.from_pretrained(folder), dataset.split(Split.VALIDATION)[0].post
    assert detector.predict(first).p_fake == pytest.approx(detector.checkpoint.predictions.p_fake[0], abs=1e-4)


def test_training_never_overwrites(recipes, dataset, disk_cache, tiny_checkpoints):
    with pytest.raises(PostlensError, match="exists already"):
        train_checkpoint(load_recipe(recipes["bsean"]), dataset, tiny_checkpoints["bsean"], disk_cache)


def test_a_recipe_can_start_from_a_checkpoint_of_its_own_kind(trained, tiny_checkpoints):
    start = f"start_from={tiny_checkpoints['bsean']}"
    continued = trained("bsean", start, "epochs=1", "learning_rate=1e-9")
    learned = [
        {name: values for name, values in weights(each).items() if ".standardise." not in name}
        for each in (continued, tiny_checkpoints["bsean"])
    ]
    assert_close(*learned, atol=1e-4, rtol=0)
    with pytest.raises(PostlensError, match="another architecture"):
        trained("mfffnd", start)
    with pytest.raises(PostlensError, match=r"need --set network\.mismatch_from=-4"):
        trained("linear", f"start_from={trained('linear', 'epochs=1')}", "network.mismatch_from=null")


def test_what_the_starting_checkpoint_learned_is_never_held_out(trained, tiny_checkpoints, dataset):
    moved = replace(dataset, examples=[replace(dataset.examples[0], split=Split.TEST), *dataset.examples[1:]])
    checkpoint = Checkpoint.open(trained("bsean", f"start_from={tiny_checkpoints['bsean']}", data=moved))
    assert dataset.examples[0].post.id not in set(checkpoint.predictions.id)
    assert dataset.examples[0].post.photo.sha256 in checkpoint.training_files


@pytest.mark.parametrize(("setting", "split"), [("monitor_per_post", "validation"), ("choose_epoch_on_test", "test")])
def test_the_epoch_is_chosen_on_test_posts_only_when_that_leak_is_asked_for(trained, monkeypatch, setting, split):
    monitored, validate = set(), Trainer.validate

    def watched(trainer, examples):
        monitored.update(example.split for example in examples)
        return validate(trainer, examples)

    monkeypatch.setattr(Trainer, "validate", watched)
    record = track_record(Checkpoint.open(trained("bsean", f"{setting}=true")))
    assert (monitored, "leaky" in record) == ({split}, split == "test")


def test_training_needs_no_tensorboard_and_does_not_warn_of_it(trained, monkeypatch, recwarn):
    monkeypatch.setattr("postlens.training.loop.is_tensorboard_available", lambda: False)
    folder = trained("bsean", "epochs=1")
    assert list(folder.parent.rglob("events.out.tfevents.*")) == []
    assert [each for each in recwarn if "tracker" in str(each.message)] == []
