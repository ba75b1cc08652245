"""Downloading MediaEval 2016 from its publishers, and checking it against the copy behind our figures."""

import csv
import hashlib
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import httpx
from tqdm import tqdm

from postlens.data.images import IMAGE_SUFFIXES
from postlens.data.web import PatientClient
from postlens.errors import PostlensError
from postlens.files import assets, replacing
from postlens.progress import Progress, unreported

UPSTREAM = "https://raw.githubusercontent.com/MKLab-ITI/image-verification-corpus"
POSTS_COMMIT = "5a3d0c6b2fb491dbcaea0e6ddba4dca0997e9ad5"
IMAGES_COMMIT = "fe6b416a9ec8fd1a0b19cc20f3379d8ad9a1433e"
TEST_IMAGES = "testset/Mediaeval2016_TestSet_Images"
ARCHIVE = f"{TEST_IMAGES}.zip"


@dataclass
class Differences:
    """From the manifest, by path."""

    missing: list[str] = field(default_factory=list)
    differ: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)


def read_manifest() -> dict[str, str]:
    with (assets() / "mediaeval2016.csv").open(encoding="utf-8", newline="") as file:
        return {row["path"]: row["sha256"] for row in csv.DictReader(file)}


def fetch_mediaeval(
    out: Path, manifest: Mapping[str, str], upstream: str = UPSTREAM, progress: Progress = unreported
) -> Differences:
    """Fetches the files in `manifest` that `out` lacks. A half-downloaded one goes on where it stopped."""
    wanted = [name for name in manifest if not (out / name).exists()]
    archived = [name for name in wanted if name.startswith(f"{TEST_IMAGES}/")]
    loose = [name for name in wanted if name not in archived]
    if archived and not (out / ARCHIVE).exists():
        loose.append(ARCHIVE)
    with PatientClient({"Accept-Encoding": "identity"}) as client:
        for done, name in enumerate(tqdm(loose, "Fetching", unit="file", disable=not loose)):
            progress(done / len(loose))
            commit = POSTS_COMMIT if name.endswith((".txt", ".zip")) else IMAGES_COMMIT
            _download(client, f"{upstream}/{commit}/mediaeval2016/{quote(name)}", out / name)
    left_packed = _unpack(out, archived, manifest) if (out / ARCHIVE).exists() else []

    present = {path.relative_to(out).as_posix(): path for path in out.rglob("*") if path.is_file()}
    sums = {name: _sha256(present[name].read_bytes()) for name in manifest if name in present}
    return Differences(
        missing=[name for name in manifest if name not in present],
        differ=[name for name in sums if sums[name] != manifest[name]],
        extra=sorted(present.keys() - manifest.keys() - {ARCHIVE}) + left_packed,
    )


def _download(client: httpx.Client, url: str, path: Path) -> None:
    """A file that upstream lacks is left missing."""
    partial = path.with_name(f"{path.name}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    headers = {"Range": f"bytes={partial.stat().st_size}-"} if partial.exists() else {}
    try:
        with client.stream("GET", url, headers=headers) as response:
            if response.status_code == httpx.codes.NOT_FOUND:
                return
            if response.status_code != httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:  # which means that it is whole
                response.raise_for_status()
                with partial.open("ab" if response.status_code == httpx.codes.PARTIAL_CONTENT else "wb") as file:
                    file.writelines(response.iter_bytes())
    except httpx.InvalidURL as error:
        raise PostlensError(f"'{url}' is not a web address; check --mirror.") from error
    except httpx.HTTPError as error:
        raise PostlensError(f"The download of '{path.name}' failed; try again to resume.") from error
    partial.replace(path)


def _unpack(out: Path, names: list[str], manifest: Mapping[str, str]) -> list[str]:
    """Images are found by stem at any depth, and go where the manifest says. Returns those that it does not know."""
    try:
        with zipfile.ZipFile(out / ARCHIVE) as archive:
            members = (PurePosixPath(name) for name in archive.namelist() if not name.startswith("__MACOSX"))
            images = [member for member in members if member.suffix.lower() in IMAGE_SUFFIXES]
            for name in names:
                stem = PurePosixPath(name).stem
                if namesakes := [archive.read(str(member)) for member in images if member.stem == stem]:
                    with replacing(out / name) as scratch:
                        scratch.write_bytes(max(namesakes, key=lambda data: _sha256(data) == manifest[name]))
    except zipfile.BadZipFile as error:
        raise PostlensError(f"'{out / ARCHIVE}' is damaged; delete it and fetch again.") from error
    known = {PurePosixPath(name).stem for name in manifest}
    return [f"{ARCHIVE}/{member}" for member in images if member.stem not in known]


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
