import csv
from itertools import combinations

from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from postlens import Photo
from postlens.data.dataset import images_by_stem
from postlens.photos.copies import group_copies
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


def test_a_shared_banner_does_not_make_two_photos_one():
    photos = []
    for seed in 1, 2:
        image = picture(seed, (480, 360))
        image.paste("white", (0, 310, 480, 360))
        ImageDraw.Draw(image).text((10, 315), "BREAKING NEWS Channel 24", "black", font_size=34)
        photos.append(Photo.from_image(image))
    assert len(set(group_copies(photos).values())) == 2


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
