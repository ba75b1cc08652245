"""Getting the public ClaimReview feed of Data Commons into an archive."""

import os
from collections.abc import Callable
from pathlib import Path

import httpx
from filelock import FileLock, Timeout
from tqdm import tqdm

from postlens.data.fact_checks import read_fact_checks
from postlens.data.web import PatientClient
from postlens.errors import PostlensError
from postlens.factchecks import models
from postlens.factchecks.archive import FEED_SOURCE, Archive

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
