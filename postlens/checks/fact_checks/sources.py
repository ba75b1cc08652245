"""Reading fact checks from a table, from ClaimReview JSON, or from the public ClaimReview feed of Data Commons."""

import codecs
import html
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import httpx
import ijson
import regex
from filelock import FileLock, Timeout
from tqdm import tqdm

from postlens.checks.fact_checks import models
from postlens.checks.fact_checks.archive import DAY, FEED_SOURCE, Archive, FactCheck
from postlens.data.fetch import RetryingClient
from postlens.data.rows import FENCE, open_text, read_rows, sheets_left_out
from postlens.encoders.preprocessing import ENTITY
from postlens.errors import PostlensError
from postlens.post import MAX_TEXT_CHARACTERS

log = logging.getLogger(__name__)
MAX_LISTED_ERRORS, MAX_JSON_DEPTH = 10, 100
CHUNK_BYTES = 2**16
# Control codes and bidirectional overrides could rewrite a terminal's line, or the words around them.
UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Surrogate}\u202a-\u202e\u2066-\u2069]")
# Half of an emoji, left when a claim was truncated. A single one makes the parser reject the whole file.
LONE_SURROGATE = regex.compile(rb"\\(?:(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..)(*SKIP)(*FAIL)|u[dD][89a-fA-F]\w\w)")
BAD_JSON = (ijson.JSONError, UnicodeError, ArithmeticError)
FEED_URL = "https://storage.googleapis.com/datacommons-feeds/claimreview/latest/data.json"
FEED_MEGABYTES, MAX_FEED_BYTES = 200, 2**31

Entry = tuple[str, Mapping[str, Any] | str]
"""An entry's location in its file, with either its cells or an error message."""
Report = Callable[[str, float], object]
"""A progress callback. It gets the current step's name, and the fraction of that step that is done."""


def read_fact_checks(path: Path) -> list[FactCheck]:
    """Read a file of fact checks. Unusable entries are logged and skipped."""
    checks, errors, columns = list[FactCheck](), list[str](), set[str]()
    readers = {".json": _of_json, ".jsonld": _of_json, ".jsonl": _of_lines, ".ndjson": _of_lines}
    for location, cells in readers.get(path.suffix.lower(), _of_table)(path):
        if isinstance(cells, str):
            errors.append(f"{location} {cells}")
        elif isinstance(cells.get("claim"), list) and len(cells["claim"]) > 1:
            errors.append(f"{location} has several claims")
        elif any(len(_text(cells.get(name))) > MAX_TEXT_CHARACTERS for name in (*FactCheck._fields, "rating")):
            errors.append(f"{location} has a text past the limit of {MAX_TEXT_CHARACTERS:,} characters")
        elif not (check := _fact_check(cells)).claim:
            errors.append(f"{location} has no claim")
        else:
            checks.append(check)
            columns |= cells.keys()
    more = f"; and {len(errors) - MAX_LISTED_ERRORS:,} more" if len(errors) > MAX_LISTED_ERRORS else ""
    causes = "; ".join(errors[:MAX_LISTED_ERRORS]) + more
    if not checks:
        raise PostlensError(f"'{path.name}' has no fact checks: {causes or 'no row with a claim, and no ClaimReview'}.")
    if errors:
        log.warning("Left out of '%s': %s.", path.name, causes)
    missing = [
        name for name in ("verdict", "url", "publisher", "date") if not any(getattr(check, name) for check in checks)
    ]
    if missing and (unused := sorted(columns - {*FactCheck._fields, "rating", "id", ""})):
        log.warning(
            "'%s' has no %s; if one is among %s, rename it.", path.name, " or ".join(missing), ", ".join(unused)
        )
    return checks


def _of_table(path: Path) -> Iterator[Entry]:
    for sentence in sheets_left_out(path, ["claim"]):
        log.warning("%s", sentence)
    return ((row.location, row.fault or row.cells) for row in read_rows(path, ["claim"]))


def _of_lines(path: Path) -> Iterator[Entry]:
    with open_text(path, newline="\n") as file:
        for number, line in enumerate(file, 1):
            if not line.strip() or FENCE.fullmatch(line):
                continue
            try:
                entries = list(_entries(line.encode())) or [{}]
            except BAD_JSON:
                yield f"line {number}", "is not JSON"
            else:
                yield from ((f"line {number}", cells) for cells in entries)


def _of_json(path: Path) -> Iterator[Entry]:
    """Yield every ClaimReview at any depth, and every object that has a "claim" key, as a table's row does."""
    try:
        entries = _entries(path.read_bytes().removeprefix(codecs.BOM_UTF8))
        yield from ((f"entry {count}", cells) for count, cells in enumerate(entries, 1))
    except BAD_JSON as error:
        raise PostlensError(f"'{path.name}' is cut short, or is not JSON in UTF-8.") from error
    except OSError as error:
        raise PostlensError(f"'{path}' cannot be read: {error.strerror}.") from error


def _events(data: bytes) -> Iterator[tuple[str, Any]]:
    """Yield JSON parser events. The parser rereads an unfinished string at every chunk, so chunks double within one."""
    data, events = LONE_SURROGATE.sub(b" ", data), ijson.sendable_list()
    parser, start, size = ijson.basic_parse_coro(events, multiple_values=True), 0, CHUNK_BYTES
    while start < len(data):
        parser.send(data[start : start + size])
        start, size = start + size, CHUNK_BYTES if events else 2 * size
        yield from events
        events.clear()
    parser.close()
    yield from events


def _entries(data: bytes) -> Iterator[dict[str, Any] | str]:
    """Yield the entries one at a time, since the feed's 200 MB would take a gigabyte if parsed whole."""
    unclosed: list[list[Any]] = [[]]
    excess_depth = 0
    for event, value in _events(data):
        starts, ends = event in ("start_map", "start_array"), event in ("end_map", "end_array")
        if excess_depth or (starts and len(unclosed) > MAX_JSON_DEPTH):
            excess_depth += starts - ends
            if not excess_depth:
                unclosed[-1].append(None)
                yield f"has a part that is nested more than {MAX_JSON_DEPTH} levels deep"
            continue
        if starts:
            unclosed.append([])
            continue
        if event == "end_array":
            value = unclosed.pop()
        elif event == "end_map":
            parts = unclosed.pop()
            value = {key.strip().lower(): item for key, item in zip(parts[::2], parts[1::2], strict=True)}
            if value.keys() & {"claim", "claimreviewed"} or value.get("@type") == "ClaimReview":
                yield value if "claim" in value else _of_review(value)
                value = None
        unclosed[-1].append(value)


def _of_review(review: Mapping[str, Any]) -> dict[str, str]:
    claim, rating = review.get("claimreviewed"), review.get("reviewrating")
    return {
        "claim": _text(claim) or _text(claim, "text") or _text(claim, "name"),
        "verdict": _text(rating, "alternatename") or _text(rating, "name"),
        "url": _text(review.get("url")),
        "publisher": _text(review.get("author"), "name"),
        "date": _text(review.get("datemodified")) or _text(review.get("datepublished")),
        "title": _text(review.get("headline")) or _text(review.get("name")),
    }


def _text(value: Any, key: str = "@value") -> str:
    """Return the text of a JSON-LD value, which may be a list, or an object that wraps the text."""
    if isinstance(value, list):
        return next(filter(None, (_text(item, key) for item in value)), "")
    return _text(value.get(key)) if isinstance(value, dict) else "" if value is None else str(value)


def _fact_check(cells: Mapping[str, Any]) -> FactCheck:
    def cell(name: str) -> str:
        text = _text(cells.get(name))
        if name != "url":  # Publishers leave HTML entities in their text.
            text = regex.sub(ENTITY, lambda entity: html.unescape(entity[0]), text)
        return " ".join(UNPRINTABLE.sub(" ", text).split())

    check = FactCheck(*map(cell, FactCheck._fields))
    day = DAY.match(check.date)
    return check._replace(
        verdict=check.verdict or cell("rating"),
        publisher=check.publisher or check.host,
        date=day[0] if day else check.date,
    )


def megabytes_to_download() -> int:
    return FEED_MEGABYTES + sum(
        backbone.megabytes for backbone in models.BACKBONES if not backbone.is_available_locally
    )


def fetch_feed(folder: Path, url: str | None = None, report: Report = lambda step, done: None) -> int:
    """Add the feed to an archive, and count the new fact checks. An interrupted build reuses its download."""
    archive, copy = Archive.create(folder), folder / "feed.json"
    url = url or os.environ.get("POSTLENS_FEED") or FEED_URL
    try:
        with FileLock(folder / "fetch.lock", timeout=0):
            if not copy.exists() and not _download(url, copy, archive, report):
                _download_models(report)
                return 0
            report("Reading the fact checks", 0)
            try:
                checks = read_fact_checks(copy)
            except PostlensError as error:
                archive.set_note("etag", "")
                copy.unlink()
                raise PostlensError(f"What {url} sent is not a whole feed of fact checks; try again later.") from error
            _download_models(report)
            new = archive.add(checks, lambda done: report("Adding the fact checks to the archive", done), FEED_SOURCE)
            copy.unlink()
            return new
    except Timeout as error:
        raise PostlensError("The fact checks are being fetched already, by another Postlens.") from error


def _download_models(report: Report) -> None:
    for done, backbone in enumerate(models.BACKBONES):
        report("Downloading the models that match claims", done / len(models.BACKBONES))
        backbone.folder()


def _download(url: str, copy: Path, archive: Archive, report: Report) -> bool:
    """Download the feed if it has changed, and return whether it had. It changes daily, so there is no resuming."""
    partial, etag = copy.with_suffix(".partial"), archive.note("etag") if archive.is_whole else ""
    headers = {"If-None-Match": etag} if etag else {}
    report("Downloading the fact checks", 0)
    try:
        with RetryingClient(headers) as client, client.stream("GET", url) as response:
            if response.status_code == httpx.codes.NOT_MODIFIED:
                return False
            total = int(response.raise_for_status().headers.get("Content-Length", FEED_MEGABYTES * 10**6))
            with partial.open("wb") as file, tqdm(desc="Fact checks", total=total, unit="B", unit_scale=True) as bar:
                for chunk in response.iter_bytes(2**20):
                    if file.write(chunk) and file.tell() > MAX_FEED_BYTES:
                        raise PostlensError(f"The feed is larger than the limit of {MAX_FEED_BYTES >> 30} GB.")
                    bar.update(response.num_bytes_downloaded - bar.n)
                    report("Downloading the fact checks", min(response.num_bytes_downloaded / total, 1))
        partial.replace(copy)
        archive.set_note("etag", response.headers.get("ETag", ""))
        return True
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        answer = f"it answered {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else None
        raise PostlensError(
            f"The fact checks could not be fetched from {url}: {answer or 'no whole answer came'}."
        ) from error
    finally:
        partial.unlink(missing_ok=True)
