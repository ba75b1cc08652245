import pytest
import timm
import torch
from PIL import Image
from torch.testing import assert_close

from postlens import Photo, Post, PostlensError
from postlens.encoders.backbone import Backbone
from postlens.encoders.image import ImageEncoder, native_size, region_grid
from postlens.encoders.loading import image_model
from postlens.encoders.preprocessing import Preprocessing
from tests.made_up import save_tiny_image_model

VIT = {"embed_dim": 12, "depth": 1, "num_heads": 1, "img_size": 64}


def encoder_of(folder, architecture, size, **arguments):
    backbone = Backbone(id=str(save_tiny_image_model(folder / "backbone", architecture, **arguments)))
    return ImageEncoder(backbone, Preprocessing(image_size=size))


@pytest.mark.parametrize(
    ("architecture", "arguments"),
    [
        ("vit_tiny_patch16_224", VIT),
        ("vit_tiny_patch16_224", VIT | {"reg_tokens": 9}),
        ("vit_tiny_patch16_224", VIT | {"class_token": False, "global_pool": "map"}),
        ("deit_tiny_distilled_patch16_224", VIT),
        ("test_resnet", {}),
        ("swin_tiny_patch4_window7_224", {"embed_dim": 6, "depths": [1] * 4, "num_heads": [1] * 4, "img_size": 128}),
    ],
    ids=["vit", "registers", "no class token", "two class tokens", "channels first", "channels last"],
)
def test_a_mark_in_the_top_right_corner_moves_that_region_most(tmp_path, architecture, arguments):
    encoder = encoder_of(tmp_path, architecture, arguments.get("img_size", 128), **arguments)
    plain = Image.new("RGB", (128, 128), "grey")
    (marked := plain.copy()).paste("red", (96, 0, 128, 32))
    before, after = encoder.encode([Post(image=Photo.from_image(each)) for each in (plain, marked)])
    assert len(before["regions"]) == 16
    assert (after["regions"] - before["regions"]).norm(dim=1).argmax() == 3


@pytest.mark.parametrize(
    ("architecture", "side", "width"),
    [
        ("vgg19", 7, 512),
        ("hiera_tiny_224", 7, 768),
        ("pit_ti_224", 7, 256),
        ("crossvit_tiny_240", 14, 192),
        ("convit_tiny", 14, 192),
        ("mixer_s32_224", 7, 512),
    ],
)
@pytest.mark.slow
def test_other_families_give_a_square_grid(architecture, side, width):
    with torch.device("meta"):
        model = image_model(Backbone(id=f"timm/{architecture}", pretrained=False)).eval()
        grid = region_grid(model, torch.empty(2, 3, native_size(model), native_size(model)))
    assert grid.shape == (2, side, side, width)
    assert sum(weights.numel() for weights in model.parameters()) < 30e6  # VGG19 has 140 million with its head.


@torch.no_grad()
def test_a_convolutional_model_gives_its_very_last_features():
    model, pixels = timm.create_model("test_efficientnet").eval(), torch.rand(1, 3, 64, 64)
    assert_close(region_grid(model, pixels), model.forward_features(pixels).movedim(1, -1), rtol=0, atol=0)


def test_a_size_that_the_backbone_cannot_take_is_named(tmp_path, post):
    with pytest.raises(PostlensError, match="takes images of 64 pixels"):
        encoder_of(tmp_path, "vit_tiny_patch16_224", 224, **VIT).encode([post])
