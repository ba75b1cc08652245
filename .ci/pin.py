"""Renew constraints.txt with the newest releases that the requirements allow: `python .ci/pin.py`.

Each system is resolved by itself, from wheels only: one resolution for all picks releases that some cannot install.
"""

import os
import re
import subprocess
import tempfile
import venv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# What torch's CUDA build needs. Another build needs other releases of these, or none.
CUDA = re.compile(r"nvidia-|cuda-|triton$")
HEADING = "# The tested release of every package. `python .ci/pin.py` writes this file."
REST_HEADING = "# Only for the tests, or for other systems and Pythons than a Space's."
SPACE_PYTHON = "3.12"  # A Space installs all that stands above the file's empty line.


class System(NamedTuple):
    marker: str
    platform: str  # as uv names it
    macos: str = ""
    pythons: tuple[str, ...] = PYTHONS


# The first is where the tests run. macOS 13 is Darwin 22; pip can fail on comparing a kernel's release as a number.
SYSTEMS = (
    System("sys_platform == 'linux' and platform_machine == 'x86_64'", "x86_64-manylinux_2_28"),
    System("sys_platform == 'linux' and platform_machine != 'x86_64'", "aarch64-manylinux_2_28"),
    System("sys_platform == 'win32'", "x86_64-pc-windows-msvc"),
    System("sys_platform == 'darwin' and '22.' not in platform_release", "aarch64-apple-darwin", "14.0"),
    System("sys_platform == 'darwin' and '22.' in platform_release", "aarch64-apple-darwin", "13.0", PYTHONS[:3]),
)

Releases = dict[str, str]  # by package
Target = tuple[System, str]  # with a version of Python


def resolve(uv: Path, target: Target, preferred: Releases, *requirements: str) -> Releases:
    """uv keeps the releases that it finds in its output file, wherever they can be installed."""
    system, python = target
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "pins.txt")
        output.write_text("".join(f"{name}=={release}\n" for name, release in preferred.items()), encoding="utf-8")
        options = f"--python-platform={system.platform}", f"--python-version={python}", "--only-binary=:all:"
        subprocess.run(
            [
                uv,
                "pip",
                "compile",
                *requirements,
                *options,
                "--no-python-downloads",
                "--quiet",
                "--output-file",
                output,
            ],
            cwd=ROOT,
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": system.macos},
            check=True,
        )
        return dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", output.read_text(encoding="utf-8")))


def pins_of(name: str, resolved: dict[Target, Releases]) -> list[str]:
    """One line or, where the systems need different releases, a line for each release with its marker."""
    targets = defaultdict(list)
    for target, releases in resolved.items():
        if name in releases:
            targets[releases[name]].append(target)
    if len(targets) == 1:
        return [f"{name}=={release}" for release in targets]
    return [f"{name}=={release} ; {marker_for(each)}" for release, each in targets.items()]


def marker_for(targets: list[Target]) -> str:
    clauses = []
    for system in SYSTEMS:
        pythons = tuple(python for each, python in targets if each == system)
        if pythons == system.pythons:
            clauses.append(system.marker)
        else:
            clauses += [f"{system.marker} and python_version == '{python}'" for python in pythons]
    return " or ".join(clauses)


def constraints(uv: Path) -> str:
    targets = [(system, python) for system in SYSTEMS for python in system.pythons]
    everything = "requirements.txt", "tests/requirements.txt"
    tested = resolve(uv, targets[0], {}, *everything)
    resolved = {target: resolve(uv, target, tested, *everything) for target in targets}
    space = SYSTEMS[0], SPACE_PYTHON
    on_a_space = resolve(uv, space, resolved[space], "requirements.txt")
    names = sorted({name for releases in resolved.values() for name in releases if not CUDA.match(name)})
    lines = [HEADING, *(pin for name in names if name in on_a_space for pin in pins_of(name, resolved))]
    lines += ["", REST_HEADING, *(pin for name in names if name not in on_a_space for pin in pins_of(name, resolved))]
    return "\n".join(lines) + "\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        programs = Path(folder, "Scripts" if os.name == "nt" else "bin")
        subprocess.run([programs / "python", "-m", "pip", "install", "--quiet", "uv"], check=True)
        (ROOT / "constraints.txt").write_text(constraints(programs / "uv"), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
