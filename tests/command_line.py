"""The `postlens` fixture."""

import logging
import sys
import threading
from typing import NamedTuple

import pytest

from postlens.cli import main


class Result(NamedTuple):
    status: int | str  # a sentence, when the command ended with one
    out: str


@pytest.fixture
def postlens(monkeypatch, capsys):
    """Runs the command line in this process."""
    monkeypatch.setattr(logging.getLogger("postlens"), "handlers", [])
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    monkeypatch.setattr("postlens.cli.end_cleanly_on_signals", lambda: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["postlens", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Result(ended.value.code, capsys.readouterr().out)

    return run
