"""The command line: parsing and printing only. Each command imports heavy modules once its arguments are valid."""

import atexit
import gc
import io
import logging
import signal
import sys
import threading

import typer

from postlens.cli import answers, data, measuring, serving, training
from postlens.cli.output import PrintableFormatter, printable
from postlens.errors import PostlensError
from postlens.files import NO_ROOM

commands = typer.Typer(
    help="What is wrong with a post, and what do fake-news detectors make of it? Finds patterns; does not check facts.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serving.app,
    answers.predict,
    answers.explain,
    data.index,
    training.train,
    measuring.evaluate,
    measuring.checks,
    measuring.faithfulness,
    measuring.stress,
    training.reproduce,
    training.figures,
    serving.download,
    serving.publish,
    serving.deploy,
    measuring.bench,
):
    commands.command()(command)
commands.add_typer(data.data_commands, name="data")
commands.add_typer(data.fact_check_commands, name="factchecks")


def end_cleanly_on_signals() -> None:
    """Treat termination signals like Ctrl-C, which deletes uploads and partial folders. `nohup` is respected."""
    for signum in signal.Signals:
        if signum.name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK") and signal.getsignal(signum) == signal.SIG_DFL:
            signal.signal(signum, signal.default_int_handler)


def report_unless_the_disk_is_full(failure: threading.ExceptHookArgs) -> None:
    """Hide a thread's full-disk traceback. TensorBoard writes from a thread, and the main one gets the error too."""
    if getattr(failure.exc_value, "errno", None) not in NO_ROOM:
        threading.__excepthook__(failure)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show every script.
    # Our dependencies create a million objects on import. Garbage-collecting then and at exit takes seconds.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    end_cleanly_on_signals()
    threading.excepthook = report_unless_the_disk_is_full
    log = logging.getLogger("postlens")
    log.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(PrintableFormatter())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        commands(prog_name="postlens")
    except PostlensError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        sys.exit(printable(f"{error.strerror}: '{error.filename}'." if error.filename else str(error)))
