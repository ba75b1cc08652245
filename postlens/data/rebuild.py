"""Rebuild our tables of Weibo (MFAN) and CASIA from their public copies, and compare the result with our checksums.

A manifest in `assets` has a row for each image of our copy: its `path`, its `sha256`, and whether we `reencoded` it.
"""

import csv
import hashlib
import io
import logging
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import sqrt
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import httpx
from PIL import Image
from tqdm import tqdm

from postlens.data.dataset import Split
from postlens.data.fetch import GITHUB, UNCOMPRESSED, Differences, RetryingClient, compare, download, file_checksum
from postlens.data.published import TABLE_CHECKSUMS, TABLE_FILE, table_checksum
from postlens.errors import PostlensError
from postlens.files import replacing
from postlens.post import Label, Photo

log = logging.getLogger(__name__)
Row = dict[str, str]
DOWNLOADS = ".postlens-downloads"  # keeps the published files until the fetch ends, so that it can resume


@dataclass(frozen=True)
class Upstream:
    """A folder of a GitHub repository, at one commit."""

    repository: str
    commit: str
    folder: str = ""


WEIBO = Upstream("2356043184/Rumor-Detection", "558310e8b3b596b93731b382775b6ef471a189ef", "datasets/weibo/")
WEIBO_SPLITS = {"train_ids.txt": Split.TRAIN, "dev_ids.txt": Split.VALIDATION, "test_ids.txt": Split.TEST}
WEIBO_LABELS = {"1": Label.FAKE, "0": Label.REAL}
WEIBO_MAX_PIXELS, WEIBO_QUALITY = 480 * 480, 80

CASIA = Upstream("kPsarakis/Image-Forgery-Detection-CNN", "8352d9d635df243f1d9085bd269b01184899b151", "data/CASIA1/")
CASIA_MASKS = Upstream("namtpham/casia1groundtruth", "c22a1922d820fa6da4fbe030f0dbee8394d5edd2")
CASIA_ARCHIVE = "CASIA 1.0 groundtruth.zip"
CASIA_QUALITY = 78  # The published files give their class away by their compression, so all get the same.


@dataclass
class Folder:
    """The data set's folder while it is being filled."""

    path: Path
    client: httpx.Client
    mirror: str | None

    def lacks(self, row: Row) -> bool:
        return not (self.path / row["path"]).exists()

    def download(self, upstream: Upstream, name: str) -> Path:
        file = self.path / DOWNLOADS / quote(name, safe="")  # One flat name, whatever an upstream table calls it.
        if not file.exists():
            root = self.mirror or f"{GITHUB}/{upstream.repository}"
            download(self.client, f"{root}/{upstream.commit}/{quote(upstream.folder + name)}", file)
        return file

    @contextmanager
    def reading(self, upstream: Upstream, name: str) -> Iterator[Path]:
        """Download a table or an archive. If the block cannot parse it, delete it, so that a rerun fetches it anew."""
        if not (file := self.download(upstream, name)).exists():
            raise PostlensError(f"{self.mirror or upstream.repository} does not have '{name}'.")
        try:
            yield file
        except (KeyError, TypeError, ValueError, csv.Error, zipfile.BadZipFile) as error:
            file.unlink()
            raise PostlensError(f"The server sent something other than the published '{name}'; try again.") from error

    def write(self, name: str, content: bytes) -> None:
        with replacing(self.path / name) as scratch:
            scratch.write_bytes(content)

    def add_image(self, row: Row, published: Path, max_pixels: float, **jpeg_options: int) -> None:
        """An image that upstream lacks, or that cannot be read, is left missing."""
        if not published.exists():
            return
        try:
            photo = Photo(published)
            if row["reencoded"] and photo.sha256 != row["sha256"]:
                with photo.opened() as image:
                    photo = Photo.from_image(_shrunk(image.convert("RGB"), max_pixels), "JPEG", **jpeg_options)
        except PostlensError:
            log.warning("What the server sent for '%s' is not a whole image.", row["path"])
        else:
            self.write(row["path"], photo.read_bytes())


def rebuild(name: str, out: Path, manifest: Sequence[Row], mirror: str | None = None) -> Differences:
    """Fetch and convert the files that `out` lacks. The table comes last, so an unfinished folder is no data set."""
    checksums = {TABLE_FILE: TABLE_CHECKSUMS[name]} | {row["path"]: row["sha256"] for row in manifest}
    if not all((out / path).exists() for path in checksums):
        with RetryingClient(UNCOMPRESSED) as client:
            folder = Folder(out, client, mirror)
            posts = {"weibo_mfan": _fill_weibo, "casia": _fill_casia}[name](folder, manifest)
        if not (out / TABLE_FILE).exists():
            folder.write(TABLE_FILE, _csv_bytes(posts))
    shutil.rmtree(out / DOWNLOADS, ignore_errors=True)

    found, reencoded = compare(out, checksums, _checksum), {row["path"] for row in manifest if row["reencoded"]}
    return replace(
        found,
        differ=[path for path in found.differ if path not in reencoded],
        reencoded=[path for path in found.differ if path in reencoded],
    )


def _fill_weibo(folder: Folder, manifest: Sequence[Row]) -> list[Row]:
    """The manifest also has each post's `id`, which upstream calls `mid`."""
    with folder.reading(WEIBO, "weibo_content.csv") as file, file.open(encoding="utf-8-sig", newline="") as lines:
        by_id = {post["mid"]: post for post in csv.DictReader(lines)}
        published = [by_id[row["id"]] for row in manifest]
        contents = [(int(post["image_id"]), post["text"], WEIBO_LABELS[post["label"]]) for post in published]
    splits: dict[int, Split] = {}
    for name, split in WEIBO_SPLITS.items():
        with folder.reading(WEIBO, name) as file:
            splits |= dict.fromkeys(map(int, file.read_text(encoding="utf-8-sig").split()), split)

    posts = []
    for row, (number, text, label) in zip(tqdm(manifest, "Fetching", unit="image"), contents, strict=True):
        if folder.lacks(row):
            image = folder.download(WEIBO, f"weibo_images_all/{number}.jpg")
            folder.add_image(row, image, WEIBO_MAX_PIXELS, quality=WEIBO_QUALITY)
        split_name = splits.get(number, "")
        posts.append({"id": row["id"], "text": text, "image": row["path"], "label": label, "split": split_name})
    return posts


def _fill_casia(folder: Folder, manifest: Sequence[Row]) -> list[Row]:
    """The manifest also has each photo's `split`, which is ours, and a row for each mask."""
    photos = [row for row in manifest if row["split"]]
    if masks := [row for row in manifest if not row["split"] and folder.lacks(row)]:
        with folder.reading(CASIA_MASKS, CASIA_ARCHIVE) as file, zipfile.ZipFile(file) as archive:
            _add_masks(folder, masks, archive)
    for row in tqdm(photos, "Fetching", unit="image"):
        if folder.lacks(row):
            name = PurePosixPath(row["path"]).name
            image = folder.download(CASIA, f"{name.partition('_')[0]}/{name}")
            folder.add_image(row, image, float("inf"), quality=CASIA_QUALITY, optimize=True)
    return [_casia_post(row) for row in photos]


def _casia_post(row: Row) -> Row:
    """A name is `Au_ani_0001` for an authentic photo. An edit's ends in its two source photos and its number."""
    id = PurePosixPath(row["path"]).stem
    if id.startswith("Au_"):
        mask, label, kind, sources = "", Label.REAL, "authentic", ["".join(id.split("_")[1:])]
    else:
        sources = list(dict.fromkeys(_edit_key(id)[:2]))
        mask, label, kind = f"masks/{id}.png", Label.FAKE, "splice" if len(sources) > 1 else "copy-move"
    about = {"label": label, "kind": kind, "split": row["split"], "made_from": " ".join(sources)}
    return {"id": id, "image": row["path"], "mask": mask, **about}


def _edit_key(name: str) -> tuple[str, ...]:
    """The last three fields of an edit's name. The earlier ones can differ between a photo and its mask."""
    return tuple(name.split("_")[-3:])


def _add_masks(folder: Folder, rows: Sequence[Row], archive: zipfile.ZipFile) -> None:
    """Members are read in memory, within the limits of a `Photo`. No name from the archive becomes a path."""
    members = defaultdict(list)
    for name in archive.namelist():
        if name.endswith("_gt.png") and not name.startswith("__MACOSX"):
            members[_edit_key(name.removesuffix("_gt.png"))].append(name)
    for row in rows:
        id = PurePosixPath(row["path"]).stem
        try:
            masks = {name: _binary(Photo(zipfile.Path(archive, name))) for name in members[_edit_key(id)]}
        except PostlensError as error:
            raise zipfile.BadZipFile from error
        # Several edits can share a key. Prefer the mask that our copy has, and then the one with the edit's own name.
        ranks = {name: (_pixel_checksum(mask) == row["sha256"], id in name) for name, mask in masks.items()}
        if masks:
            folder.write(row["path"], Photo.from_image(masks[max(ranks, key=ranks.__getitem__)]).read_bytes())


def _shrunk(image: Image.Image, max_pixels: float) -> Image.Image:
    scale = min(1, sqrt(max_pixels / (image.width * image.height)))
    return image.resize((round(image.width * scale), round(image.height * scale)), Image.Resampling.LANCZOS)


def _binary(mask: Photo) -> Image.Image:
    with mask.opened() as image:
        return image.convert("L").convert("1", dither=Image.Dither.NONE)


def _csv_bytes(rows: Sequence[Row]) -> bytes:
    writer = csv.DictWriter(text := io.StringIO(), rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _checksum(file: Path) -> str:
    """A mask is compared by its pixels, since the bytes of a PNG depend on the library that compressed it."""
    if file.suffix == ".png":
        return _pixel_checksum(_binary(Photo(file)))
    return table_checksum(file) if file.name == TABLE_FILE else file_checksum(file)


def _pixel_checksum(mask: Image.Image) -> str:
    return hashlib.sha256(mask.tobytes()).hexdigest()
