"""A model with two text encoders and two image encoders."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import nn

from postlens import Detector
from postlens.app.offline import download_all
from postlens.detectors.model import Model
from postlens.detectors.registry import BUILT_IN
from postlens.encoders.aligned import AlignedTextEncoder
from postlens.encoders.backbone import Backbone
from postlens.encoders.image import ImageEncoder
from postlens.explain.explanation import explain
from postlens.explain.faithfulness import check_by_deletion
from postlens.explain.methods import method_names
from postlens.training.recipe import load_recipe
from tests.made_up import save_tiny_image_model


@dataclass
class Config:
    gist_word_width: int = 0
    scene_region_width: int = 0


class Network(nn.Linear):
    """Reads only the further encoders, so that whatever overlooks them finds nothing."""

    def __init__(self, config):
        super().__init__(config.gist_word_width + config.scene_region_width or 1, 2)

    def forward(self, features):
        pooled = torch.cat([features["gist_words"][:, 0], features["scene_regions"].mean(dim=1)], dim=1)
        return SimpleNamespace(logits=super().forward(pooled))

    def loss(self, output, targets):
        return F.cross_entropy(output.logits, targets["label"])


class Fourfold(Model):
    title, config_class, network_class = "Fourfold", Config, Network

    def extra_encoders(self):
        return [self.encoder("gist", AlignedTextEncoder), self.encoder("scene", ImageEncoder)]


@pytest.fixture(scope="module")
def fourfold(trained, recipes, tmp_path_factory):
    sizes = {"embed_dim": 12, "depth": 1, "num_heads": 1, "img_size": 48}
    vit = save_tiny_image_model(tmp_path_factory.mktemp("vit") / "vit", "vit_tiny_patch16_224", **sizes)
    recipe = tmp_path_factory.mktemp("recipe") / "fourfold.yaml"
    tiny, siglip = load_recipe(recipes["mfffnd"]).backbones, load_recipe(recipes["bsean-plus"]).backbones["text"]
    recipe.write_text(
        f"""
        architecture: fourfold
        backbones:
          text: {{id: {tiny["text"].id}}}
          image: {{id: {tiny["image"].id}}}
          gist: {{id: {siglip.id}}}
          scene: {{id: {vit}, fine_tune: true}}
        preprocessing: {{image_size: 128, max_tokens: 5}}
        preprocessing_for: {{gist: {{max_tokens: 16}}, scene: {{image_size: 48}}}}
        training: {{epochs: 1, batch_size: 8, learning_rate: 0.01}}
        """,
        encoding="utf-8",
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(BUILT_IN, "fourfold", Fourfold)
        patch.setitem(recipes, "fourfold", str(recipe))
        yield Detector.from_pretrained(trained("fourfold"))


def test_each_encoder_is_pinned_and_sizes_the_network(fourfold):
    config = fourfold.checkpoint.config
    assert [name for name, backbone in config.backbones.items() if backbone.revision] == list(config.backbones)
    assert config.network == {"gist_word_width": 16, "scene_region_width": 12}


def test_a_further_encoder_is_fine_tuned_and_saved_alone(fourfold):
    saved = load_file(fourfold.checkpoint.folder / "model.safetensors")
    published = load_file(fourfold.checkpoint.config.backbones["scene"].folder() / "model.safetensors")
    assert {name.split(".")[1] for name in saved if name.startswith("private.")} == {"scene"}
    assert not saved["private.scene.pos_embed"].float().allclose(published["pos_embed"], atol=1e-3)


def test_a_further_encoder_is_cached(fourfold, dataset, disk_cache, monkeypatch):
    monkeypatch.setattr(AlignedTextEncoder, "encode", lambda *_: pytest.fail("Training left nothing in the cache."))
    stored = fourfold.checkpoint.predictions.set_index("id").p_fake
    post = dataset.split("test")[0].post
    assert Detector(fourfold.checkpoint, disk_cache).predict(post).p_fake == pytest.approx(stored[post.id], abs=1e-4)


def test_every_encoders_backbone_is_downloaded(fourfold, monkeypatch):
    fetched = []
    monkeypatch.setattr(Backbone, "folder", lambda backbone: fetched.append(backbone))
    monkeypatch.setattr("postlens.app.offline.Casebook.fetch", lambda _: None)
    download_all([fourfold.checkpoint], fact_checks=False)
    assert set(fetched) >= set(fourfold.checkpoint.config.backbones.values())
    assert len(fourfold.checkpoint.config.distinct_backbones) == 4


@pytest.mark.parametrize("method", method_names())
def test_an_explanation_covers_every_encoder(fourfold, post, method):
    explanation = explain(fourfold, replace(post, text="storm city river night hoax"), method)
    assert all(word.read and word.score for word in explanation.words)  # The first encoder stops after three.
    assert explanation.prediction.notes == []
    assert (explanation.regions.shape, bool(explanation.regions.all())) == ((4, 4), True)
    assert all(abs(share) > 1e-4 for share in explanation.shares.values())
    assert all(any(each.ranked) for each in check_by_deletion(fourfold, explanation).values())
