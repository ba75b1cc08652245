"""What run.py does before Postlens starts. The indexes are on loopback, and their wheels are empty."""

import ast
import os
import subprocess
import sys
import threading
import tomllib
import venv
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.specifiers import SpecifierSet

import run

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the usual build is the CPU build")


def pretend(monkeypatch, version=(3, 12), system="linux", machine="x86_64", build="linux-x86_64", macos="14.0"):
    monkeypatch.setattr(run, "sys", SimpleNamespace(**vars(sys) | {"version_info": version, "platform": system}))
    monkeypatch.setattr(run, "platform", SimpleNamespace(machine=lambda: machine, mac_ver=lambda: (macos, (), machine)))
    monkeypatch.setattr(run, "sysconfig", SimpleNamespace(get_platform=lambda: build))


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """On a computer with no NVIDIA card, and with no address left that leads off it."""
    (tmp_path / "requirements.txt").write_text("torch>=2,<3\ntorchvision>=1\n", encoding="utf-8")
    (tmp_path / "constraints.txt").touch()
    environment = tmp_path / ".venv"
    places = {"ENVIRONMENT": environment, "PROGRAMS": environment / "bin", "PYTHON": environment / "bin" / "python"}
    for name, value in (places | {"ROOT": tmp_path, "PCI_DEVICES": tmp_path / "pci"}).items():
        monkeypatch.setattr(run, name, value)
    monkeypatch.setattr(run, "TORCH_INDEXES", "http://127.0.0.1:1/")
    for name in [name for name in os.environ if name.startswith(("PIP_", "POSTLENS_TORCH_INDEX"))]:
        monkeypatch.delenv(name)
    settings = {"CONFIG_FILE": os.devnull, "INDEX_URL": "http://127.0.0.1:1/", "CACHE_DIR": str(tmp_path / "cache")}
    for name, value in (settings | {"DISABLE_PIP_VERSION_CHECK": "1"}).items():
        monkeypatch.setenv(f"PIP_{name}", value)
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("computer", "words"),
    [
        ({"version": (3, 10, 13)}, "3.11 to 3.14, and this is 3.10"),
        ({"version": (3, 15, 0)}, "3.11 to 3.14, and this is 3.15"),
        ({"system": "darwin", "build": "macosx-10.13-universal2"}, "Intel Mac"),
        ({"system": "darwin", "machine": "arm64", "macos": "12.7.4"}, "macOS 13 or newer"),
        ({"system": "darwin", "machine": "arm64", "macos": "13.6", "version": (3, 14, 0)}, "macOS 14 or newer"),
        ({"system": "win32", "machine": "ARM64", "build": "win-arm64"}, "x64 Python"),
        ({"system": "win32", "machine": "AMD64", "build": "win32"}, "x64 Python"),
    ],
)
def test_a_computer_that_cannot_run_postlens_is_told_so_before_anything_is_made(clone, monkeypatch, computer, words):
    pretend(monkeypatch, **computer)
    with pytest.raises(SystemExit, match=words):
        run.main()
    assert not run.ENVIRONMENT.exists()


def test_apple_silicon_and_an_x64_python_on_windows_for_arm_are_let_through(monkeypatch):
    for computer in ("darwin", "arm64", "macosx-10.13-universal2"), ("win32", "ARM64", "win-amd64"):
        pretend(monkeypatch, (3, 14, 9), *computer)
        assert run.unsupported() == ""


def test_the_package_allows_the_pythons_that_run_py_does(monkeypatch):
    project = tomllib.loads((run.ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for minor in range(9, 20):
        pretend(monkeypatch, (3, minor, 1))
        assert (f"3.{minor}.1" in SpecifierSet(project["requires-python"])) == (not run.unsupported())


def test_an_old_python_can_read_run_py():
    tree = ast.parse(Path(run.__file__).read_bytes(), feature_version=(3, 7))
    hints = [getattr(node, field, None) for node in ast.walk(tree) for field in ("annotation", "returns")]
    assert not any(isinstance(hint, ast.Subscript | ast.BinOp) for hint in hints)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot put one program in another's place")
def test_postlens_runs_in_the_process_that_was_started_and_so_gets_its_signals(clone, monkeypatch):
    run.PROGRAMS.mkdir(parents=True)
    run.PYTHON.write_text('#!/bin/sh\necho $$ "$@"\n', encoding="utf-8")
    run.PYTHON.chmod(0o700)
    lists = (Path(run.__file__).with_name(name).read_bytes() for name in ("requirements.txt", "constraints.txt"))
    (run.ENVIRONMENT / "installed-requirements.txt").write_bytes(b"".join(lists))
    monkeypatch.setenv("POSTLENS_VENV", str(run.ENVIRONMENT))
    with subprocess.Popen([sys.executable, run.__file__], stdout=subprocess.PIPE, text=True) as started:
        assert started.stdout.read() == f"{started.pid} -m postlens app\n"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def indexes(clone, monkeypatch):
    """The address of `cpu` and `usual`, whose releases are newer. The environment borrows our pip, to save seconds."""
    venv.create(run.ENVIRONMENT, symlinks=True)
    (run.PROGRAMS / "pip").touch()
    (clone / "pip").symlink_to(Path(find_spec("pip").origin).parent)
    monkeypatch.setenv("PYTHONPATH", str(clone))
    for index, name, version, *needs in [
        ("usual", "cuda", "1"),
        ("usual", "sympy", "1"),
        ("usual", "sympy", "2"),
        ("usual", "torch", "2.1", "cuda"),
        ("usual", "torchvision", "1.1", "torch==2.1"),
        ("cpu", "torch", "2.0+cpu", "sympy"),
        ("cpu", "torch", "3.0+cpu"),
        ("cpu", "torchvision", "1.0+cpu", "torch==2.0"),
    ]:
        publish(clone / index, name, version, *needs)
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=clone)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("PIP_INDEX_URL", f"{address}/usual")
        yield address
        server.shutdown()


def publish(index, name, version, *needs):
    (index / name).mkdir(parents=True, exist_ok=True)
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {each}" for each in needs]
    with zipfile.ZipFile(index / name / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for file, lines in {"METADATA": metadata, "WHEEL": ["Wheel-Version: 1.0"], "RECORD": []}.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", "\n".join(lines))


def installed():
    run.install("requirements.txt")
    return {path.stem for path in run.ENVIRONMENT.glob("lib/*/site-packages/*.dist-info")}


@on_linux
def test_the_cpu_build_is_installed_and_changed_constraints_renew_all_else(clone, indexes, monkeypatch, capfd):
    monkeypatch.setattr(run, "TORCH_INDEXES", f"{indexes}/")
    publish(clone / "cpu", "torch", "2.0.5+cpu")
    (clone / "constraints.txt").write_text("sympy==1\ntorch==2.0\ntorchvision==1.0\n", encoding="utf-8")
    assert installed() == {"torch-2.0+cpu", "torchvision-1.0+cpu", "sympy-1"}
    (clone / "constraints.txt").write_text("sympy==2\ntorch==2.1\ntorchvision==1.1\n", encoding="utf-8")
    assert installed() == {"torch-2.0+cpu", "torchvision-1.0+cpu", "sympy-2"}
    assert capfd.readouterr().err.count("trying torch's smaller CPU build") == 1


@on_linux
def test_the_usual_build_is_installed_when_the_source_cannot_be_reached(clone, indexes, capfd):
    publish(clone / "usual", "cuda", "2")
    (clone / "constraints.txt").write_text("cuda==1\n", encoding="utf-8")
    assert installed() == {"torch-2.1", "torchvision-1.1", "cuda-1"}
    printed = capfd.readouterr()
    assert ("carrying on with the usual one" in printed.err, "Retrying" in printed.err, printed.out) == (
        True,
        False,
        "",
    )


@on_linux
def test_two_cpu_builds_that_do_not_fit_each_other_are_not_mixed_with_the_usual(clone, indexes, monkeypatch, capfd):
    publish(clone / "cpu", "torch", "2.1+cpu")
    monkeypatch.setenv("POSTLENS_TORCH_INDEX", f"{indexes}/cpu")
    assert installed() == {"torch-2.1", "torchvision-1.1", "cuda-1"}
    assert "torch-2.1+cpu" in capfd.readouterr().err


@pytest.mark.parametrize("reason", ["none", "option", "card", "driver", "macOS"])
def test_the_cpu_build_is_not_tried_when_there_is_a_reason_not_to(clone, monkeypatch, reason):
    pretend(monkeypatch, system="darwin" if reason == "macOS" else "linux")
    monkeypatch.setenv("POSTLENS_TORCH_INDEX", "off" if reason == "option" else "")
    (clone / "pci" / "0").mkdir(parents=True)
    (clone / "pci" / "0" / "vendor").write_bytes(b"0x10de\n" if reason == "card" else b"0x8086\n")
    monkeypatch.setattr(run, "shutil", SimpleNamespace(which=lambda name: name if reason == "driver" else None))
    monkeypatch.setattr(run, "installed_torch", lambda: "")
    monkeypatch.setattr(run, "pip", lambda *_: True)
    assert run.install_special_torch(clone / "requirements.txt") == (reason == "none")


@on_linux
def test_a_chosen_build_replaces_the_installed_one_even_if_it_ends_before_the_tested_release(
    clone, indexes, monkeypatch
):
    (clone / "constraints.txt").write_text("torch==2.1\ntorchvision==1.1\n", encoding="utf-8")
    publish(clone / "cu126", "torch", "2.0+cu126")
    publish(clone / "cu126", "torchvision", "1.0+cu126", "torch==2.0")
    monkeypatch.setattr(run, "has_nvidia_card", lambda: True)
    monkeypatch.setattr(run, "TORCH_INDEXES", f"{indexes}/")
    assert "torch-2.1" in installed()
    monkeypatch.setenv("POSTLENS_TORCH_INDEX", "cu126")
    assert {"torch-2.0+cu126", "torchvision-1.0+cu126"} <= installed()
    monkeypatch.setattr(run, "pip", lambda *_: pytest.fail("A later start needs no network."))
    installed()
    monkeypatch.delenv("POSTLENS_TORCH_INDEX")
    installed()


@pytest.mark.parametrize("system", ["linux", "win32"])
def test_a_chosen_index_is_asked_on_any_system_with_a_card(clone, monkeypatch, system):
    pretend(monkeypatch, system=system)
    asked = []
    run.ENVIRONMENT.mkdir()
    monkeypatch.setenv("POSTLENS_TORCH_INDEX", "http://127.0.0.1:1/mirror")
    monkeypatch.setattr(run, "has_nvidia_card", lambda: True)
    monkeypatch.setattr(run, "pip", lambda *arguments: asked.extend(arguments) or True)
    assert run.install_special_torch(clone / "requirements.txt")
    assert asked[asked.index("--index-url") + 1] == "http://127.0.0.1:1/mirror"
