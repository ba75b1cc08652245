"""constraints.txt against the requirements, and the lists made from it."""

import ast
import runpy
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from postlens.app.space import TORCH, Plan

ROOT = Path(__file__).parent.parent
COMPUTERS = [
    ("linux", "x86_64", "6.8.0-122.generic"),
    ("linux", "aarch64", "5.15.0-1051-raspi"),
    ("win32", "AMD64", "11"),
    ("darwin", "arm64", "22.6.0"),
    ("darwin", "arm64", "25.1.0"),
]


def requirements_in(text):
    return [Requirement(line) for each in text.splitlines() if (line := each.partition("#")[0].strip())]


def listed(*files):
    return requirements_in("".join((ROOT / file).read_text(encoding="utf-8") for file in files))


@pytest.mark.parametrize("computer", COMPUTERS)
@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_on_each_system_every_requirement_has_one_tested_release_within_its_range(computer, python):
    names = "sys_platform", "platform_machine", "platform_release", "python_version"
    environment = dict(zip(names, [*computer, python], strict=True))
    pins = [pin for pin in listed("constraints.txt") if not pin.marker or pin.marker.evaluate(environment)]
    for wanted in listed("requirements.txt", "tests/requirements.txt"):
        [[release]] = [pin.specifier for pin in pins if pin.name == canonicalize_name(wanted.name)]
        assert release.version in wanted.specifier


def test_the_constraints_name_no_address_and_nothing_of_one_build_of_torch():
    pins = listed("constraints.txt")
    assert [str(pin) for pin in pins if pin.url or "+" in str(pin) or pin.name.startswith(("nvidia", "cuda"))] == []


@pytest.mark.slow
def test_every_package_that_the_source_imports_is_declared():
    trees = [ast.parse(path.read_bytes()) for path in ROOT.glob("postlens/**/*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    ours = {"postlens", "bsean", "mfffnd", "benchmarks", *sys.stdlib_module_names}
    declared = {each.name for each in listed("requirements.txt", "requirements-tensorboard.txt")}
    providers = packages_distributions()
    imported = {module.partition(".")[0] for module in modules} - ours - {"spaces"}  # which only a Space gets
    assert {name for name in imported if not declared & set(map(canonicalize_name, providers[name]))} == set()


def test_a_space_gets_the_tested_releases_but_for_those_that_the_hub_chooses():
    requirements = requirements_in(Plan.of("me/lens", False, [], None).files["requirements.txt"].decode())
    pinned = {each.name: str(each.specifier) for each in requirements if str(each.specifier).startswith("==")}
    assert pinned["pillow"] == next(str(pin.specifier) for pin in listed("constraints.txt") if pin.name == "pillow")
    assert "spaces" in {each.name for each in requirements}
    assert pinned["torch"] == f"=={TORCH}"
    assert not pinned.keys() & {"torchvision", "pydantic", "pydantic-core", "gradio", "spaces", "pytest", "audioop-lts"}


def test_a_release_that_differs_on_one_python_of_one_system_is_marked_for_that_alone():
    pin = runpy.run_path(str(ROOT / ".ci" / "pin.py"))
    resolved = {(system, python): {"a": "2", "b": "1"} for system in pin["SYSTEMS"] for python in system.pythons}
    resolved[pin["SYSTEMS"][2], "3.14"]["a"] = "3"
    usual, other = pin["pins_of"]("a", resolved)
    assert other == "a==3 ; sys_platform == 'win32' and python_version == '3.14'"
    on_windows = ({"sys_platform": "win32", "python_version": python} for python in ("3.13", "3.14"))
    assert list(map(Requirement(usual).marker.evaluate, on_windows)) == [True, False]
    assert pin["pins_of"]("b", resolved) == ["b==1"]
