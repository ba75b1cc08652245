"""An HTTP client for third-party servers, and the download of MediaEval 2016, verified against our checksums."""

import csv
import hashlib
import logging
import math
import os
import ssl
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path, PurePosixPath
from time import sleep, time
from typing import Any
from urllib.parse import quote, unquote

import httpx
import truststore
from tqdm import tqdm

from postlens.data.images import IMAGE_SUFFIXES
from postlens.errors import PostlensError
from postlens.files import assets, replacing
from postlens.progress import Progress, unreported

log = logging.getLogger(__name__)
RETRY_DELAYS = (5, 20, 60)  # seconds before each retry, if the server sends no Retry-After
MAX_RETRY_DELAY = 60

UNCOMPRESSED = {"Accept-Encoding": "identity"}  # so that a partial file's size is the offset at which to resume

GITHUB = "https://raw.githubusercontent.com"
UPSTREAM = f"{GITHUB}/MKLab-ITI/image-verification-corpus"
POSTS_COMMIT = "5a3d0c6b2fb491dbcaea0e6ddba4dca0997e9ad5"
IMAGES_COMMIT = "fe6b416a9ec8fd1a0b19cc20f3379d8ad9a1433e"
TEST_IMAGES = "testset/Mediaeval2016_TestSet_Images"
ARCHIVE = f"{TEST_IMAGES}.zip"


class RetryingClient(httpx.Client):
    """Trusts the system's certificates, and waits and retries when a server says that it is busy."""

    def __init__(self, headers: dict[str, str]) -> None:
        # A school's proxy signs with a certificate that only the system knows. httpx itself honours SSL_CERT_FILE.
        verify = True if os.environ.get("SSL_CERT_FILE") else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        super().__init__(headers=headers, verify=verify, follow_redirects=True, timeout=60)

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        host, delays = request.url.host, list(RETRY_DELAYS)
        while _asks_to_wait(response := self._send_once(request, **options)):
            response.close()
            if not delays:
                raise PostlensError(f"{host} is still too busy after {len(RETRY_DELAYS) + 1} tries; try again later.")
            seconds = _retry_delay(response.headers.get("Retry-After", ""), default=delays.pop(0))
            if seconds > MAX_RETRY_DELAY:
                raise PostlensError(f"{host} asks for a wait of {math.ceil(seconds / 60):,} minutes; try again then.")
            log.info("Waiting %d s, since %s is busy.", seconds, host)
            sleep(seconds)
        return response

    def _send_once(self, request: httpx.Request, **options: Any) -> httpx.Response:
        try:
            return super().send(request, **options)
        except httpx.ConnectError as error:
            if not _is_about_a_certificate(error):
                raise
            raise PostlensError(
                f"This computer does not trust the certificate of {request.url.host}; "
                "behind a proxy, add the proxy's certificate to the system's."
            ) from error


def _asks_to_wait(response: httpx.Response) -> bool:
    is_down_for_a_while = response.status_code == httpx.codes.SERVICE_UNAVAILABLE and "Retry-After" in response.headers
    return is_down_for_a_while or response.status_code == httpx.codes.TOO_MANY_REQUESTS


def _retry_delay(retry_after: str, default: int) -> int:
    """The seconds to wait according to a Retry-After header, which holds either seconds or a date."""
    try:
        date = parsedate_tz(retry_after)
        return max(0, math.ceil(mktime_tz(date) - time() if date else float(retry_after)))
    except (ValueError, OverflowError):
        return default


def _is_about_a_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


@dataclass
class Differences:
    """The paths at which a downloaded folder differs from the manifest."""

    missing: list[str] = field(default_factory=list)
    differ: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)
    reencoded: list[str] = field(default_factory=list)  # saved again as ours were, but not to the same bytes
    expected: int = field(default=0, compare=False)  # the number of files in the manifest


def manifest_rows(name: str) -> list[dict[str, str]]:
    with (assets() / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_manifest() -> dict[str, str]:
    """The checksum of each file in our copy of MediaEval."""
    return {row["path"]: row["sha256"] for row in manifest_rows("mediaeval2016")}


def fetch_mediaeval(
    out: Path, manifest: Mapping[str, str], upstream: str = UPSTREAM, progress: Progress = unreported
) -> Differences:
    """Fetches the files in `manifest` that `out` lacks. A partial download is resumed."""
    wanted = [name for name in manifest if not (out / name).exists()]
    archived = [name for name in wanted if name.startswith(f"{TEST_IMAGES}/")]
    loose = [name for name in wanted if name not in archived]
    if archived and not (out / ARCHIVE).exists():
        loose.append(ARCHIVE)
    with RetryingClient(UNCOMPRESSED) as client:
        for done, name in enumerate(tqdm(loose, "Fetching", unit="file", disable=not loose)):
            progress(done / len(loose))
            commit = POSTS_COMMIT if name.endswith((".txt", ".zip")) else IMAGES_COMMIT
            download(client, f"{upstream}/{commit}/mediaeval2016/{quote(name)}", out / name)
    left_packed = _unpack(out, archived, manifest) if (out / ARCHIVE).exists() else []
    found = compare(out, manifest, file_checksum)
    return replace(found, extra=[name for name in found.extra if name != ARCHIVE] + left_packed)


def compare(folder: Path, manifest: Mapping[str, str], checksum: Callable[[Path], str]) -> Differences:
    present = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return Differences(
        missing=[name for name in manifest if name not in present],
        differ=[name for name in manifest if name in present and checksum(present[name]) != manifest[name]],
        extra=sorted(present.keys() - manifest.keys()),
        expected=len(manifest),
    )


def download(client: httpx.Client, url: str, path: Path) -> None:
    """A file that upstream lacks is left missing."""
    partial = path.with_name(f"{path.name}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    headers = {"Range": f"bytes={partial.stat().st_size}-"} if partial.exists() else {}
    try:
        with client.stream("GET", url, headers=headers) as response:
            if response.status_code == httpx.codes.NOT_FOUND:
                return
            if response.status_code != httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:  # 416: already complete
                response.raise_for_status()
                with partial.open("ab" if response.status_code == httpx.codes.PARTIAL_CONTENT else "wb") as file:
                    file.writelines(response.iter_bytes())
    except httpx.InvalidURL as error:
        raise PostlensError(f"'{url}' is not a web address; check --mirror.") from error
    except httpx.HTTPError as error:
        raise PostlensError(f"The download of '{unquote(path.name)}' failed; try again to resume.") from error
    partial.replace(path)


def _unpack(out: Path, names: list[str], manifest: Mapping[str, str]) -> list[str]:
    """Extract the images in `names`, matched by stem at any depth. Returns the zip's images that the manifest lacks."""
    try:
        with zipfile.ZipFile(out / ARCHIVE) as archive:
            members = (PurePosixPath(name) for name in archive.namelist() if not name.startswith("__MACOSX"))
            images = [member for member in members if member.suffix.lower() in IMAGE_SUFFIXES]
            for name in names:
                stem = PurePosixPath(name).stem
                if candidates := [archive.read(str(member)) for member in images if member.stem == stem]:
                    with replacing(out / name) as scratch:
                        scratch.write_bytes(max(candidates, key=lambda data: _sha256(data) == manifest[name]))
    except zipfile.BadZipFile as error:
        raise PostlensError(f"'{out / ARCHIVE}' is damaged; delete it and fetch again.") from error
    known = {PurePosixPath(name).stem for name in manifest}
    return [f"{ARCHIVE}/{member}" for member in images if member.stem not in known]


def file_checksum(path: Path) -> str:
    return _sha256(path.read_bytes())


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
