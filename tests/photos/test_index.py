import json

import pytest
from PIL import Image, ImageOps

from benchmarks.seen_before import HELD_OUT, found
from postlens import Detector, Photo, Post, PostlensError
from postlens.data.dataset import images_by_stem
from postlens.data.indexing import build_index
from postlens.photos.index import PhotoIndex, match_lines, shipped_index
from postlens.teaching.examples import EXAMPLES
from tests.made_up import picture


@pytest.fixture
def archive(tmp_path):
    picture(1, (480, 360)).save(tmp_path / "a.jpg")
    Image.new("RGB", (50, 50), "blue").save(tmp_path / "smooth.png")
    rows = "Our archive\n\nImage;Date;Event;Label\na.jpg;25.04.2015;the flood;Real\nsmooth.png;;;\ngone.jpg;2016;;\n"
    (tmp_path / "archive.csv").write_text(rows, encoding="utf-8")
    build_index(tmp_path / "archive.csv", tmp_path / "index")
    return tmp_path / "index"


def test_a_saved_index_finds_a_mirrored_copy_and_the_very_file_and_nothing_else(archive):
    index = PhotoIndex.open(archive)
    [match] = index.matches(Photo.from_image(ImageOps.mirror(picture(1, (480, 360)))))
    assert (match["label"], str(index)) == ("real", "2 photos of archive, 2015")
    assert match_lines([match]) == ["Resembles a photo already circulating in 2015, about the flood."]
    assert [each["similarity"] for each in index.matches(Photo(archive.parent / "smooth.png"))] == [1]
    assert index.matches(Photo.from_image(picture(2, (480, 360)))) == []


@pytest.mark.parametrize(
    ("changes", "cause"), [({"format_version": 9}, "newer"), ({"photos": []}, "not a whole index")]
)
def test_a_newer_or_broken_index_is_refused(archive, changes, cause):
    catalogue = json.loads((archive / "index.json").read_bytes())
    (archive / "index.json").write_text(json.dumps(catalogue | changes), encoding="utf-8")
    with pytest.raises(PostlensError, match=cause):
        PhotoIndex.open(archive)


def test_the_shipped_index_finds_edited_copies_and_none_of_the_examples(real_data):
    original = images_by_stem(real_data / "mediaeval2016")["nepal_01"]
    assert [name for name, edits in HELD_OUT.items() if "nepal_01" not in found(original, edits)] == []
    assert not any(shipped_index().matches(example.post().photo) for example in EXAMPLES[::2])


def test_a_match_is_reported_even_without_a_text_and_leaves_the_probability_alone(real_data, tiny_checkpoints):
    detector = Detector.from_pretrained(tiny_checkpoints["bsean"])
    post = Post("storm", images_by_stem(real_data / "mediaeval2016")["nepal_01"])
    matches = detector.predict(Post(image=post.image)).seen_before
    assert match_lines(matches) == ["Resembles a photo already circulating in 2015, about the Nepal earthquake."]
    assert matches[0].items() >= {"image_id": "nepal_01", "dataset": "mediaeval2016", "label": "fake"}.items()
    assert detector.predict(post).p_fake == detector.predict(post, look_up=False).p_fake
