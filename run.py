"""Run Postlens from a clone, with all set-up done on first use. It needs Python 3.11 or newer, and no root.

python run.py            opens the app
python run.py test       runs the tests
python run.py lint       runs ruff, mypy and import-linter
python run.py ARGUMENTS  runs `postlens ARGUMENTS`
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = Path(os.environ.get("POSTLENS_VENV", ROOT / ".venv")).resolve()
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"


def call(*command: object, folder: "Path | None" = None, **variables: str) -> None:
    """Run a command, and end this script with its status if it fails."""
    if status := subprocess.call([str(part) for part in command], cwd=folder, env={**os.environ, **variables}):
        sys.exit(status)


def install(requirements: str) -> None:
    """Does nothing while the list is unchanged, so that later starts need no network."""
    wanted = ROOT / requirements
    installed = ENVIRONMENT / f"installed-{requirements.replace('/', '-')}"
    if installed.exists() and installed.read_bytes() == wanted.read_bytes():
        return
    print(f"Installing {requirements} into {ENVIRONMENT}. This happens once.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    # Standard output is kept for results.
    if subprocess.call([PYTHON, "-m", "pip", "install", "--requirement", wanted], stdout=sys.stderr):
        sys.exit("The installation failed; the lines above say why.")
    installed.write_bytes(wanted.read_bytes())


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
        call(PYTHON, "-m", "postlens", command, *arguments, PYTHONPATH=str(ROOT))


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Postlens needs Python 3.11 or newer.")
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
