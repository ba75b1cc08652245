"""Where fact checks come from: a table, ClaimReview JSON, or the public feed.

Reading fact checks from a table, or from ClaimReview JSON.

Getting the public ClaimReview feed of Data Commons into an archive.
"""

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
from postlens.data.fetch import PatientClient
from postlens.data.rows import FENCE, open_text, read_rows, sheets_left_out
from postlens.encoders.preprocessing import ENTITY
from postlens.errors import PostlensError
from postlens.post import MAX_TEXT_CHARACTERS

log = logging.getLogger(__name__)
NAMED_FAULTS, MAX_DEPTH = 10, 100
CHUNK_BYTES = 2**16
# Control codes and changes of direction could rewrite a terminal's line, or the words around them.
UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Surrogate}\u202a-\u202e\u2066-\u2069]")
# Half of an emoji, as a claim that was cut to length has it. The parser refuses a whole file for one.
LONE_SURROGATE = regex.compile(rb"\\(?:(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]..)(*SKIP)(*FAIL)|u[dD][89a-fA-F]\w\w)")
BAD_JSON = (ijson.JSONError, UnicodeError, ArithmeticError)

Entry = tuple[str, Mapping[str, Any] | str]
"""Where it is, and its cells or what is wrong with it."""


def read_fact_checks(path: Path) -> list[FactCheck]:
    """An entry that cannot be used is named, and costs no other."""
    checks, faults, columns = list[FactCheck](), list[str](), set[str]()
    readers = {".json": _of_json, ".jsonld": _of_json, ".jsonl": _of_lines, ".ndjson": _of_lines}
    for place, cells in readers.get(path.suffix.lower(), _of_table)(path):
        if isinstance(cells, str):
            faults.append(f"{place} {cells}")
        elif isinstance(cells.get("claim"), list) and len(cells["claim"]) > 1:
            faults.append(f"{place} has several claims")
        elif any(len(_text(cells.get(name))) > MAX_TEXT_CHARACTERS for name in (*FactCheck._fields, "rating")):
            faults.append(f"{place} has a text past the limit of {MAX_TEXT_CHARACTERS:,} characters")
        elif not (check := _fact_check(cells)).claim:
            faults.append(f"{place} has no claim")
        else:
            checks.append(check)
            columns |= cells.keys()
    more = f"; and {len(faults) - NAMED_FAULTS:,} more" if len(faults) > NAMED_FAULTS else ""
    causes = "; ".join(faults[:NAMED_FAULTS]) + more
    if not checks:
        raise PostlensError(f"'{path.name}' has no fact checks: {causes or 'no row with a claim, and no ClaimReview'}.")
    if faults:
        log.warning("Left out of '%s': %s.", path.name, causes)
    lacking = [
        name for name in ("verdict", "url", "publisher", "date") if not any(getattr(each, name) for each in checks)
    ]
    if lacking and (unread := sorted(columns - {*FactCheck._fields, "rating", "id", ""})):
        log.warning(
            "'%s' has no %s; if one is among %s, rename it.", path.name, " or ".join(lacking), ", ".join(unread)
        )
    return checks


def _of_table(path: Path) -> Iterator[Entry]:
    for sentence in sheets_left_out(path, ["claim"]):
        log.warning("%s", sentence)
    return ((row.place, row.fault or row.cells) for row in read_rows(path, ["claim"]))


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
    """Every ClaimReview at any depth, and every object that has a table's keys."""
    try:
        entries = _entries(path.read_bytes().removeprefix(codecs.BOM_UTF8))
        yield from ((f"entry {count}", cells) for count, cells in enumerate(entries, 1))
    except BAD_JSON as error:
        raise PostlensError(f"'{path.name}' is cut short, or is not JSON in UTF-8.") from error
    except OSError as error:
        raise PostlensError(f"'{path}' cannot be read: {error.strerror}.") from error


def _events(data: bytes) -> Iterator[tuple[str, Any]]:
    """The parser rereads an unfinished string at every chunk, so the chunks grow while one lasts."""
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
    """Each is let go once it is read, since a feed's 200 MB would take a gigabyte if parsed whole."""
    unclosed: list[list[Any]] = [[]]
    excess_depth = 0
    for event, value in _events(data):
        starts, ends = event in ("start_map", "start_array"), event in ("end_map", "end_array")
        if excess_depth or (starts and len(unclosed) > MAX_DEPTH):
            excess_depth += starts - ends
            if not excess_depth:
                unclosed[-1].append(None)
                yield f"has a part that is nested more than {MAX_DEPTH} levels deep"
            continue
        if starts:
            unclosed.append([])
            continue
        if event == "end_array":
            value = unclosed.pop()
        elif event == "end_map":
            parts = unclosed.pop()
            value = {key.strip().lower(): each for key, each in zip(parts[::2], parts[1::2], strict=True)}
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
    """In JSON-LD any value may be a list, or an object around its text."""
    if isinstance(value, list):
        return next(filter(None, (_text(each, key) for each in value)), "")
    return _text(value.get(key)) if isinstance(value, dict) else "" if value is None else str(value)


def _fact_check(cells: Mapping[str, Any]) -> FactCheck:
    def cell(name: str) -> str:
        text = _text(cells.get(name))
        if name != "url":  # Publishers' pages leave their entities in.
            text = regex.sub(ENTITY, lambda entity: html.unescape(entity[0]), text)
        return " ".join(UNPRINTABLE.sub(" ", text).split())

    check = FactCheck(*map(cell, FactCheck._fields))
    day = DAY.match(check.date)
    return check._replace(
        verdict=check.verdict or cell("rating"),
        publisher=check.publisher or check.host,
        date=day[0] if day else check.date,
    )


FEED = "https://storage.googleapis.com/datacommons-feeds/claimreview/latest/data.json"
FEED_MEGABYTES, MAX_FEED_BYTES = 200, 2**31

Report = Callable[[str, float], object]
"""Told what is being done, and the share of that which is done."""


def megabytes_to_download() -> int:
    return FEED_MEGABYTES + sum(backbone.megabytes for backbone in models.BACKBONES if not backbone.at_hand)


def fetch_feed(folder: Path, url: str | None = None, report: Report = lambda step, done: None) -> int:
    """Returns how many fact checks were new. A build that was broken off goes on from the copy that it had."""
    archive, copy, url = Archive.create(folder), folder / "feed.json", url or os.environ.get("POSTLENS_FEED") or FEED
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
    """Whether the feed has changed. It does so daily, so half a download is not resumed."""
    partial, etag = copy.with_suffix(".partial"), archive.note("etag") if archive.is_whole else ""
    headers = {"If-None-Match": etag} if etag else {}
    report("Downloading the fact checks", 0)
    try:
        with PatientClient(headers) as client, client.stream("GET", url) as response:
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
