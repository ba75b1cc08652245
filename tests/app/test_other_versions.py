"""Postlens on the lowest and on the newest versions that the requirements allow. Each takes 8 GB of disk.

python run.py test -m lowest
python run.py test -m newest
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import venv
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.version import Version
from playwright.sync_api import expect

from postlens.app import space
from postlens.app.analyse.examples import EXAMPLES
from tests.pages import open_tab, shown_probability, submit, upload

lowest, newest = pytest.mark.lowest, pytest.mark.newest
ROOT = Path(__file__).parents[2]
REQUIREMENTS = ROOT / "requirements.txt"
ROCKET = EXAMPLES[0]
POST = "--text", ROCKET.text, "--image", ROCKET.path


def output(*command):
    return subprocess.check_output([str(part) for part in command], text=True, cwd=ROOT)


@contextmanager
def environment_with(*arguments):
    """The Python of a new environment, in which uv has installed what the arguments say."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        python = Path(folder, "Scripts" if os.name == "nt" else "bin", "python")
        output(python, "-m", "pip", "install", "uv")
        output(python, "-m", "uv", "pip", "install", "--python", python, "--only-binary=:all:", *arguments)
        yield python


@pytest.fixture(scope="module")
def python():
    with environment_with("--resolution=lowest-direct", "-r", REQUIREMENTS) as python:
        yield python


@newest
def test_every_other_test_passes_on_the_newest_versions():
    with environment_with("-r", REQUIREMENTS, "-r", "tests/requirements.txt") as python:
        print(output(python, "-m", "pip", "freeze"))
        assert subprocess.call([python, "-m", "pytest", "-q"], cwd=ROOT) == 0


@newest
def test_a_spaces_list_can_be_installed_beside_what_the_hub_adds(tmp_path):
    (tmp_path / "space.txt").write_bytes(space.Plan.of("me/lens", False, [], None).files["requirements.txt"])
    (tmp_path / "hub.txt").write_text(f"gradio[oauth,mcp]=={version('gradio')}\nspaces\n", encoding="utf-8")
    target = "--python-platform=x86_64-manylinux_2_28", f"--python-version={space.PYTHON}", "--only-binary=:all:"
    with environment_with("uv") as python:
        resolved = output(
            python, "-m", "uv", "pip", "compile", "--no-python-downloads", *target, *tmp_path.glob("*.txt")
        ).splitlines()
    assert {f"torch=={space.TORCH}", f"pillow=={version('pillow')}"} <= set(resolved)


@lowest
@pytest.mark.skipif(sys.version_info >= (3, 12), reason="Some of the lowest versions have no build for later Pythons")
def test_every_lower_bound_can_be_installed_beside_the_others(python):
    listed = json.loads(output(python, "-m", "pip", "list", "--format=json"))
    installed = {each["name"].lower().replace("_", "-"): Version(each["version"]) for each in listed}
    bounds = re.findall(r"(?m)^([\w-]+)(?:>=([\d.]+))?", REQUIREMENTS.read_text(encoding="utf-8"))
    assert {name: installed[name] for name, _ in bounds} == {name: Version(bound or "0") for name, bound in bounds}


@lowest
def test_the_verdict_and_the_findings_are_those_of_this_environments_versions(python):
    oldest, ours = (
        json.loads(output(each, "-m", "postlens", "predict", *POST, "--json")) for each in (python, sys.executable)
    )
    assert (oldest["verdict"], oldest["p_fake"]) == (ours["verdict"], pytest.approx(ours["p_fake"], abs=0.01))
    assert [each["status"] for each in oldest["findings"]] == [each["status"] for each in ours["findings"]]


@lowest
def test_an_explanation_scores_words_and_is_written_as_a_report(python, tmp_path):
    report = tmp_path / "report.html"
    explanation = json.loads(output(python, "-m", "postlens", "explain", *POST, "--json", "--out", report))
    assert any(word["score"] for word in explanation["words"])
    assert "Canaveral" in report.read_text(encoding="utf-8")


@lowest
def test_a_tiny_model_trains(python, recipes, tmp_path):
    output(python, "-m", "postlens", "train", recipes["bsean"], "--data", "made-up", "--out", tmp_path / "tiny")
    assert (tmp_path / "tiny" / "model.safetensors").is_file()


@lowest
def test_the_page_gives_a_verdict_and_a_heatmap_and_draws_the_charts(python, page):
    command = [python, "-m", "postlens", "app", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as app:
        try:
            page.goto(next(line.split()[4] for line in app.stdout if line.startswith("Postlens is running on")))
            upload(page, ROCKET.path.read_bytes())
            submit(page, ROCKET.text)
            assert 0 < shown_probability(page) < 1
            expect(page.locator("#evidence .pl-layer").first).to_be_visible()
            open_tab(page, "Evaluate")
            expect(page.locator(".js-plotly-plot:visible").first).to_be_visible()
        finally:
            app.terminate()
            log = app.communicate()[0]
    assert "Traceback" not in log
