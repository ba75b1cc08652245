import zipfile

import pytest

from postlens import Photo, PostlensError
from postlens.data import images, read_upload
from postlens.data.images import ImageArchive
from postlens.data.table import count_uploaded, stream_posts
from tests.made_up import encoded, picture, write_table

IMAGE = encoded(picture(0))


def upload(folder, images, members):
    with zipfile.ZipFile(folder / "images.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        for member in members:
            packed.writestr(member, IMAGE)
    table = write_table(folder / "posts.csv", [{"text": "a", "image": image, "label": "fake"} for image in images])
    return read_upload(table, folder / "images.zip", "")


@pytest.mark.parametrize("member", ["img/a.png", "a.png", "my posts/img/a.png"])
def test_an_image_is_found_whichever_folder_was_zipped(tmp_path, member):
    assert upload(tmp_path, ["img\\a.png"], [member]).examples[0].post.image == Photo(IMAGE)


def test_a_table_cannot_reach_a_file_outside_the_zip(tmp_path):
    picture(1).save(tmp_path / "secret.png")
    dataset = upload(
        tmp_path, ["a.png", "secret.png", tmp_path / "secret.png", f"../{tmp_path.name}/secret.png"], ["a.png"]
    )
    assert (len(dataset.examples), dataset.dropped) == (1, {"no image file": 3})


def test_ambiguous_and_oversized_uploads_are_refused(tmp_path, monkeypatch):
    with pytest.raises(PostlensError, match="several files"):
        upload(tmp_path, ["a.png"], ["x/a.png", "y/a.png"])
    with pytest.raises(PostlensError, match="more than 500 posts"):
        upload(tmp_path, ["a.png"] * 501, ["a.png"])
    monkeypatch.setattr(images, "MAX_UNPACKED_BYTES", len(IMAGE))
    with pytest.raises(PostlensError, match="unpacks to more"):
        upload(tmp_path, ["a.png"], ["a.png", "b.png"])


def test_a_workbook_that_unpacks_to_far_too_much_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as workbook:
        workbook.writestr("xl/sharedStrings.xml", bytes(501 * 2**20))
    for read in count_uploaded, stream_posts:
        with pytest.raises(PostlensError, match="more than"):
            read(tmp_path / "bomb.xlsx")


def test_a_name_from_a_mac_is_found_as_it_is_typed(tmp_path):
    stored = "cafe\u0301 地震.png".encode()
    with zipfile.ZipFile(tmp_path / "mac.zip", "w") as archive:
        archive.writestr("x" * len(stored), b"picture")
    (tmp_path / "mac.zip").write_bytes((tmp_path / "mac.zip").read_bytes().replace(b"x" * len(stored), stored))
    assert ImageArchive(tmp_path / "mac.zip").find("café 地震.png").read_bytes() == b"picture"


def test_letter_case_is_ignored_where_that_leaves_one_file(tmp_path):
    members = ["IMG/333be2.JPG", "b.png", "B.png"]
    assert len(upload(tmp_path, ["img/333be2.jpg", "b.png", "B.png"], members).examples) == 3
    with pytest.raises(PostlensError, match="several files"):
        upload(tmp_path, ["b.PNG"], members)


def test_a_name_in_a_legacy_code_page_gets_the_cause_and_the_cure(tmp_path):
    upload(tmp_path, ["a.png"], ["a.png", "xxxx.png"])
    packed = tmp_path / "images.zip"
    packed.write_bytes(packed.read_bytes().replace(b"xxxx", "地震".encode("gbk")))
    rows = [{"text": "a", "image": image, "label": "fake"} for image in ("a.png", "地震.png", "b.png")]
    table = write_table(tmp_path / "posts.csv", rows)
    report = read_upload(table, packed, "").report()
    assert "No image file: line 3 ('地震.png'), line 4 ('b.png'). The zip holds file names in a legacy" in report
    _, garbled, absent = stream_posts(table, ImageArchive(packed))
    assert ("UTF-8" in garbled.error, "UTF-8" in absent.error) == (True, False)
