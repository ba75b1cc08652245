import shutil
from dataclasses import dataclass, replace

import pytest

from bsean import BSEANConfig
from postlens import versions
from postlens.detectors.bsean import BSEANModel
from postlens.encoders.image import ImageEncoder
from postlens.training.recipe import Training, load_recipe
from postlens.training.run import run_name


@pytest.fixture
def name(recipes, dataset):
    return lambda *overrides, data=dataset: run_name(load_recipe(recipes["bsean"], overrides), data)


def test_writing_a_default_down_makes_no_other_run(name):
    assert name() == name("patience=4", "network.bmmn=true", "backbones.text.megabytes=9") != name("patience=5")


def test_the_settings_that_fit_a_run_to_a_machine_make_no_other_run(name):
    assert name() == name("accumulate=4", "workers=3")


@pytest.mark.parametrize(
    ("owner", "number"),
    [
        *((versions, each) for each in dir(versions) if each.isupper()),
        (BSEANModel, "version"),
        (ImageEncoder, "version"),
    ],
)
def test_a_raised_version_makes_another_run(name, monkeypatch, owner, number):
    before = name()
    monkeypatch.setattr(owner, number, getattr(owner, number) + 1)
    assert name() != before


def test_a_changed_default_of_training_makes_another_run(recipes, dataset):
    class Later(Training):
        patience: int = 5

    recipe = load_recipe(recipes["bsean"])
    later = recipe.model_copy(update={"training": Later(**recipe.training.model_dump(exclude_unset=True))})
    assert run_name(later, dataset) != run_name(recipe, dataset)


def test_a_changed_default_of_the_network_makes_another_run(name, monkeypatch):
    @dataclass(frozen=True)
    class Later(BSEANConfig):
        dropout: float = 0.2

    before = name()
    monkeypatch.setattr(BSEANModel, "config_class", Later)
    assert name() != before


@pytest.mark.parametrize("setting", ["start_from", "backbones.image.id"])
def test_other_weights_under_the_same_path_make_another_run(name, tiny_checkpoints, tmp_path, setting):
    folder = shutil.copytree(tiny_checkpoints["bsean"], tmp_path / "weights")
    before = name(f"{setting}={folder}")
    shutil.copy(tiny_checkpoints["mfffnd"] / "model.safetensors", folder)
    assert name(f"{setting}={folder}") != before


def test_the_same_posts_in_other_sets_make_another_run(name, dataset):
    parted = [replace(example, source=example.event[-1]) for example in dataset.examples]
    assert name(data=replace(dataset, examples=parted)) != name()
