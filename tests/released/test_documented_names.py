"""Every name that a release's docs showed still works. Names may be added here, and never taken away."""

import json
import pkgutil
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from postlens.cli import commands
from postlens.training.recipe import load_recipe
from tests.made_up import picture
from tests.own_model import install

OPTIONS = {
    "app": "--port --checkpoint --data --index --cases --classroom --host --fake-label --no-browser",
    "predict": "--text --image --table --checkpoint --json --out --index",
    "explain": "--text --image --checkpoint --json --out --method --check --without --swap-text --swap-image "
    "--recompress --index",
    "index": "--out --fake-label",
    "train": "--data --out --set --fake-label",
    "evaluate": "--data --split --checkpoint --json --fake-label",
    "faithfulness": "--data --checkpoint --posts --json --fake-label",
    "stress": "--data --checkpoint --json --fake-label",
    "reproduce": "--data --recipe --only --seeds --out --set --fake-label",
    "download": "--checkpoint --mirror",
    "publish": "--public",
    "deploy": "--public --checkpoint --hardware --dry-run --out",
    "bench": "--checkpoint --only --json",
    "data fetch": "--out --mirror",
    "data audit": "--json --fake-label",
}
IMPORTS = """
    postlens:Detector.from_pretrained postlens:Detector.predict_many postlens:Post postlens:PostlensError
    postlens.explain.explanation:explain postlens:Lookups.open postlens.files:assets
    postlens.encoders.text:TextEncoder postlens.encoders.text:CaptionEncoder postlens.encoders.image:ImageEncoder
    postlens.encoders.captioner:Captioner
    bsean:BSEAN bsean:BSEANConfig bsean:group_layers mfffnd:MFFFND mfffnd:MFFFNDConfig mfffnd:dct_histograms
"""
MODEL_HOOKS = "signals attention gate_curves extra_encoders fixed_inputs fit_statistics approach combine_layers"
RECIPES = "bsean-plus " + " ".join(
    f"{model}{kind}"
    for model in ("bsean", "mfffnd")
    for kind in ("", "-twitter", "-reddit", "-weibo", "-paper", "-paper-weibo")
)
SETTINGS = """
    architecture=mfffnd network.semantic=false backbones.text.id=a/b backbones.text.revision=c
    backbones.text.fine_tune=true backbones.image.pretrained=false backbones.captioner.id=d/e
    preprocessing.max_tokens=99 preprocessing.image_size=99 preprocessing.image_detail=99 preprocessing.lowercase=true
    preprocessing.letters_only=true preprocessing.drop_stop_words=true training.seed=99 training.split=event
    training.start_from=f training.epochs=99 training.patience=99 training.monitor=accuracy training.batch_size=99
    training.learning_rate=0.5 training.weight_decay=0.5 training.max_posts_per_photo=99 training.draws_per_photo=99
    training.photo_swap=0.5 training.reposts=true training.repost_penalty=0.5 unsure.margin=0.5 unsure.false_alarms=0.5
"""
PREDICTION_KEYS = "id checkpoint verdict p_fake logit reasons notes signals seen_before"
EXPLANATION_KEYS = f"{PREDICTION_KEYS} words regions shares p_blank what_if"
EVALUATION_KEYS = """
    checkpoint data split posts photos accuracy macro_f1 auc ece larger_class intervals per_photo confusion labels
    per_class per_event verdicts answered accuracy_when_answered probe
"""
AUDIT_KEYS = """
    class_balance posts_per_photo dropped same_photo photos_in_several_files photos_across_splits
    photos_under_both_labels texts_across_splits texts_under_both_labels shortcuts
"""


@pytest.mark.parametrize("name", OPTIONS)
def test_a_command_keeps_its_options(name):
    command = get_command(commands)
    for word in name.split():
        command = command.commands[word]
    assert set(OPTIONS[name].split()) <= {each for part in command.params for each in part.opts + part.secondary_opts}


def test_the_python_names_can_be_imported():
    hooks = [f"postlens.detectors.model:Model.{hook}" for hook in MODEL_HOOKS.split()]
    assert all(pkgutil.resolve_name(name) is not None for name in IMPORTS.split() + hooks)


def test_every_recipe_loads_and_every_setting_takes_its_value():
    assert {load_recipe(name).architecture for name in RECIPES.split()} == {"bsean", "mfffnd", "bsean-plus"}
    recipe = load_recipe("bsean", SETTINGS.split()).model_dump()
    for key, _, value in (setting.partition("=") for setting in SETTINGS.split()):
        found = recipe
        for name in key.split("."):
            found = found[name]
        assert str(found).lower() == value


@pytest.mark.parametrize("method", ["fast", "integrated-gradients", "grad-cam"])
def test_explain_keeps_its_methods_and_keys(postlens, tiny_checkpoints, tmp_path, method):
    picture(0).save(photo := tmp_path / "photo.jpg")
    post = "--checkpoint", tiny_checkpoints["bsean"], "--text", "hoax city", "--image", photo
    printed = json.loads(postlens("explain", *post, "--method", method, "--recompress", 50, "--json").out)
    assert printed.keys() >= set(EXPLANATION_KEYS.split())
    assert printed["words"][0].keys() >= {"text", "start", "end", "score", "read"}
    assert printed.get("completeness", {}).keys() == ({"change", "error"} if "gradients" in method else set())


def test_the_other_commands_keep_their_keys(postlens, tiny_checkpoints, table):
    tiny = "--checkpoint", tiny_checkpoints["bsean"]
    for arguments, keys in [
        (["predict", "--text", "hoax", *tiny], PREDICTION_KEYS),
        (["evaluate", *tiny], EVALUATION_KEYS),
        (["data", "audit", table], AUDIT_KEYS),
    ]:
        assert json.loads(postlens(*arguments, "--json").out).keys() >= set(keys.split())


@pytest.mark.slow
def test_the_released_example_of_an_own_model_trains_and_is_explained(postlens, recipes, table, tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).parent / "own_model", tmp_path / "own")
    install(folder / "averager", monkeypatch)
    tiny = load_recipe(recipes["mfffnd"]).model_dump()["backbones"]
    settings = [f"--set=backbones.{name}.id={tiny[name]['id']}" for name in ("text", "image")]
    settings += ["--set=draws_per_photo=8", "--set=epochs=4"]
    postlens("train", folder / "averager.yaml", "--data", table, "--out", tmp_path / "mine", *settings)
    post = "--text", "storm hoax city", "--image", table.parent / "0.jpg"
    printed = json.loads(postlens("explain", "--checkpoint", tmp_path / "mine", *post, "--json").out)
    assert list(printed["signals"]) == ["agreement"]
    assert max(printed["words"], key=lambda word: word["score"])["text"] == "hoax"
