"""Run Postlens from a clone, with all set-up done on first use. It needs Python 3.11 to 3.14, and no root.

python run.py            opens the app
python run.py test       runs the tests; with --quick, only the fast ones
python run.py lint       runs ruff, mypy and import-linter
python run.py ARGUMENTS  runs `postlens ARGUMENTS`
"""

# Python 3.6 must be able to run this file as far as `unsupported`: no `:=`, and newer annotations in quotes.

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("POSTLENS_VENV", ROOT / ".venv")).resolve()
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
OLDEST, NEWEST = (3, 11), (3, 14)
TORCH_INDEXES = "https://download.pytorch.org/whl/"  # one for each build, such as cpu or cu126
INSTALLED_INDEX = "installed-torch-index"
PCI_DEVICES, NVIDIA = Path("/sys/bus/pci/devices"), b"0x10de"


def unsupported() -> str:
    """Why torch or onnxruntime has no build for this Python, if that is so."""
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        return (
            "Postlens cannot run on an Intel Mac, for which torch has no build; on Apple silicon, use an arm64 Python."
        )
    if sys.platform == "darwin":
        macos, oldest = int(platform.mac_ver()[0].split(".")[0]), 14 if sys.version_info >= (3, 14) else 13
        if macos < oldest:
            return f"With this Python, Postlens needs macOS {oldest} or newer: onnxruntime has no build for {macos}."
    if sysconfig.get_platform() in ("win-arm64", "win32"):
        return "On Windows, Postlens needs an x64 Python, since torch has no build for Arm or for 32 bits."
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        return "Postlens needs Python {}.{} to {}.{}, and this is {}.{}.".format(*OLDEST, *NEWEST, *sys.version_info)
    return ""


def call(*command: object, folder: "Path | None" = None) -> None:
    """Run a command, and end this script with its status if it fails."""
    status = subprocess.call([str(part) for part in command], cwd=folder)
    if status:
        sys.exit(status)


def hand_over(*command: str) -> None:
    """The command takes this script's place, so that a signal to stop reaches it. Windows has no such call."""
    if os.name != "nt":
        os.execv(command[0], command)
    call(*command)


def pip(*arguments: object) -> bool:
    """Whether it succeeded. Standard output is kept for results."""
    return subprocess.call([str(part) for part in (PYTHON, "-m", "pip", *arguments)], stdout=sys.stderr) == 0


def has_nvidia_card() -> bool:
    """The bus shows a card that has no driver yet; under WSL only the driver's program shows one."""
    vendors = [path.read_bytes().strip() for path in PCI_DEVICES.glob("*/vendor")]
    return NVIDIA in vendors or shutil.which("nvidia-smi") is not None


def installed_torch() -> str:
    """Its version, such as 2.14.1+cpu, or an empty string."""
    asking = "from importlib.metadata import version; print(version('torch'))"
    return subprocess.run([PYTHON, "-c", asking], capture_output=True, text=True).stdout.strip()


def constraints(any_torch: bool = False) -> Path:
    """The tested releases. A special build of torch, such as +cpu or +cu126, is not replaced by the usual one."""
    tested = ROOT / "constraints.txt"
    if not (any_torch or "+" in installed_torch()):
        return tested
    relaxed = ENVIRONMENT / "constraints-without-torch.txt"
    pins = re.sub(r"(?m)^(?:torch|torchvision|setuptools)==.*", "", tested.read_text(encoding="utf-8"))
    relaxed.write_text(pins, encoding="utf-8")  # Some releases of torch put a limit on setuptools.
    return relaxed


def chosen_index() -> str:
    """The index that POSTLENS_TORCH_INDEX names, by its address or by a build such as cu126, or an empty string."""
    index = os.environ.get("POSTLENS_TORCH_INDEX", "")
    if index == "off":
        return ""
    return TORCH_INDEXES + index if index.isalnum() else index


def wants_cpu_build() -> bool:
    """Linux's usual torch brings gigabytes of CUDA libraries, which only an NVIDIA card can use."""
    is_unset = not os.environ.get("POSTLENS_TORCH_INDEX")
    return is_unset and sys.platform == "linux" and not has_nvidia_card() and not installed_torch()


def install_with_torch_from(index: str, requirements: Path, *choices: Path) -> bool:
    """Whether it did so, under the first of the `choices` of constraints for which the index has both packages."""
    pair = re.findall(r"(?m)^torch(?:vision)?[<>=]\S*", requirements.read_text(encoding="utf-8"))
    source = "--no-deps", "--only-binary=:all:", "--index-url", index
    quickly = "--retries=0", "--timeout=10", "--no-input", "--disable-pip-version-check"
    for choice in choices:
        with tempfile.TemporaryDirectory() as wheels:
            if pip("download", *pair, "--constraint", choice, *source, "--dest", wheels, *quickly):
                # Named as files, the two cannot be replaced by other builds, and all else comes from the usual source.
                return pip("install", *Path(wheels).iterdir(), "--requirement", requirements, "--constraint", choice)
    return False


def install_special_torch(requirements: Path) -> bool:
    """Whether it installed the `requirements` with the build of torch that the user chose, or else the CPU build."""
    if is_new_choice():
        print("Trying the build of torch that POSTLENS_TORCH_INDEX names.", file=sys.stderr)
        # The builds for older cards may end before the tested release.
        if install_with_torch_from(chosen_index(), requirements, ROOT / "constraints.txt", constraints(any_torch=True)):
            (ENVIRONMENT / INSTALLED_INDEX).write_bytes(fingerprint(chosen_index()))
            return True
    elif wants_cpu_build():
        print("There is no NVIDIA card, so trying torch's smaller CPU build.", file=sys.stderr)
        if install_with_torch_from(TORCH_INDEXES + "cpu", requirements, constraints()):
            return True
    else:
        return False
    kept = installed_torch() or "the usual one"
    print(f"That build of torch could not be had, so carrying on with {kept}.", file=sys.stderr)
    return False


def is_new_choice() -> bool:
    installed = ENVIRONMENT / INSTALLED_INDEX
    return bool(chosen_index()) and not (installed.exists() and installed.read_bytes() == fingerprint(chosen_index()))


def fingerprint(index: str) -> bytes:
    """An address may hold a password, so only its hash is stored."""
    return hashlib.sha256(index.encode()).digest()


def install(requirements: str) -> None:
    """Does nothing while the list, the constraints and the build are unchanged, so later starts need no network."""
    wanted, has_torch = ROOT / requirements, requirements == "requirements.txt"
    contents = wanted.read_bytes() + (ROOT / "constraints.txt").read_bytes()
    installed = ENVIRONMENT / f"installed-{requirements.replace('/', '-')}"
    if installed.exists() and installed.read_bytes() == contents and not (has_torch and is_new_choice()):
        return
    if unsupported():
        sys.exit(unsupported())
    print(f"Installing {requirements} into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    is_done = has_torch and install_special_torch(wanted)
    if not (is_done or pip("install", "--requirement", wanted, "--constraint", constraints())):
        sys.exit("The installation failed; the lines above say why.")
    installed.write_bytes(contents)


def main(command: str = "app", *arguments: str) -> None:
    install("requirements.txt")
    if command in ("test", "lint"):
        install("tests/requirements.txt")
    if command == "test":
        call(PYTHON, "-m", "pytest", *arguments, folder=ROOT)
    elif command == "lint":
        for check in ["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]:
            call(PROGRAMS / check[0], *check[1:], folder=ROOT)
    else:
        os.environ["PYTHONPATH"] = str(ROOT)
        hand_over(str(PYTHON), "-m", "postlens", command, *arguments)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
