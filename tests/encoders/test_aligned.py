import pytest
import torch
import torch.nn.functional as F
from PIL import ImageOps
from torch.testing import assert_close

from postlens import Detector, Photo, Post
from postlens.detectors.plus.network import region_cosines
from postlens.detectors.registry import build_model
from postlens.teaching.examples import EXAMPLES
from postlens.training.recipe import load_recipe


@torch.no_grad()
def test_the_seam_holds_the_backbones_own_vectors(recipes, post):
    model = build_model(load_recipe(recipes["bsean-plus"]))
    [text], [image], backbone = model.text.encode([post]), model.image.encode([post]), model.text.module
    ids, pixels = model.text.prepare(post)["token_ids"][None], model.image.pixels(post)[None]
    assert (ids.shape, image["regions"].shape) == ((1, 16), (49, 16))
    assert_close(text["words"], F.normalize(backbone.text_model(ids).pooler_output))
    assert_close(image["regions"].mean(dim=0)[None], F.normalize(backbone.vision_model(2 * pixels - 1).pooler_output))


def test_a_region_follows_the_picture_when_it_is_mirrored():
    detector, post = Detector.from_pretrained(), EXAMPLES[4].post()
    mirrored = Post(post.text, Photo.from_image(ImageOps.mirror(post.photo.upright())))
    maps = region_cosines(detector.features([post, mirrored])).view(2, 7, 7)
    assert torch.corrcoef(torch.stack([maps[0], maps[1].flip(1)]).flatten(1))[0, 1] > 0.7


def test_bfloat16_stays_near_float32_and_leaves_its_backbones_alone(detector, post, monkeypatch):
    before = detector.predict(post).logit
    monkeypatch.setenv("POSTLENS_PRECISION", "bfloat16")
    quick = Detector.from_pretrained(detector.checkpoint.folder).predict(post).logit
    assert quick != before == Detector(detector.checkpoint).predict(post).logit
    assert quick == pytest.approx(before, abs=0.1)
