import atexit
import gc
import os
import sys

# Before torch is imported. The tests run in two processes, which would otherwise fight over the cores.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
if "--quick" in sys.argv:  # So that a test which needs a real backbone fails there, and gets moved out.
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": f"{__file__}.no-backbones"}
# With torch, transformers and Gradio loaded, each full collection walks millions of objects.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

import logging
from functools import cache
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

from postlens import Detector, Post
from postlens.checks import fit
from postlens.checks.fit import FitSettings
from postlens.data import read_dataset
from postlens.encoders.cache import DiskCache
from postlens.files import cache_folder
from postlens.training.recipe import load_recipe
from postlens.training.run import train_checkpoint
from tests import made_up

pytest_plugins = ["tests.command_line", "tests.elsewhere", "tests.fact_checks", "tests.findings"]

ARCHITECTURES = ["bsean", "mfffnd", "bsean-plus"]
ON_REAL_BACKBONES = {
    "test_shipped",
    "test_abstention",
    "test_stored_files",
    "test_casebook",
    "test_fit",
    "test_analysis",
    "test_aligned",
}
# `--quick` leaves out these files and folders, those above, the tests with these fixtures, and those marked `slow`.
SLOW_FILES = {"app", "test_copies", "test_frames", "test_index", "test_screenshot", "test_reproduce", "test_report"}
SLOW_FILES |= {"fact_checks", "test_damage", "test_train", "test_hub", "test_run"}
SLOW_FIXTURES = {"real_data", "claims", "trained"}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Leave out the browser, real backbones and other slow tests.")


def pytest_ignore_collect(collection_path, config):
    return (config.getoption("quick") and collection_path.stem in SLOW_FILES | ON_REAL_BACKBONES) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        items[:] = [
            item for item in items if not (item.get_closest_marker("slow") or SLOW_FIXTURES & {*item.fixturenames})
        ]
    # Tests that share a costly set-up go to one process, so that the other is spared it.
    for item in items:
        group = "real" if item.path.stem in ON_REAL_BACKBONES else item.path.stem
        if "serve" in item.fixturenames:
            group = "shipped-app" if "shipped_address" in item.fixturenames else "app"
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POSTLENS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))
        patch.setenv("POSTLENS_PRECISION", "float32")
        patch.setenv("POSTLENS_FEED", "http://127.0.0.1:1/")  # so that no test can reach the public one
        patch.delenv("POSTLENS_CHECKPOINTS", raising=False)
        yield


@pytest.fixture
def logged(caplog, monkeypatch):
    """The command line stops our log from reaching pytest's."""
    monkeypatch.setattr(logging.getLogger("postlens"), "propagate", True)
    return caplog


@pytest.fixture(scope="session")
def disk_cache(own_cache):
    return DiskCache(cache_folder())


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("POSTLENS_TEST_DATA"):
        pytest.skip("POSTLENS_TEST_DATA does not name the folder of the real data sets")
    return Path(os.environ["POSTLENS_TEST_DATA"])


@pytest.fixture(scope="session")
def real_set(real_data):
    """Reads a real data set by its folder's name, once."""
    return cache(lambda name: read_dataset(real_data / name))


@pytest.fixture(scope="session")
def recipes(tmp_path_factory):
    """A recipe file for each architecture, with tiny random backbones."""
    folder = tmp_path_factory.mktemp("tiny")
    bert = {"id": str(made_up.save_tiny_bert(folder / "bert"))}
    swin = made_up.save_tiny_image_model(
        folder / "swin", "swin_tiny_patch4_window7_224", embed_dim=6, depths=[1] * 4, num_heads=[1] * 4, img_size=128
    )
    resnet = made_up.save_tiny_image_model(folder / "resnet", "test_resnet")
    siglip = {"id": str(made_up.save_tiny_siglip(folder / "siglip"))}
    common = {
        "preprocessing": {"image_size": 128, "max_tokens": 64},
        "training": {"epochs": 2, "batch_size": 8, "learning_rate": 0.003},
    }
    aligned = {
        "backbones": {"text": siglip, "image": siglip},
        "preprocessing": {"image_size": 112, "max_tokens": 16, "lowercase": True, "plain_words": True},
    }
    reposts = common["training"] | {"reposts": True, "repost_penalty": 0.1}
    own = {
        "bsean": {
            "backbones": {"text": bert, "image": {"id": str(swin)}},
            "network": {
                "width": 16,
                "heads": 2,
                "filters": 4,
                "feed_forward_width": 16,
                "lambda_vt": 0.1,
                "lambda_tv": 0.1,
            },
        },
        "mfffnd": {
            # The made-up posts bring their captions, so the captioner is never loaded.
            "backbones": {"text": bert, "image": {"id": str(resnet)}, "captioner": bert},
            "network": {"width": 16},
        },
        "bsean-plus": aligned
        | {
            "network": {"width": 16, "feed_forward_width": 8, "patch_hidden_width": 8},
            "training": reposts | {"learning_rate": 0.001, "head_learning_rate": 0.02, "gate_learning_rate": 0.02},
        },
        "linear": aligned | {"training": reposts | {"learning_rate": 0.02}},
    }
    for name, recipe in own.items():
        (folder / f"{name}.yaml").write_text(yaml.dump({"architecture": name} | common | recipe), encoding="utf-8")
    return {name: str(folder / f"{name}.yaml") for name in own}


@pytest.fixture(scope="session", autouse=True)
def tiny_fit(recipes):
    """The fit check on a tiny backbone, and never warning. Returns the function that gives the real settings."""
    recipe, real = load_recipe(recipes["bsean-plus"]), fit.fit_settings
    tiny = FitSettings(backbone=recipe.backbones["text"], preprocessing=recipe.preprocessing, thresholds={"en": -1})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fit, "fit_settings", lambda: tiny)
        yield real


@pytest.fixture
def real_fit(tiny_fit, monkeypatch):
    monkeypatch.setattr(fit, "fit_settings", tiny_fit)


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("posts")
    return made_up.write_table(folder / "posts.csv", made_up.labelled_rows(folder))


@pytest.fixture(scope="session")
def dataset(table, own_cache):
    return read_dataset(table)


@pytest.fixture(scope="session")
def trained(recipes, dataset, disk_cache, tmp_path_factory):
    """Trains a tiny checkpoint, and returns its folder."""

    def trained(architecture, *overrides, data=dataset):
        out = tmp_path_factory.mktemp("trained") / f"tiny-{architecture}"
        train_checkpoint(load_recipe(recipes[architecture], overrides), data, out, disk_cache)
        return out

    return trained


@pytest.fixture(scope="session")
def tiny_checkpoints(trained):
    # With every photo swapped, the giveaway word is all that there is to learn.
    return {name: trained(name, "draws_per_photo=16", "photo_swap=1", "batch_size=16") for name in ARCHITECTURES}


@pytest.fixture(scope="session", params=ARCHITECTURES)
def detector(request, tiny_checkpoints):
    return Detector.from_pretrained(tiny_checkpoints[request.param])


@pytest.fixture
def failing_detector(monkeypatch):
    """Every detector raises on a batch with a text that starts with "crash", and quotes that text."""

    def features(detector, posts):
        if crashing := [post.text for post in posts if post.text.startswith("crash")]:
            raise RuntimeError(crashing)
        return working(detector, posts)

    working = Detector.features
    monkeypatch.setattr(Detector, "features", features)


@pytest.fixture
def post():
    return Post("hoax storm over the city today", made_up.encoded(made_up.picture(100), "JPEG"), caption="a river")
