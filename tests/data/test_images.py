import hashlib

import pytest

from postlens.data.images import images_by_stem
from postlens.data.indexing import build_index
from tests.made_up import encoded, picture


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.mark.slow
def test_an_index_takes_every_image_whatever_its_name_and_names_all_else(tmp_path, logged):
    names = ["GxY12abc", "a.jpg", "a.png", "b.mpo", "download.jfif", "in/c.HIF"]
    files = {name: encoded(picture(seed), "HEIF" if "HIF" in name else "JPEG") for seed, name in enumerate(names)}
    write(tmp_path / "archive", files | {"in/notes.txt": b"notes", "cut.jpg": files["a.jpg"][:900], ".git/a": b""})
    index, left_out = build_index(tmp_path / "archive", tmp_path / "index")
    assert [each.image_id for each in index.catalogue.photos] == names
    assert len(left_out) == 3
    assert all(cause in logged.text for cause in [".git' is hidden", "cut.jpg' is damaged", "notes.txt' is not a JPEG"])


def test_of_files_with_one_stem_a_readable_and_published_one_is_taken_and_the_rest_named(tmp_path, logged):
    first, second = (encoded(picture(seed)) for seed in (1, 2))
    write(tmp_path, {"a.jpg": b"<html>", "a.jfif": first, "a.txt": b"", "b.jpg": first, "b.png": second})
    write(tmp_path, {"c.jpg": first, "in/c.jpg": first})
    chosen = images_by_stem(tmp_path, {hashlib.sha256(second).hexdigest()})
    assert {stem: path.name for stem, path in chosen.items()} == {"a": "a.jfif", "b": "b.png", "c": "c.jpg"}
    assert [record.args[0].name for record in logged.records] == ["a.jpg", "b.jpg"]
