"""An archive of fact checks.

One fact check, in its publisher's own words. They come from outside, and are only ever text.

An archive of fact checks: one SQLite file, with each claim's vector and a full-text index.
"""

import hashlib
import logging
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import regex
from tqdm import tqdm

from postlens.checks.fact_checks import models
from postlens.checks.fact_checks.words import plain, terms
from postlens.errors import PostlensError
from postlens.files import cache_folder, check_new_folder, replacing
from postlens.progress import Progress, unreported

DAY = regex.compile(r"\d{4}-\d\d-\d\d")
# As a browser reads an address: what stands before an @ is no part of the host.
HOST = regex.compile(r"(?i)https?://(?:[^/\\?#]*@)?(?:www\.)?([^/\\?#:\s]+)")


def host_of(url: str) -> str:
    return found[1].lower() if (found := HOST.match(url)) else ""


class FactCheck(NamedTuple):
    claim: str
    verdict: str = ""
    url: str = ""
    publisher: str = ""
    date: str = ""
    title: str = ""

    @property
    def host(self) -> str:
        return host_of(self.url)

    def is_older_than(self, other: "FactCheck") -> bool:
        return bool(DAY.match(self.date) and DAY.match(other.date) and self.date < other.date)

    def merged_with(self, earlier: "FactCheck") -> "FactCheck":
        """Of two versions of one fact check, the newer by date or else this one. The other fills in its gaps."""
        newer, older = (earlier, self) if self.is_older_than(earlier) else (self, earlier)
        return FactCheck(*(new or old for new, old in zip(newer, older, strict=True)))


log = logging.getLogger(__name__)
FORMAT_VERSION = 2
FILE = "factchecks.sqlite"
SAVED_TOGETHER = 256
PASSING = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")
NEXT_PLACE = "SELECT coalesce(max(place) + 1, 0) FROM checks"  # One that was removed leaves a gap.
COLUMNS = ", ".join(FactCheck._fields)
FEED_SOURCE = "feed"  # the name of the public feed among an archive's sources
ESTABLISHED_FROM = 100  # fact checks in the feed, under one name and on one site
FORMAT_1 = """
    CREATE TABLE checks (place INTEGER PRIMARY KEY, key UNIQUE, claim, verdict, url, publisher, date, title, vector);
    CREATE VIRTUAL TABLE search USING fts5 (terms, content='', tokenize='ascii');
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (search, 'row');
    CREATE TABLE notes (name PRIMARY KEY, value);
"""
# An archive of format 1 is read as it is, and gets these when it is first added to.
FORMAT_2 = """
    CREATE TABLE IF NOT EXISTS sources (place, source, PRIMARY KEY (place, source)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS publishers ON checks (publisher, url);
    PRAGMA user_version = 2;
"""


class Archive:
    """It may not exist yet, or grow while it is searched. Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._vectors, self._loading = np.empty((0, models.WIDTH), np.float32), threading.Lock()

    @classmethod
    def open(cls, folder: Path) -> Self:
        archive = cls(folder)
        if not archive.exists:
            raise PostlensError(f"'{folder}' is no archive of fact checks; make one with `postlens factchecks build`.")
        len(archive)  # A damaged or newer one fails now.
        return archive

    @classmethod
    def create(cls, folder: Path) -> Self:
        """Or open it, if it is there."""
        if not (folder / FILE).exists():
            check_new_folder(folder)
            with replacing(folder / FILE) as scratch, closing(sqlite3.connect(scratch)) as database:
                database.executescript(FORMAT_1 + FORMAT_2)
        return cls.open(folder)

    @property
    def exists(self) -> bool:
        return (self.folder / FILE).is_file()

    def __len__(self) -> int:
        return self._select("SELECT count(*) FROM checks")[0][0] if self.exists else 0

    def get(self, place: int) -> FactCheck | None:
        """`None` if it has been removed."""
        return next(
            (FactCheck(*row) for row in self._select(f"SELECT {COLUMNS} FROM checks WHERE place = ?", place)), None
        )

    def is_from_feed(self, place: int) -> bool:
        """Whether the feed is its only source. A row of format 1 counts if the archive ever got the feed."""
        has_sources = self._select("PRAGMA user_version")[0][0] >= 2
        sources = self._select("SELECT source FROM sources WHERE place = ?", place) if has_sources else []
        return sources == [(FEED_SOURCE,)] if sources else bool(self._select("SELECT 1 FROM notes WHERE name = 'etag'"))

    def is_established(self, check: FactCheck) -> bool:
        """Anyone can submit to the feed, and under any name, so the link's site must be the publisher's usual one."""
        urls = self._select("SELECT url FROM checks WHERE publisher = ?", check.publisher) if check.host else []
        on_its_site = (url for (url,) in urls if check._replace(url=url).host == check.host)
        return len(list(islice(on_its_site, ESTABLISHED_FROM))) == ESTABLISHED_FROM

    @property
    def is_whole(self) -> bool:
        """Whether it has fact checks, and no build is under way or was broken off."""
        return bool(len(self)) and not self.note("unfinished")

    def note(self, name: str) -> str:
        return next((value for (value,) in self._select("SELECT value FROM notes WHERE name = ?", name)), "")

    def set_note(self, name: str, value: str) -> None:
        with self._connected() as database:
            database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, value))

    def add(self, checks: Iterable[FactCheck], progress: Progress = unreported, source: str = "") -> int:
        """Returns how many were new. A rerun resumes.

        The `checks` are all that a named `source` holds now, so those that only it held before are removed.
        """
        with self._connected() as database:
            database.executescript(FORMAT_2)
        given, stored = dict[bytes, FactCheck](), defaultdict[bytes, dict[int, FactCheck]](dict)
        for check in checks:
            key = _key(check)
            given[key] = check.merged_with(given.get(key, check))
        for place, *row in self._select(f"SELECT place, {COLUMNS} FROM checks"):
            stored[_key(FactCheck(*row))][place] = FactCheck(*row)
        held_before = {place for (place,) in self._select("SELECT place FROM sources WHERE source = ?", source)}
        # Format 1 recorded no sources, and the cache folder holds only the feed.
        if source == FEED_SOURCE and self.folder == fetched_archive().folder:
            unsourced = self._select("SELECT place FROM checks WHERE place NOT IN (SELECT place FROM sources)")
            held_before |= {place for (place,) in unsourced}

        new = [check for key, check in given.items() if key not in stored]
        with tqdm(desc="Adding fact checks", total=len(new), unit="claim", disable=not new) as bar:
            for start in range(0, len(new), SAVED_TOGETHER):
                progress(start / len(new))
                self._insert(batch := new[start : start + SAVED_TOGETHER], source)
                bar.update(len(batch))
        again = {place: (old, check) for key, check in given.items() for place, old in stored.get(key, {}).items()}
        self._revise(again, source, held_before)
        if source:
            self._withdraw(held_before - again.keys(), source)
        self.set_note("unfinished", "")
        return len(new)

    def vectors(self) -> np.ndarray:
        """In the order of the places."""
        with self._loading, self._connected() as database:
            known, total = len(self._vectors), self._select(NEXT_PLACE)[0][0]
            last = self._select("SELECT vector FROM checks WHERE place = ?", known - 1)
            if not (last and np.array_equal(np.frombuffer(last[0][0], "<f2"), self._vectors[-1])):
                known = 0  # Its last was removed, or it was built anew.
            if total != known or not known:
                vectors = np.zeros((total, models.WIDTH), np.float32)
                vectors[:known] = self._vectors[:known]
                wanted = "SELECT place, vector FROM checks WHERE place >= ? AND place < ?"
                for place, vector in database.execute(wanted, (known, total)):
                    vectors[place] = np.frombuffer(vector, "<f2")
                self._vectors = vectors
            return self._vectors

    def frequencies(self, wanted: Collection[str]) -> dict[str, int]:
        """In how many fact checks each term occurs, if in any."""
        places = ", ".join("?" * len(wanted))
        return dict(self._select(f"SELECT term, doc FROM vocabulary WHERE term IN ({places})", *wanted))

    def with_terms(self, wanted: Collection[str], count: int) -> list[int]:
        """The places of the best by BM25."""
        query = " OR ".join(f'"{term}"' for term in wanted) or '""'
        found = self._select("SELECT rowid FROM search WHERE search MATCH ? ORDER BY rank LIMIT ?", query, count)
        return [place for (place,) in found]

    def _insert(self, checks: Sequence[FactCheck], source: str) -> None:
        texts = [searched_text(check) for check in checks]
        vectors = models.embed(texts).astype("<f2")
        with self._connected() as database:
            database.execute("INSERT OR REPLACE INTO notes VALUES ('unfinished', 'yes')")
            for check, text, vector in zip(checks, texts, vectors, strict=True):
                added = database.execute(
                    f"INSERT OR IGNORE INTO checks VALUES (({NEXT_PLACE}), ?, ?, ?, ?, ?, ?, ?, ?)",
                    (_key(check), *check, vector.tobytes()),
                )
                if added.rowcount:  # Another build may have got there first.
                    row = added.lastrowid, " ".join(terms(text))
                    database.execute("INSERT INTO search (rowid, terms) VALUES (?, ?)", row)
                    database.execute("INSERT INTO sources VALUES (?, ?)", (added.lastrowid, source))

    def _revise(self, again: Mapping[int, tuple[FactCheck, FactCheck]], source: str, held_before: Set[int]) -> None:
        """By place, the stored and the given. A source may correct itself, and otherwise the newer one counts."""
        changed = 0
        with self._connected() as database:
            for place, (old, given) in again.items():
                revised = given.merged_with(old._replace(date="") if source and place in held_before else old)
                if (revised.verdict, revised.date, revised.publisher) != (old.verdict, old.date, old.publisher):
                    row = revised.verdict, revised.date, revised.publisher, place
                    database.execute("UPDATE checks SET verdict = ?, date = ?, publisher = ? WHERE place = ?", row)
                    changed += revised.verdict != old.verdict
                database.execute("INSERT OR IGNORE INTO sources VALUES (?, ?)", (place, source))
        if changed:
            log.info("Ratings that have changed: %d.", changed)

    def _withdraw(self, places: Set[int], source: str) -> None:
        """One that another source holds too stays."""
        removed = 0
        with self._connected() as database:
            for place in places:
                database.execute("DELETE FROM sources WHERE place = ? AND source = ?", (place, source))
                if not database.execute("SELECT 1 FROM sources WHERE place = ?", (place,)).fetchone():
                    [row] = database.execute(f"SELECT {COLUMNS} FROM checks WHERE place = ?", (place,))
                    # The full-text index keeps no text, so it must be told which terms to forget.
                    indexed = place, " ".join(terms(searched_text(FactCheck(*row))))
                    database.execute("INSERT INTO search (search, rowid, terms) VALUES ('delete', ?, ?)", indexed)
                    removed += database.execute("DELETE FROM checks WHERE place = ?", (place,)).rowcount
        if removed:
            log.info("Fact checks removed, because their source no longer has them: %d.", removed)

    def _select(self, query: str, *values: object) -> list[tuple]:
        with self._connected() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            with closing(sqlite3.connect(self.folder / FILE, timeout=60)) as database, database:
                if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                    raise PostlensError(f"'{self.folder}' was saved by a newer Postlens; upgrade to open it.")
                yield database
        except sqlite3.DatabaseError as error:
            # A full disk or a lock is no damage.
            advice = (
                "" if getattr(error, "sqlite_errorname", "").startswith(PASSING) else "; delete it, and get it again"
            )
            raise PostlensError(
                f"The archive of fact checks '{self.folder}' cannot be used ({error}){advice}."
            ) from error


def fetched_archive() -> Archive:
    """Where `postlens factchecks fetch` puts the public feed."""
    return Archive(cache_folder() / "factchecks")


def with_fetched(folders: Iterable[Path] = ()) -> tuple[Archive, ...]:
    archives = [fetched_archive(), *map(Archive.open, folders)]
    return tuple({archive.folder.resolve(): archive for archive in archives}.values())


def searched_text(check: FactCheck) -> str:
    return plain(check.claim if check.title in check.claim else f"{check.claim} {check.title}")


def source_named(file: Path) -> str:
    """By a hash, since an archive may be passed on, and a path can hold a person's name."""
    return hashlib.sha256(bytes(file.resolve())).hexdigest()[:16]


def _key(check: FactCheck) -> bytes:
    """Two fact checks of one claim are told apart by their addresses, or else publishers, or else ratings."""
    author = check.url or (check.publisher, "" if check.publisher else check.verdict)
    return hashlib.sha256(repr((check.claim, author)).encode()).digest()[:16]
