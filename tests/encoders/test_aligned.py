import shutil

import pytest
import torch
import torch.nn.functional as F
from PIL import ImageOps
from torch.testing import assert_close
from transformers import AutoTokenizer

from benchmarks.heatmaps import correlation
from postlens import Detector, Photo, Post
from postlens.app.analyse.examples import EXAMPLES
from postlens.detectors.baselines.linear import region_cosines
from postlens.detectors.registry import build_model
from postlens.encoders.aligned import CPU_BATCH
from postlens.encoders.kernels import PackedLinear, cpu_has_avx2, cpu_has_bfloat16, has_kernels
from postlens.encoders.text import load_tokenizer
from postlens.explain.explanation import explain
from postlens.training.recipe import load_recipe


@torch.no_grad()
def test_the_features_are_the_backbones_own_vectors(recipes, post):
    model = build_model(load_recipe(recipes["bsean-plus"]))
    [text], [image], backbone = model.text.encode([post]), model.image.encode([post]), model.text.module
    ids, pixels = model.text.prepare(post)["token_ids"][None], model.image.pixels(post)[None]
    assert (ids.shape, image["regions"].shape) == ((1, 16), (49, 16))
    assert_close(text["words"], F.normalize(backbone.text_model(ids).pooler_output))
    assert_close(image["regions"].mean(dim=0)[None], F.normalize(backbone.vision_model(2 * pixels - 1).pooler_output))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
def test_packed_layers_give_the_values_and_gradients_of_the_librarys_own(recipes, dtype, tolerance):
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    if not is_x86 or (dtype == torch.bfloat16 and not cpu_has_bfloat16()):
        pytest.skip("This CPU has no such kernels")
    recipe = load_recipe(recipes["bsean-plus"])
    packed, plain = (build_model(recipe, dtype).image for _ in range(2))
    plain.module = plain.build(plain.backbone).eval()
    assert [
        isinstance(each.module.vision_model.encoder.layers[0].mlp.fc1, PackedLinear) for each in (packed, plain)
    ] == [True, False]
    pixels = torch.rand(CPU_BATCH + 1, 3, 112, 112, generator=torch.manual_seed(0), requires_grad=True)
    expected = torch.cat([plain.regions(each[None]) for each in pixels])
    assert_close(packed.regions(pixels.detach()), expected, atol=tolerance, rtol=0)
    ours, theirs = (torch.autograd.grad(each[..., 0].sum(), pixels)[0] for each in (packed.regions(pixels), expected))
    assert (ours - theirs).norm() < 3 * tolerance * theirs.norm()


def test_the_tokenizer_read_from_its_file_is_the_one_that_transformers_builds():
    backbone = Detector.from_pretrained().model.text.backbone
    built = AutoTokenizer.from_pretrained(backbone.folder(), split_special_tokens=True)
    for text in "A shark's fin, 2 m  long!\n", "地震了 🌊 naïve", "<mask> <eos> <pad> <b> <unused3>", "":
        assert load_tokenizer(backbone).encode(text).ids == built(text).input_ids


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


@pytest.mark.skipif(not cpu_has_avx2(), reason="This CPU has no int8 kernel")
def test_int8_keeps_the_default_detectors_score_and_maps_alone_and_in_a_batch():
    exact, posts = Detector.from_pretrained(), [example.post() for example in EXAMPLES[:2]]
    quick, batched = (Detector(exact.checkpoint, precision=torch.int8) for _ in range(2))
    for post, in_batch in zip(posts, batched.predict_many(posts), strict=True):
        ours, reference = explain(quick, post), explain(exact, post)
        assert 0 < abs(ours.prediction.p_fake - reference.prediction.p_fake) < 0.03
        assert in_batch.p_fake == pytest.approx(ours.prediction.p_fake, abs=0.02)
        assert correlation(ours.regions, reference.regions) > 0.95
        assert correlation(*(each.internals.attention[-1].weights for each in (ours, reference))) > 0.95


@pytest.mark.parametrize("operator", [None, lambda inputs, *_: 0 * inputs[..., :16]], ids=["missing", "wrong"])
def test_the_plain_layers_serve_when_torchs_private_operator_does_not(recipes, post, tmp_path, monkeypatch, operator):
    recipe = load_recipe(recipes["bsean-plus"])
    [expected] = build_model(recipe).image.encode([post])
    copy = shutil.copytree(recipe.backbones["image"].id, tmp_path / "siglip")  # which has not been loaded yet
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator, raising=False)
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    changes = [f"backbones.{part}.id={copy}" for part in ("text", "image")]
    [features] = build_model(load_recipe(recipes["bsean-plus"], changes)).image.encode([post])
    assert_close(features["regions"], expected["regions"], atol=1e-3, rtol=0)
    assert not has_kernels(torch.bfloat16)
