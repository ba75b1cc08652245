"""Writes out and installs the packages that docs/extending.md builds."""

import re
import tomllib
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "extending.md"


def write_files(folder):
    for name, content in re.findall(r"`([\w./-]+)`:\n\n```\w+\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")


def install(package, monkeypatch):
    """Writes the metadata by which an installer announces a package's entry points, and puts it on the path."""
    project = tomllib.loads((package / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (metadata := package / f"{project['name']}-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1.0\n", encoding="utf-8")
    [(group, entries)] = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (metadata / "entry_points.txt").write_text("\n".join(lines), encoding="utf-8")
    monkeypatch.syspath_prepend(package)
