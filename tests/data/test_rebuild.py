"""Fetching Weibo (MFAN) and CASIA from a mirror on loopback, which has the layout of their public copies."""

import csv
import hashlib
import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from postlens import PostlensError
from postlens.data import fetch, published, read_dataset
from postlens.data.fetch import Differences, manifest_rows
from postlens.data.rebuild import CASIA, CASIA_ARCHIVE, CASIA_MASKS, WEIBO, rebuild
from tests.file_server import serving
from tests.made_up import encoded, picture

SMALL, LARGE = encoded(picture(1), "JPEG", quality=95), encoded(picture(2, (1280, 720)), "JPEG", quality=95)
WEIBO_TABLE = (
    'id,text,image,label,split\nzA,"地震, ""真的""  ",images/a.jpg,fake,test\n'
    "zB,=1+1,images/b.jpg,real,train\nzC,again,images/a.jpg,real,validation\n"
)
SPLICE, CIRCLE, TRIANGLE = (
    "Sp_D_CNN_A_art0024_ani0032_0268",
    "Sp_S_NNN_C_txt0001_txt0001_0001",
    "Sp_S_NNN_T_txt0001_txt0001_0001",
)
CASIA_TABLE = f"""id,image,mask,label,kind,split,made_from
Au_ani_0001,images/Au_ani_0001.jpg,,real,authentic,train,ani0001
{SPLICE},images/{SPLICE}.jpg,masks/{SPLICE}.png,fake,splice,test,art0024 ani0032
{CIRCLE},images/{CIRCLE}.jpg,masks/{CIRCLE}.png,fake,copy-move,train,txt0001
"""


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def mask(width):
    image = Image.new("1", (160, 120))
    image.paste(1, (0, 0, width, 50))
    return image


def address(upstream, name):
    return f"/{upstream.commit}/{upstream.folder}{name}"


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


MASKS = {
    f"CASIA 1.0 groundtruth/Sp/{SPLICE.replace('CNN', 'CRN')}_gt.png": encoded(mask(10).convert("RGB")),
    f"CASIA 1.0 groundtruth/CM/{CIRCLE}_gt.png": encoded(mask(20).convert("L")),
    f"../../{TRIANGLE}_gt.png": encoded(mask(30).convert("L")),
    f"__MACOSX/._{SPLICE}_gt.png": b"junk",
}
MANIFESTS = {
    "weibo_mfan": [
        {"path": "images/a.jpg", "sha256": sha256(SMALL), "id": "zA", "reencoded": ""},
        {"path": "images/b.jpg", "sha256": "another library's", "id": "zB", "reencoded": "yes"},
        {"path": "images/a.jpg", "sha256": sha256(SMALL), "id": "zC", "reencoded": ""},
    ],
    "casia": [
        *(
            {"path": f"images/{id}.jpg", "sha256": "", "split": split, "reencoded": "yes"}
            for id, split in [("Au_ani_0001", "train"), (SPLICE, "test"), (CIRCLE, "train")]
        ),
        *(
            {"path": f"masks/{id}.png", "sha256": sha256(mask(width).tobytes()), "split": "", "reencoded": ""}
            for id, width in [(SPLICE, 10), (CIRCLE, 30)]
        ),
    ],
}


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setitem(published.TABLE_CHECKSUMS, "weibo_mfan", sha256(WEIBO_TABLE.encode()))
    monkeypatch.setitem(published.TABLE_CHECKSUMS, "casia", sha256(CASIA_TABLE.encode()))
    content = 'image_id,mid,text,label\r\n7,zA,"地震, ""真的""  ",1\r\n8,zB,=1+1,0\r\n9,zC,again,0'
    weibo = {
        "weibo_content.csv": content.encode(),
        **{"train_ids.txt": b"8\r\n", "dev_ids.txt": b"9", "test_ids.txt": b"7\n"},
        **{f"weibo_images_all/{number}.jpg": image for number, image in [(7, SMALL), (8, LARGE), (9, SMALL)]},
    }
    files = {address(WEIBO, name): data for name, data in weibo.items()}
    files |= {address(CASIA, f"{name}.jpg"): SMALL for name in ("Au/Au_ani_0001", f"Sp/{SPLICE}", f"Sp/{CIRCLE}")}
    with serving(files | {address(CASIA_MASKS, CASIA_ARCHIVE): zipped(MASKS)}) as server:
        server.fetch = lambda name, out: rebuild(name, out, MANIFESTS[name], server.url)
        yield server


def test_weibo_gets_our_table_its_small_images_as_published_and_its_large_ones_shrunk(mirror, tmp_path):
    assert mirror.fetch("weibo_mfan", tmp_path) == Differences(reencoded=["images/b.jpg"])
    assert files_in(tmp_path) == {"posts.csv", "images/a.jpg", "images/b.jpg"}
    assert (tmp_path / "posts.csv").read_bytes() == WEIBO_TABLE.encode()
    with Image.open(tmp_path / "images/b.jpg") as shrunk:
        assert shrunk.size == (640, 360)
    assert read_dataset(tmp_path).source.name == "Weibo (MFAN)"  # whatever the folder is called


def test_casia_gets_our_table_our_masks_and_one_jpeg_quality_and_nothing_lands_outside(mirror, tmp_path):
    found = mirror.fetch("casia", out := tmp_path / "deep" / "down")
    assert (found.missing, found.differ) == ([], [])
    assert files_in(tmp_path) == {f"deep/down/{row['path']}" for row in [*MANIFESTS["casia"], {"path": "posts.csv"}]}
    assert (out / "posts.csv").read_bytes() == CASIA_TABLE.encode()
    edits = read_dataset(out, textless=True).textless
    assert [np.asarray(edit.mask.upright().convert("1")).sum() for edit in edits] == [10 * 50, 30 * 50]
    at_78 = Image.open(io.BytesIO(encoded(picture(0), "JPEG", quality=78))).quantization
    assert [Image.open(io.BytesIO(path.read_bytes())).quantization for path in out.glob("images/*")] == [at_78] * 3


def test_of_several_masks_that_are_not_ours_an_edit_gets_the_one_with_its_name_and_is_reported(mirror, tmp_path):
    others = {f"{TRIANGLE}_gt.png": encoded(mask(40)), f"{CIRCLE}_gt.png": encoded(mask(20))}
    mirror.files[address(CASIA_MASKS, CASIA_ARCHIVE)] = zipped(others)
    found = mirror.fetch("casia", tmp_path)
    assert (found.missing, found.differ) == ([f"masks/{SPLICE}.png"], [f"masks/{CIRCLE}.png"])
    assert (tmp_path / f"masks/{CIRCLE}.png").read_bytes() == encoded(mask(20))


def test_a_broken_fetch_leaves_no_data_set_and_resumes_and_a_finished_one_asks_nothing(mirror, tmp_path):
    mirror.breaks_at = len(SMALL)
    with pytest.raises(PostlensError, match=r"'weibo_images_all/8\.jpg' failed; try again to resume"):
        mirror.fetch("weibo_mfan", tmp_path)
    assert {name for name in files_in(tmp_path) if not name.startswith(".")} == {"images/a.jpg"}
    mirror.breaks_at, mirror.starts = None, []
    for _ in range(2):
        assert mirror.fetch("weibo_mfan", tmp_path) == Differences(reencoded=["images/b.jpg"])
        assert mirror.starts == [len(SMALL)]


@pytest.mark.parametrize(
    "sent", [None, b"<html>Sign in to the school's network</html>", LARGE[:3000]], ids=["404", "page", "cut"]
)
def test_an_image_that_does_not_arrive_whole_is_missing_until_a_rerun_gets_it(mirror, tmp_path, sent):
    mirror.files[image := address(WEIBO, "weibo_images_all/8.jpg")] = sent
    assert mirror.fetch("weibo_mfan", tmp_path) == Differences(missing=["images/b.jpg"])
    mirror.files[image] = LARGE
    assert mirror.fetch("weibo_mfan", tmp_path).missing == []


@pytest.mark.parametrize(
    ("name", "file", "sent"),
    [
        ("weibo_mfan", address(WEIBO, "weibo_content.csv"), None),
        ("weibo_mfan", address(WEIBO, "weibo_content.csv"), b"<html>\n</html>"),
        ("weibo_mfan", address(WEIBO, "weibo_content.csv"), b"mid,image_id,text,label\nzA\nzB\nzC"),
        ("weibo_mfan", address(WEIBO, "dev_ids.txt"), b"<html>\n</html>"),
        ("casia", address(CASIA_MASKS, CASIA_ARCHIVE), b"<html>\n</html>"),
        ("casia", address(CASIA_MASKS, CASIA_ARCHIVE), zipped({f"{SPLICE}_gt.png": b"junk"})),
    ],
    ids=["absent", "page for table", "short rows", "page for ids", "page for zip", "junk in zip"],
)
def test_a_wrong_table_or_archive_gets_a_sentence_and_is_fetched_anew(mirror, tmp_path, name, file, sent):
    right, mirror.files[file] = mirror.files[file], sent
    with pytest.raises(PostlensError, match=file.rpartition("/")[2]):
        mirror.fetch(name, tmp_path)
    assert not (tmp_path / "posts.csv").exists()
    mirror.files[file] = right
    found = mirror.fetch(name, tmp_path)
    assert found.missing + found.differ == []


def test_a_changed_label_is_reported_and_a_table_of_ones_own_is_never_overwritten(mirror, tmp_path):
    table = address(WEIBO, "weibo_content.csv")
    mirror.files[table] = mirror.files[table].replace(b"again,0", b"again,1")
    assert mirror.fetch("weibo_mfan", tmp_path / "changed").differ == ["posts.csv"]
    (tmp_path / "posts.csv").write_bytes(b"mine")
    assert mirror.fetch("casia", tmp_path).differ == ["posts.csv"]
    assert (tmp_path / "posts.csv").read_bytes() == b"mine"


def test_the_command_counts_what_matches_and_fails_if_a_file_is_missing(postlens, mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fetch, "manifest_rows", MANIFESTS.get)
    result = postlens("data", "fetch", "weibo-mfan", "--mirror", mirror.url)
    assert result.status == 0
    assert result.out.startswith("2 of the 3 files of weibo-mfan in 'weibo_mfan' match")
    del mirror.files[address(CASIA, "Au/Au_ani_0001.jpg")]
    result = postlens("data", "fetch", "casia", "--mirror", mirror.url)
    assert (result.status, result.out.splitlines()[0]) == (1, "missing: images/Au_ani_0001.jpg")
    assert "is a file" in postlens("data", "fetch", "casia", "--out", "casia/posts.csv", "--mirror", mirror.url).status


@pytest.mark.parametrize(("name", "column"), [("weibo_mfan", "id"), ("casia", "split")])
def test_each_manifest_describes_our_copy(real_data, name, column):
    with serving({}) as server:
        assert rebuild(name, real_data / name, manifest_rows(name), server.url) == Differences()
    with (real_data / name / "posts.csv").open(encoding="utf-8", newline="") as file:
        ours = [(post["image"], post[column]) for post in csv.DictReader(file)]
    assert [(row["path"], row[column]) for row in manifest_rows(name) if row[column]] == ours


def test_without_a_mirror_each_file_is_asked_of_its_own_repository(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr("postlens.data.rebuild.GITHUB", mirror.url)
    owners = {each.commit: each.repository for each in (WEIBO, CASIA, CASIA_MASKS)}
    mirror.files = {f"/{owners[path.split('/')[1]]}{path}": content for path, content in mirror.files.items()}
    assert [rebuild(name, tmp_path / name, rows).missing for name, rows in MANIFESTS.items()] == [[], []]
