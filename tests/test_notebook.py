"""The notebook's cells, run by IPython. Its commands run in this process, which spares each the import of torch."""

import base64
import html
import json
import shlex
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from postlens.detectors.checkpoint import FILES
from postlens.training.recipe import load_recipe
from tests.app.test_publishing import hub  # noqa: F401

NOTEBOOK = Path(__file__).parent.parent / "notebooks" / "train.ipynb"
CELLS = json.loads(NOTEBOOK.read_bytes())["cells"]
CODE = {cell["id"]: "".join(cell["source"]) for cell in CELLS if cell["cell_type"] == "code"}


@pytest.fixture
def shell(postlens, tmp_path, monkeypatch):
    def system(line):
        words = shlex.split(shell.var_expand(line))
        assert words[:3] == [sys.executable, "-m", "postlens"]
        assert postlens(*words[3:]).status == 0

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it.
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}), ipython_dir=str(tmp_path))
    shell.system, shell.installed = system, []
    shell.register_magic_function(shell.installed.append, magic_name="pip")
    yield shell
    shell.cleanup()
    InteractiveShell.clear_instance()


def run(shell, *cells):
    """What the cells displayed."""
    with capture_output(stdout=False, stderr=False) as captured:
        for cell in cells:
            shell.run_cell(CODE[cell]).raise_error()
    return [output.data for output in captured.outputs]


@pytest.mark.slow
def test_the_notebook_trains_plots_explains_and_publishes_only_when_asked(shell, recipes, hub, monkeypatch):  # noqa: F811
    monkeypatch.setattr("postlens.render.exports.FORMATS", ["png"])  # The notebook shows no other.
    run(shell, "settings")
    shell.push({"FETCH": "", "DATA": "made-up", "RECIPE": recipes["bsean"], "MODEL": "my model"})
    shown = {cell: run(shell, cell) for cell in list(CODE)[1:]}
    assert shell.installed == ['install --quiet ".." tensorboard']

    figures = [figure["image/png"] for cell in ("curves", "reliability", "confusion") for figure in shown[cell]]
    assert [base64.b64decode(figure)[:4] for figure in set(figures)] == [b"\x89PNG"] * 4
    [report] = shown["report"]
    assert Path("my model-report.html").read_text(encoding="utf-8") in html.unescape(report["text/html"])

    assert hub.requests == []
    shell.push({"REPO": "me/mine"})
    run(shell, "publish")
    assert (set(hub.repos["me/mine"].files), hub.repos["me/mine"].private) == (set(FILES), True)


def test_the_notebooks_defaults_fetch_the_folder_that_a_papers_recipe_then_trains_on(shell, monkeypatch):
    class Reached(Exception):
        pass

    def rebuild(name, out, *_):
        raise Reached(name, out)

    monkeypatch.setattr("postlens.data.rebuild.rebuild", rebuild)
    with pytest.raises(Reached) as reached:
        run(shell, "settings", "imports", "fetch")
    assert reached.value.args == ("weibo_mfan", Path(shell.user_ns["DATA"]))
    assert load_recipe(shell.user_ns["RECIPE"]).backbones["text"].fine_tune


def test_the_notebook_is_stored_without_outputs():
    assert [cell["id"] for cell in CELLS if cell.get("outputs") or cell.get("execution_count")] == []
