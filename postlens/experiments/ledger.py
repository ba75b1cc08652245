"""Changing a folder's `results.json`, so that its claims always follow from its runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from postlens.experiments.claims import judge_claims
from postlens.experiments.results import Entry, Results, read_results, write_results
from postlens.experiments.rows import ROWS
from postlens.experiments.studies import Study, studies
from postlens.versions import code_version


class Ledger(NamedTuple):
    """Several reproductions may share one folder, each with its own rows."""

    folder: Path
    lock: Path

    def has(self, run: Entry) -> bool:
        stored = read_results(self.folder)[_part_of(run)]
        return any(run.items() <= done.items() and not done["outdated"] for done in stored)

    def record(self, run: Entry) -> None:
        with self.editing(only=(run["data"], run["recipe"])) as results:
            others = (each for each in results[_part_of(run)] if _place_of(each) != _place_of(run))
            results[_part_of(run)] = sorted([*others, run], key=_place_of)

    @contextmanager
    def editing(self, only: tuple[str, str] | None = None) -> Iterator[Results]:
        """To change in place. The current claims are then judged again: all, or `only` one set's and recipe's."""
        with FileLock(self.lock):
            results = read_results(self.folder)
            yield results
            claims = []
            for study in studies(self.folder, results):
                judged = not study.outdated and only in (None, (study.data, study.recipe))
                claims += _claims(study) if judged else study.results["claims"]
            write_results(self.folder, results | {"claims": claims})


def _claims(study: Study) -> list[Entry]:
    about = {"data": study.data, "recipe": study.recipe, "code": code_version(), "outdated": False}
    return [about | claim._asdict() for claim in judge_claims(study.runs, study.folds, study.extended)]


def _part_of(run: Entry) -> str:
    return "folds" if "folds" in run else "runs"


def _place_of(run: Entry) -> tuple[str, str, int, str, int, int]:
    """A user's row, or one that an earlier release had, comes last."""
    order = [*ROWS, run["row"]].index(run["row"])
    return run["data"], run["recipe"], order, run["row"], run.get("folds", 0), run["seed"]
