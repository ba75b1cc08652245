import json
import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from postlens import Detector, Post, PostlensError
from postlens.detectors.abstention import AbstentionRules
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.config import Calibration


def test_a_saved_checkpoint_reloads_to_its_stored_predictions(detector, dataset):
    posts = {example.post.id: example.post for example in dataset.examples}
    stored = detector.checkpoint.predictions
    fresh = [detector.predict(posts[id]) for id in stored.id]
    assert [each.p_fake for each in fresh] == pytest.approx(stored.p_fake.tolist(), abs=1e-4)
    assert stored.p_fake.nunique() > 2


def test_batch_mates_change_no_prediction(detector, post):
    alone = Detector(detector.checkpoint).predict(post)
    batch = Detector(detector.checkpoint).predict_many([replace(post, text="storm " * 50), Post("no image"), post])
    assert batch[2].p_fake == pytest.approx(alone.p_fake, abs=1e-5)
    assert batch[2].signals == pytest.approx(alone.signals, abs=1e-5)


def test_a_detector_reports_its_own_signals_and_no_others(detector, post):
    gated = {"deviation", "gate_text", "gate_image"}
    expected = {"BSEAN": gated, "BSEAN+": gated | {"region", "likeness"}, "MFFFND-Co": {"consistency", "caption"}}
    assert detector.predict(post).signals.keys() == expected[detector.checkpoint.title]


@pytest.mark.parametrize(("lacking", "part"), [({"text": " \n"}, "text"), ({"image": None}, "image")])
def test_half_a_post_is_unsure_and_has_no_probability(detector, post, lacking, part):
    prediction = detector.predict(replace(post, **lacking))
    assert (prediction.verdict, prediction.p_fake) == ("unsure", None)
    assert f"no {part}" in prediction.reasons[0]


@pytest.mark.parametrize(("bias", "verdict"), [(-0.5, "real"), (-0.3, "unsure"), (0.3, "unsure"), (0.5, "fake")])
def test_a_probability_near_even_is_no_verdict(detector, post, bias, verdict):
    config = detector.checkpoint.config.model_copy(
        update={"calibration": Calibration(temperature=1e9, bias=bias), "unsure": AbstentionRules()}
    )
    prediction = Detector(replace(detector.checkpoint, config=config)).predict(post)
    assert (prediction.verdict, bool(prediction.reasons)) == (verdict, verdict == "unsure")


def test_a_text_of_links_alone_is_unsure_and_a_cut_one_says_so(detector, post):
    assert "nothing that this model reads" in detector.predict(replace(post, text="https://a.b @c")).reasons[0]
    assert (
        f"first {detector.model.text.preprocessing.max_tokens} tokens"
        in detector.predict(replace(post, text="storm " * 99)).notes[0]
    )


def test_detectors_share_a_frozen_backbone_and_store_none(tiny_checkpoints):
    first, second, _ = map(Detector.from_pretrained, tiny_checkpoints.values())
    assert first.model.text.module is second.model.text.module
    weights = load_file(first.checkpoint.folder / "model.safetensors")
    assert {name.split(".")[0] for name in weights} == {"network"}
    assert {values.dtype for values in weights.values() if values.is_floating_point()} == {torch.float16}


def test_a_checkpoint_knows_its_training_files(detector, dataset):
    assert detector.checkpoint.training_files == {example.post.photo.sha256 for example in dataset.split("train")}


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | changes), encoding="utf-8")


def drop_a_weight(folder):
    weights = {name: values.clone() for name, values in load_file(folder / "model.safetensors").items()}
    del weights["network.classifier.bias"]
    save_file(weights, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (drop_a_weight, "incomplete"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"junk"), "missing or damaged"),
        (lambda folder: (folder / "config.json").write_bytes(b"[]"), "not a Postlens checkpoint"),
        (lambda folder: edit_config(folder, format_version=99), "newer Postlens"),
        (lambda folder: edit_config(folder, architecture="os:system"), "no architecture named"),
        (lambda folder: edit_config(folder, labels=["fake", "real"]), "not valid at labels"),
    ],
)
def test_a_broken_checkpoint_is_refused_with_its_cause(tiny_checkpoints, tmp_path, damage, cause):
    damage(folder := shutil.copytree(tiny_checkpoints["bsean"], tmp_path / "broken"))
    with pytest.raises(PostlensError, match=cause):
        Detector.from_pretrained(folder)


def test_a_misspelt_name_lists_the_shipped_ones():
    with pytest.raises(PostlensError, match="bsean-twitter"):
        Checkpoint.open("bsean-twiter")
