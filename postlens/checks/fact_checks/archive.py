"""An archive of fact checks: one SQLite file, with each claim's embedding and a full-text index."""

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
import torch
from tqdm import tqdm

from postlens.checks.fact_checks import models
from postlens.checks.fact_checks.words import plain, terms
from postlens.errors import PostlensError
from postlens.files import cache_folder, check_new_folder, replacing
from postlens.progress import Progress, unreported

log = logging.getLogger(__name__)
FORMAT_VERSION = 2
FILE = "factchecks.sqlite"
INSERT_BATCH_SIZE = 256  # fact checks per transaction
SEARCH_BATCH_SIZE = 4096  # Embeddings are kept in float16, and converted this many at a time.
TRANSIENT_ERRORS = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")
NEXT_ROW_ID = "SELECT coalesce(max(place) + 1, 0) FROM checks"  # The `place` column is the row id.
FEED_SOURCE = "feed"  # the name of the public feed among an archive's sources
MIN_ESTABLISHED_CHECKS = 100  # A publisher is established once this many of its fact checks link to one site.
DAY = regex.compile(r"\d{4}-\d\d-\d\d")
# Parses a URL as a browser does: anything before an @ is not part of the host.
HOST = regex.compile(r"(?i)https?://(?:[^/\\?#]*@)?(?:www\.)?([^/\\?#:\s]+)")
FORMAT_1 = """
    CREATE TABLE checks (place INTEGER PRIMARY KEY, key UNIQUE, claim, verdict, url, publisher, date, title, vector);
    CREATE VIRTUAL TABLE search USING fts5 (terms, content='', tokenize='ascii');
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (search, 'row');
    CREATE TABLE notes (name PRIMARY KEY, value);
"""
# A format 1 archive is read as it is, and is upgraded with these statements when it is first added to.
FORMAT_2 = """
    CREATE TABLE IF NOT EXISTS sources (place, source, PRIMARY KEY (place, source)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS publishers ON checks (publisher, url);
    PRAGMA user_version = 2;
"""


def host_of(url: str) -> str:
    return found[1].lower() if (found := HOST.match(url)) else ""


class FactCheck(NamedTuple):
    """One fact check, in its publisher's own words. The fields are untrusted, and are only ever treated as text."""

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
        """Merge two versions of a fact check. The newer by date (else this one) wins; the other fills empty fields."""
        newer, older = (earlier, self) if self.is_older_than(earlier) else (self, earlier)
        return FactCheck(*(new or old for new, old in zip(newer, older, strict=True)))


COLUMNS = ", ".join(FactCheck._fields)


class Archive:
    """An archive in a folder. It may not exist yet, or may grow while it is searched. Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._vectors, self._loading = np.empty((0, models.WIDTH), np.float16), threading.Lock()

    @classmethod
    def open(cls, folder: Path) -> Self:
        archive = cls(folder)
        if not archive.exists:
            raise PostlensError(f"'{folder}' is no archive of fact checks; make one with `postlens factchecks build`.")
        len(archive)  # Fail early if the file is damaged, or has a newer format.
        return archive

    @classmethod
    def create(cls, folder: Path) -> Self:
        """Create an archive in the folder, or open the one that is already there."""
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

    def get(self, row_id: int) -> FactCheck | None:
        """Return the fact check with this row id, or `None` if it has been removed."""
        return next(
            (FactCheck(*row) for row in self._select(f"SELECT {COLUMNS} FROM checks WHERE place = ?", row_id)), None
        )

    def is_from_feed(self, row_id: int) -> bool:
        """Whether the public feed is the row's only source. A format 1 row counts if the feed was ever fetched."""
        has_sources = self._select("PRAGMA user_version")[0][0] >= 2
        sources = self._select("SELECT source FROM sources WHERE place = ?", row_id) if has_sources else []
        return sources == [(FEED_SOURCE,)] if sources else bool(self._select("SELECT 1 FROM notes WHERE name = 'etag'"))

    def is_established(self, check: FactCheck) -> bool:
        """Whether the publisher has many fact checks on the linked site. Anyone can submit to the feed, by any name."""
        urls = self._select("SELECT url FROM checks WHERE publisher = ?", check.publisher) if check.host else []
        on_its_site = (url for (url,) in urls if check._replace(url=url).host == check.host)
        return len(list(islice(on_its_site, MIN_ESTABLISHED_CHECKS))) == MIN_ESTABLISHED_CHECKS

    @property
    def is_whole(self) -> bool:
        """Whether the archive has fact checks, and no build is running or was interrupted."""
        return bool(len(self)) and not self.note("unfinished")

    def note(self, name: str) -> str:
        return next((value for (value,) in self._select("SELECT value FROM notes WHERE name = ?", name)), "")

    def set_note(self, name: str, value: str) -> None:
        with self._connected() as database:
            database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, value))

    def add(self, checks: Iterable[FactCheck], progress: Progress = unreported, source: str = "") -> int:
        """Add fact checks, and return how many were new. An interrupted call resumes when it is repeated.

        If a `source` is named, `checks` is its full content: rows that only it held, and now lacks, are removed.
        """
        with self._connected() as database:
            database.executescript(FORMAT_2)
        given, stored = dict[bytes, FactCheck](), defaultdict[bytes, dict[int, FactCheck]](dict)
        for check in checks:
            key = _key(check)
            given[key] = check.merged_with(given.get(key, check))
        for row_id, *row in self._select(f"SELECT place, {COLUMNS} FROM checks"):
            stored[_key(FactCheck(*row))][row_id] = FactCheck(*row)
        held_before = {row_id for (row_id,) in self._select("SELECT place FROM sources WHERE source = ?", source)}
        # Format 1 recorded no sources, and the cache folder holds only the feed.
        if source == FEED_SOURCE and self.folder == fetched_archive().folder:
            unsourced = self._select("SELECT place FROM checks WHERE place NOT IN (SELECT place FROM sources)")
            held_before |= {row_id for (row_id,) in unsourced}

        new = [check for key, check in given.items() if key not in stored]
        with tqdm(desc="Adding fact checks", total=len(new), unit="claim", disable=not new) as bar:
            for start in range(0, len(new), INSERT_BATCH_SIZE):
                progress(start / len(new))
                self._insert(batch := new[start : start + INSERT_BATCH_SIZE], source)
                bar.update(len(batch))
        existing = {row_id: (old, check) for key, check in given.items() for row_id, old in stored.get(key, {}).items()}
        self._revise(existing, source, held_before)
        if source:
            self._withdraw(held_before - existing.keys(), source)
        self.set_note("unfinished", "")
        return len(new)

    def vectors(self) -> np.ndarray:
        """Return the embeddings as (rows, WIDTH), indexed by row id. Removed rows leave gaps in the ids."""
        with self._loading, self._connected() as database:
            known, total = len(self._vectors), self._select(NEXT_ROW_ID)[0][0]
            last = self._select("SELECT vector FROM checks WHERE place = ?", known - 1)
            if not (last and np.array_equal(np.frombuffer(last[0][0], "<f2"), self._vectors[-1])):
                known = 0  # Reload everything: the last cached row was removed, or the archive was rebuilt.
            if total != known or not known:
                vectors = np.zeros((total, models.WIDTH), np.float16)
                vectors[:known] = self._vectors[:known]
                query = "SELECT place, vector FROM checks WHERE place >= ? AND place < ?"
                for row_id, vector in database.execute(query, (known, total)):
                    vectors[row_id] = np.frombuffer(vector, "<f2")
                self._vectors = vectors
            return self._vectors

    def cosines(self, queries: np.ndarray) -> np.ndarray:
        """Return the similarity of each query embedding to each row, as (queries, rows)."""
        # Multiply in torch, since numpy's threads would keep spinning and compete with torch's.
        parts = torch.from_numpy(self.vectors()).split(SEARCH_BATCH_SIZE)
        return torch.cat([torch.from_numpy(queries) @ part.float().T for part in parts], dim=1).numpy()

    def frequencies(self, wanted: Collection[str]) -> dict[str, int]:
        """Return each term's document frequency, omitting terms that occur in no fact check."""
        placeholders = ", ".join("?" * len(wanted))
        return dict(self._select(f"SELECT term, doc FROM vocabulary WHERE term IN ({placeholders})", *wanted))

    def with_terms(self, wanted: Collection[str], count: int) -> list[int]:
        """Return the row ids of the `count` best matches for the terms, by BM25."""
        query = " OR ".join(f'"{term}"' for term in wanted) or '""'
        found = self._select("SELECT rowid FROM search WHERE search MATCH ? ORDER BY rank LIMIT ?", query, count)
        return [row_id for (row_id,) in found]

    def _insert(self, checks: Sequence[FactCheck], source: str) -> None:
        texts = [searched_text(check) for check in checks]
        vectors = models.embed(texts).astype("<f2")
        with self._connected() as database:
            database.execute("INSERT OR REPLACE INTO notes VALUES ('unfinished', 'yes')")
            for check, text, vector in zip(checks, texts, vectors, strict=True):
                added = database.execute(
                    f"INSERT OR IGNORE INTO checks VALUES (({NEXT_ROW_ID}), ?, ?, ?, ?, ?, ?, ?, ?)",
                    (_key(check), *check, vector.tobytes()),
                )
                if added.rowcount:  # Another build may have got there first.
                    row = added.lastrowid, " ".join(terms(text))
                    database.execute("INSERT INTO search (rowid, terms) VALUES (?, ?)", row)
                    database.execute("INSERT INTO sources VALUES (?, ?)", (added.lastrowid, source))

    def _revise(self, existing: Mapping[int, tuple[FactCheck, FactCheck]], source: str, held_before: Set[int]) -> None:
        """Update rows from (stored, given) pairs. A source may correct its own rows; otherwise the newer one wins."""
        changed = 0
        with self._connected() as database:
            for row_id, (old, given) in existing.items():
                revised = given.merged_with(old._replace(date="") if source and row_id in held_before else old)
                if (revised.verdict, revised.date, revised.publisher) != (old.verdict, old.date, old.publisher):
                    row = revised.verdict, revised.date, revised.publisher, row_id
                    database.execute("UPDATE checks SET verdict = ?, date = ?, publisher = ? WHERE place = ?", row)
                    changed += revised.verdict != old.verdict
                database.execute("INSERT OR IGNORE INTO sources VALUES (?, ?)", (row_id, source))
        if changed:
            log.info("Ratings that have changed: %d.", changed)

    def _withdraw(self, row_ids: Set[int], source: str) -> None:
        """Detach rows from a source, and delete those that no other source holds."""
        removed = 0
        with self._connected() as database:
            for row_id in row_ids:
                database.execute("DELETE FROM sources WHERE place = ? AND source = ?", (row_id, source))
                if not database.execute("SELECT 1 FROM sources WHERE place = ?", (row_id,)).fetchone():
                    [row] = database.execute(f"SELECT {COLUMNS} FROM checks WHERE place = ?", (row_id,))
                    # The full-text index keeps no text, so it must be told which terms to forget.
                    indexed = row_id, " ".join(terms(searched_text(FactCheck(*row))))
                    database.execute("INSERT INTO search (search, rowid, terms) VALUES ('delete', ?, ?)", indexed)
                    removed += database.execute("DELETE FROM checks WHERE place = ?", (row_id,)).rowcount
        if removed:
            log.info("Fact checks removed, because their source no longer has them: %d.", removed)

    def _select(self, query: str, *values: object) -> list[tuple]:
        with self._connected() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """Open a connection for one transaction."""
        try:
            with closing(sqlite3.connect(self.folder / FILE, timeout=60)) as database, database:
                if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                    raise PostlensError(f"'{self.folder}' was saved by a newer Postlens; upgrade to open it.")
                yield database
        except sqlite3.DatabaseError as error:
            # A full disk or a lock does not mean that the file is damaged.
            advice = (
                ""
                if getattr(error, "sqlite_errorname", "").startswith(TRANSIENT_ERRORS)
                else "; delete it, and get it again"
            )
            raise PostlensError(
                f"The archive of fact checks '{self.folder}' cannot be used ({error}){advice}."
            ) from error


def fetched_archive() -> Archive:
    """Return the archive in which `postlens factchecks fetch` stores the public feed."""
    return Archive(cache_folder() / "factchecks")


def open_archives(folders: Iterable[Path] = ()) -> tuple[Archive, ...]:
    archives = [fetched_archive(), *map(Archive.open, folders)]
    return tuple({archive.folder.resolve(): archive for archive in archives}.values())


def searched_text(check: FactCheck) -> str:
    return plain(check.claim if check.title in check.claim else f"{check.claim} {check.title}")


def source_named(file: Path) -> str:
    """Name a source by the hash of its path, since an archive may be shared, and a path can hold a person's name."""
    return hashlib.sha256(bytes(file.resolve())).hexdigest()[:16]


def _key(check: FactCheck) -> bytes:
    """Return a fact check's unique key: a hash of its claim and its URL, or else its publisher, or else its rating."""
    author = check.url or (check.publisher, "" if check.publisher else check.verdict)
    return hashlib.sha256(repr((check.claim, author)).encode()).digest()[:16]
