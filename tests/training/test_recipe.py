import pytest

from postlens import PostlensError
from postlens.detectors.registry import build_model
from postlens.training.recipe import load_recipe, recipe_names


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("training.epoch=3", "training.epoch: there is no such setting"),
        ("epochs=none", "training.epochs"),
        ("network.bmnn=false", "no setting network.bmnn"),
        ("network.sie=both", "not valid at sie"),
        ("network.dropout=30", "dropout must be"),
        ("preprocessing.image_size=96", "takes images of 128"),
        ("backbones.txet.id=a/b", "no encoder named 'txet'"),
        ("backbones.image=null", "needs backbones.image"),
        ("preprocessing_for.image.size=3", "preprocessing_for.image is not valid at size"),
        ("epochs", "KEY=VALUE"),
    ],
)
def test_a_mistaken_setting_is_named(trained, override, cause):
    with pytest.raises(PostlensError, match=cause):
        trained("bsean", override)


@pytest.mark.parametrize("name", recipe_names())
def test_every_shipped_recipe_is_valid_and_reads_its_language(name):
    recipe = load_recipe(name).as_published()
    assert build_model(recipe).spec.architecture in (name, name.split("-")[0])
    assert recipe.backbones["text"].id.endswith("chinese") == name.endswith("weibo")
