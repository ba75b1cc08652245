import hashlib
import io
import zipfile

import pytest

from postlens import PostlensError
from postlens.data import fetch
from postlens.data.fetch import Differences, fetch_mediaeval, read_manifest
from tests.file_server import serving

FILES = {
    "devset/posts.txt": b"posts " * 999,
    "devset/Images/Rock Elephant/a.jpg": b"a",
    f"{fetch.TEST_IMAGES}/b.jpg": b"b",
}
MANIFEST = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}


@pytest.fixture
def upstream():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("deep/event/b.jpeg", b"b")
        archive.writestr("../unknown.jpg", b"?")
    files = {
        f"/{fetch.POSTS_COMMIT}/mediaeval2016/devset/posts.txt": FILES["devset/posts.txt"],
        f"/{fetch.IMAGES_COMMIT}/mediaeval2016/devset/Images/Rock Elephant/a.jpg": b"a",
        f"/{fetch.POSTS_COMMIT}/mediaeval2016/{fetch.ARCHIVE}": packed.getvalue(),
    }
    with serving(files) as server:
        yield server


def test_a_broken_download_resumes_and_a_finished_one_asks_nothing(upstream, tmp_path):
    upstream.breaks_at = 1000
    with pytest.raises(PostlensError, match="again to resume"):
        fetch_mediaeval(tmp_path, MANIFEST, upstream.url)
    assert not (tmp_path / "devset/posts.txt").exists()
    upstream.breaks_at = None
    for _ in range(2):
        differences = fetch_mediaeval(tmp_path, MANIFEST, upstream.url)
        assert differences == Differences(extra=[f"{fetch.ARCHIVE}/../unknown.jpg"])
        assert upstream.starts == [0, 1000, 0, 0]
    assert {name: (tmp_path / name).read_bytes() for name in FILES} == FILES


def test_files_that_are_missing_differ_or_are_extra_are_reported(upstream, tmp_path):
    (tmp_path / "notes.txt").touch()
    manifest = MANIFEST | {"devset/posts.txt": "another sum", "devset/gone.jpg": "a sum"}
    differences = fetch_mediaeval(tmp_path, manifest, upstream.url)
    assert (differences.missing, differences.differ) == (["devset/gone.jpg"], ["devset/posts.txt"])
    assert "notes.txt" in differences.extra


def test_a_mirror_that_is_no_address_gets_a_sentence(tmp_path):
    with pytest.raises(PostlensError, match="not a web address"):
        fetch_mediaeval(tmp_path, MANIFEST, "http://127.0.0.1:port")


def test_a_download_that_is_told_to_wait_goes_on_afterwards(upstream, tmp_path):
    upstream.refusals = 2
    assert fetch_mediaeval(tmp_path, MANIFEST, upstream.url).missing == []
    assert (tmp_path / "devset/posts.txt").read_bytes() == FILES["devset/posts.txt"]


def test_the_manifest_describes_the_real_set(real_data, upstream):
    assert fetch_mediaeval(real_data / "mediaeval2016", read_manifest(), upstream.url) == Differences(extra=["LICENSE"])
