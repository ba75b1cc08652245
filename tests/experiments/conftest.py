import shutil

import pytest

from postlens.experiments import rows
from postlens.training.recipe import load_recipe


@pytest.fixture
def tiny_recipes(recipes, tmp_path, monkeypatch):
    """Copies of the tiny recipes stand in for the shipped ones."""
    copies = {name: shutil.copy(path, tmp_path) for name, path in recipes.items()}
    monkeypatch.setattr(rows, "load_recipe", lambda name, changes=(): load_recipe(copies.get(name, name), changes))
    return copies
