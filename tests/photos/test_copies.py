import csv
from itertools import combinations

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from benchmarks.edits import card, chat, meme, screen
from benchmarks.seen_before import FRAMES
from postlens import Photo
from postlens.app.analyse.examples import EXAMPLES
from postlens.data.images import images_by_stem
from postlens.photos.copies import first_copies, group_copies
from postlens.photos.fingerprint import views_of
from postlens.photos.matching import BEST_PAIRS, _best_pairs
from tests.made_up import picture


def test_edited_copies_share_a_group_and_other_photos_do_not():
    original = picture(0, (480, 360))
    edits = [
        original,
        original.crop((60, 40, 400, 330)),
        original.resize((200, 150)),
        ImageOps.mirror(original),
        ImageOps.expand(ImageEnhance.Brightness(original.convert("L")).enhance(1.2), 40, "white"),
    ]
    copies = [Photo.from_image(edit, "JPEG", quality=60) for edit in edits]
    others = [Photo.from_image(picture(seed, (480, 360))) for seed in range(1, 8)]
    groups = group_copies(copies + others)
    assert len({groups[photo] for photo in copies}) == 1
    assert len(set(groups.values())) == 1 + len(others)


FRAMED = FRAMES | {
    "meme": meme,
    "card on a picture": card(picture(99, (800, 800))),
    "chat": chat(picture(98, (1080, 2340))),
}


@pytest.mark.parametrize("frame", FRAMED)
def test_different_photos_in_one_frame_stay_apart_and_each_joins_its_bare_copy(frame):
    bare = [example.post().photo for example in EXAMPLES[::2]]
    framed = [Photo.from_image(FRAMED[frame](photo.upright()), "JPEG", quality=80) for photo in bare]
    firsts = first_copies(framed + bare)
    assert firsts[:4] == [0, 1, 2, 3]
    joined = sum(first == place for place, first in enumerate(firsts[4:]))
    assert joined >= (3 if frame == "under a stamp" else 4)  # A stamp can pass for another photo laid on top.


def test_screenshots_of_different_texts_by_one_author_stay_apart_and_a_copy_joins():
    def screenshot(words):
        image = screen(2200)(Image.new("RGB", (1000, 200), "white"))
        ImageDraw.Draw(image).text((40, 420), words, "black", font_size=48)
        return image

    first = screenshot("The dam above the town has burst, and\nthe police are telling everyone to leave")
    second = screenshot("Our bakery opens an hour later on Monday\nbecause the new ovens are being put in")
    assert first_copies([Photo.from_image(each, "JPEG") for each in (first, second, first.reduce(2))]) == [0, 1, 0]


def test_copies_are_found_across_batches_and_the_groups_are_the_same_every_time(monkeypatch):
    monkeypatch.setattr("postlens.photos.matching.BATCH", 4)
    photos = [Photo.from_image(picture(seed % 7, (400 + seed, 300)), "JPEG") for seed in range(14)]
    assert first_copies(photos) == first_copies(photos) == [*range(7)] * 2


def test_pictures_without_keypoints_are_grouped_by_their_looks():
    small, large, red = (
        Photo.from_image(Image.new("RGB", size, colour))
        for size, colour in [((1, 1), "blue"), ((900, 9), "blue"), ((1, 1), "red")]
    )
    groups = group_copies([small, large, red])
    assert groups[small] == groups[large] != groups[red]


def test_the_copies_among_the_sandy_fakes_are_found(real_data):
    with (real_data / "sandy_same_photo.csv").open(encoding="utf-8") as file:
        truth = {row["image_id"]: row["photo"] for row in csv.DictReader(file)}
    images = images_by_stem(real_data / "mediaeval2016")
    photos = {name: Photo(images[name]) for name in truth}
    groups = group_copies(photos.values())
    pairs = [(truth[a] == truth[b], groups[photos[a]] == groups[photos[b]]) for a, b in combinations(truth, 2)]
    found, missed, wrong = (pairs.count(kind) for kind in [(True, True), (True, False), (False, True)])
    assert found / (found + missed) > 0.9
    assert wrong / (found + wrong) < 0.05


def test_a_photo_that_fails_is_a_group_by_itself(monkeypatch):
    photos = [Photo.from_image(picture(seed, (480, 360)), format) for seed in (1, 2) for format in ("PNG", "JPEG")]
    monkeypatch.setattr(
        "postlens.photos.copies.views_of", lambda photo: 1 / 0 if photo == photos[3] else views_of(photo)
    )
    assert first_copies(photos) == [0, 0, 2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_keypoints_are_paired_as_opencvs_matcher_pairs_them(seed):
    random = np.random.default_rng(seed)
    first, second = (random.integers(4, size=(count, 128)).astype(np.float32) for count in (400, 60 * (seed + 1)))
    distances, nearest = map(
        np.ravel, cv2.batchDistance(first, second, cv2.CV_32F, normType=cv2.NORM_L2SQR, K=1, crosscheck=True)
    )
    best = np.argsort(distances, kind="stable")[: min((nearest >= 0).sum(), BEST_PAIRS)]
    assert np.array_equal(_best_pairs(first, second), [best, nearest[best]])
