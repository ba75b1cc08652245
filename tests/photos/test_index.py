import gc
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from usearch.index import Index

from benchmarks.edits import card, collage, screen
from benchmarks.seen_before import EDITS, FRAMES, found
from postlens import Detector, Photo, Post, PostlensError, analyse
from postlens.app.analyse.examples import EXAMPLES
from postlens.data.images import images_by_stem
from postlens.data.indexing import build_index
from postlens.data.mediaeval import stories
from postlens.photos.fingerprint import keypoints_of
from postlens.photos.index import PhotoIndex, matches_of, shipped_index
from postlens.photos.matching import INDEXED_KEYPOINTS, _bits
from tests.made_up import picture


@pytest.fixture
def archive(tmp_path):
    picture(1, (480, 360)).save(tmp_path / "a.jpg")
    Image.new("RGB", (50, 50), "blue").save(tmp_path / "smooth.png")
    rows = "Our archive\n\nImage;Date;Event;Label;Shows;URL\n"
    rows += "a.jpg;25.04.2015;the flood;Real;A quilt.;https://a.example\nsmooth.png;;;\ngone.jpg;2016;;\n"
    (tmp_path / "archive.csv").write_text(rows, encoding="utf-8")
    build_index(tmp_path / "archive.csv", tmp_path / "index")
    return tmp_path / "index"


def test_a_saved_index_finds_a_mirrored_copy_and_the_very_file_and_nothing_else(archive):
    index = PhotoIndex.open(archive)
    [match] = index.matches(Photo.from_image(ImageOps.mirror(picture(1, (480, 360)))))
    assert (match["label"], str(index)) == ("real", "2 photos of archive, 2015")
    assert (match["event"], match["shows"], match["url"]) == ("the flood", "A quilt.", "https://a.example")
    assert [each["similarity"] for each in index.matches(Photo(archive.parent / "smooth.png"))] == [1]
    assert index.matches(Photo.from_image(picture(2, (480, 360)))) == []


def looked_up(finding, folder, image, frame=None):
    post = Post(image=Photo.from_image(image), frame=frame)
    matches = matches_of(post, indexes := (PhotoIndex.open(folder),))
    return matches, finding("seen_before", post.image, indexes=indexes, matches=matches)


@pytest.mark.parametrize(
    ("gutter", "edit", "frame", "part"),
    [
        (0, Image.Image.copy, None, [0.5, 0.5, 1, 1]),
        (16, Image.Image.copy, None, [0.5, 0.5, 1, 1]),
        (0, ImageOps.mirror, None, [0, 0.5, 0.5, 1]),
        (16, ImageOps.mirror, None, [0, 0.5, 0.5, 1]),
        (0, Image.Image.copy, (0.5, 0, 1, 1), [0.5, 0.5, 1, 1]),
    ],
)
def test_a_known_photo_is_found_in_a_collage_and_outlined(archive, finding, gutter, edit, frame, part):
    image = edit(collage([picture(seed, (480, 360)) for seed in (5, 6, 7)], gutter)(picture(1, (480, 360))))
    [match], said = looked_up(finding, archive, image, frame)
    assert (match["image_id"], match["part"]) == ("a.jpg", pytest.approx(part, abs=0.04))
    [outlined] = said.pictures
    rows, columns = np.nonzero((np.asarray(outlined.image) == (255, 255, 0)).all(axis=2))
    drawn = np.array([columns.min(), rows.min(), columns.max(), rows.max()]) / (outlined.image.size * 2)
    assert drawn == pytest.approx(part, abs=0.04)
    assert said.text.startswith("Part of this image was already circulating")


def test_the_outline_of_a_photo_that_a_collage_crops_leaves_out_its_neighbour(tmp_path, finding):
    coffee, cat = (EXAMPLES[index].post().photo.upright().resize((600, 400)) for index in (4, 6))
    (tmp_path / "known").mkdir()
    coffee.save(tmp_path / "known" / "a.jpg")
    build_index(tmp_path / "known", tmp_path / "index")
    image = ImageOps.pad(coffee, (900, 400), centering=(0, 0))
    image.paste(cat, (450, 0))
    [match], _ = looked_up(finding, tmp_path / "index", image)
    assert match["part"] == pytest.approx([0, 0, 0.5, 1], abs=0.04)


def test_nothing_is_outlined_in_a_copy_of_a_known_collage_or_in_a_screenshot_of_a_known_photo(archive, finding):
    known = collage([picture(5, (480, 360))], gutter=16)(picture(6, (480, 360)))
    (folder := archive.parent / "collages").mkdir()
    known.save(folder / "a.jpg")
    build_index(folder, archive.parent / "of-collages")
    for index, image in (archive.parent / "of-collages", known), (archive, screen(2000)(picture(1, (480, 360)))):
        matches, said = looked_up(finding, index, image)
        assert (len(matches), said.pictures, said.text[:10]) == (1, [], "This photo")


def test_a_known_photo_further_down_a_screenshot_does_not_accuse_the_posts_own(archive, finding):
    image = screen(4000)(EXAMPLES[0].post().photo.upright())
    image.paste("white", (0, 2400, 1080, 3000))
    image.paste(picture(1, (480, 360)).resize((640, 480)), (200, 2460))
    matches = (index := PhotoIndex.open(archive)).matches(photo := Photo.from_image(image))
    said = finding("seen_before", photo, indexes=[index], matches=matches).text
    assert said.startswith("A smaller photo in this screenshot was already circulating in 2015")
    assert finding("date", photo, "A rocket today", "2020-01-01", matches=matches).status == "unchecked"


def test_a_card_matches_by_its_photo_and_not_by_its_template(tmp_path):
    rocket, other = (card("white")(example.post().photo.upright()) for example in EXAMPLES[0:3:2])
    (tmp_path / "cards").mkdir()
    rocket.save(tmp_path / "cards" / "rocket.jpg")
    index = build_index(tmp_path / "cards", tmp_path / "index").photos
    assert [len(index.matches(each)) for each in (Photo.from_image(other), EXAMPLES[0].post().photo)] == [0, 1]


def test_an_index_links_a_missing_graph_anew_and_is_refused_once_that_is_cut_short(archive, tmp_path):
    (archive / "graph.usearch").unlink()
    index = build_index(tmp_path / "archive.csv", out := tmp_path / "large ü").photos
    copy = Photo.from_image(picture(1, (480, 360)).crop((40, 30, 440, 330)))
    assert index.matches(copy) == PhotoIndex.open(archive).matches(copy) != []
    cut = shutil.copytree(out, tmp_path / "cut")
    (cut / "graph.usearch").write_bytes((out / "graph.usearch").read_bytes()[:-999])
    with pytest.raises(PostlensError, match="not a whole index"):
        PhotoIndex.open(cut)


def test_every_story_is_of_a_photo_that_was_misused_and_is_in_the_shipped_index():
    told = {each.image_id: each for each in shipped_index().catalogue.photos if each.shows}
    assert {name: each.model_dump(include={"shows", "publisher", "url"}) for name, each in told.items()} == stories()
    assert {each.label for each in told.values()} == {"fake"}


@pytest.mark.parametrize(
    ("changes", "cause"), [({"format_version": 9}, "newer"), ({"photos": []}, "not a whole index")]
)
def test_a_newer_or_broken_index_is_refused(archive, changes, cause):
    catalogue = json.loads((archive / "index.json").read_bytes())
    (archive / "index.json").write_text(json.dumps(catalogue | changes), encoding="utf-8")
    with pytest.raises(PostlensError, match=cause):
        PhotoIndex.open(archive)


def test_the_shipped_graph_is_that_of_the_shipped_fingerprints():
    stored = shipped_index().gallery
    assert len(stored.graph) == np.minimum(stored.fingerprints["count"], INDEXED_KEYPOINTS).sum()
    voters = _bits(keypoints_of(stored.fingerprints[-1]).descriptors[:INDEXED_KEYPOINTS])
    assert np.mean(stored.graph.search(voters, 1).keys == len(stored.fingerprints) - 1) > 0.5


def test_the_shipped_index_finds_edited_copies_and_none_of_the_examples(real_data):
    original = images_by_stem(real_data / "mediaeval2016")["nepal_01"]
    assert [
        name
        for name, edits in (EDITS | {name: [edit] for name, edit in FRAMES.items()}).items()
        if "nepal_01" not in found(original, edits)
    ] == []
    assert not any(shipped_index().matches(example.post().photo) for example in EXAMPLES[::2])


def test_a_match_is_reported_even_without_a_text_and_leaves_the_probability_alone(real_data, tiny_checkpoints):
    detector = Detector.from_pretrained(tiny_checkpoints["bsean"])
    post = Post("storm", images_by_stem(real_data / "mediaeval2016")["nepal_01"])
    matches = analyse(Post(image=post.image), detector).seen_before
    finding = analyse(post, detector).findings[0]
    assert finding.text == "This photo was shared in 2015 with false claims about the Nepal earthquake."
    assert "Vietnam in 2007" in finding.to_dict()["story"]["text"]
    assert "nepal_" not in json.dumps(finding.to_dict())
    assert matches[0].items() >= {"image_id": "nepal_01", "dataset": "mediaeval2016", "label": "fake"}.items()
    assert analyse(post, detector).prediction.p_fake == detector.predict(post).p_fake


def test_usearch_is_never_handed_a_path_which_it_could_not_open_on_windows(tmp_path, monkeypatch):
    def refusing_paths(method):
        def call(graph, *arguments):
            assert not any(isinstance(each, str | Path) for each in arguments)
            return method(graph, *arguments)

        return call

    for name in "save", "view", "load":
        monkeypatch.setattr(Index, name, refusing_paths(getattr(Index, name)))
    (tmp_path / "José").mkdir()
    picture(1, (480, 360)).save(tmp_path / "José" / "a.jpg")
    index = build_index(tmp_path / "José", tmp_path / "José" / "index").photos
    gc.collect()
    assert [each["image_id"] for each in index.matches(Photo.from_image(picture(1, (480, 360))))] == ["a.jpg"]


def test_an_animation_is_looked_up_by_several_frames(archive):
    first, *others = (picture(seed, (480, 360)) for seed in (5, 6, 1))
    post = Post(image=Photo.from_image(first, "WEBP", save_all=True, append_images=others, lossless=True))
    assert [each["image_id"] for each in matches_of(post, (PhotoIndex.open(archive),))] == ["a.jpg"]
