import numpy as np
import pytest
from PIL import Image

from postlens import Detector, Photo, Post, PostlensError
from postlens.data import merged, read_dataset, read_datasets
from postlens.explain.explanation import explain
from postlens.photos.augmentation import Edited, binary_mask, pasted
from postlens.training.batches import mask_grid
from tests.made_up import encoded, picture, write_table

SIZE = (112, 112)


def with_red_square(seed, corner):
    image, mask, box = picture(seed, SIZE), Image.new("L", SIZE), (*corner, corner[0] + 40, corner[1] + 40)
    image.paste("red", box)
    mask.paste(255, box)
    return image, mask


@pytest.fixture(scope="module")
def masks(tmp_path_factory):
    """A table of edited photos with no text column, as CASIA's."""
    folder, random, rows = tmp_path_factory.mktemp("masks"), np.random.default_rng(0), []
    for number in range(24):
        image, mask = with_red_square(200 + number, random.integers(0, 72, 2).tolist())
        image.save(folder / f"{number}.png")
        mask.save(folder / f"{number}-mask.png")
        rows.append({"image": f"{number}.png", "Mask": f"{number}-mask.png", "label": "fake"})
    return write_table(folder / "edits.csv", rows)


def test_photos_with_masks_teach_the_heatmap_and_are_never_scored(trained, dataset, masks):
    data = merged([dataset, read_dataset(masks, textless=True)])
    detector = Detector.from_pretrained(trained("bsean-plus", "pastes=1", "draws_per_photo=4", "epochs=1", data=data))
    assert set(detector.checkpoint.predictions.id) <= {each.post.id for each in dataset.examples}
    for corner in (4, 4), (68, 60):
        image, mask = with_red_square(300, corner)
        regions = explain(detector, Post("storm city", encoded(image))).regions
        assert regions.shape == (14, 14)
        assert np.asarray(mask.resize((14, 14))).flat[int(regions.argmax())] > 127


def test_masks_alone_are_no_data_set(masks):
    with pytest.raises(PostlensError, match="24 photos with a mask and no text"):
        read_datasets([masks])


def test_a_row_whose_mask_is_missing_or_of_another_shape_is_named_and_left_out(masks):
    Image.new("L", (112, 60)).save(masks.parent / "wide.png")
    rows = [{"text": "storm", "image": "0.png", "mask": name, "label": "fake"} for name in ("", "gone.png", "wide.png")]
    dataset = read_dataset(write_table(masks.parent / "faults.csv", rows))
    assert [each.mask for each in dataset.examples] == [None]
    assert list(dataset.dropped) == ["no mask file", "the mask has another shape than the image"]


@pytest.mark.parametrize(("white", "format"), [(255, "PNG"), (1, "PNG"), (255, "JPEG")])
def test_a_mask_reads_alike_however_it_was_saved(white, format):
    mask = with_red_square(0, (8, 16))[1]
    saved = Photo(encoded(mask.point(lambda value: white * (value > 0)), format))
    assert mask_grid(saved).nonzero().aminmax(dim=0).min.tolist() == [8, 4]
    assert float(mask_grid(saved).mean()) == pytest.approx(40**2 / 112**2, abs=1e-3)


@pytest.mark.parametrize("size", [(300, 200), (40, 900), (3, 2)])
def test_a_paste_changes_the_photo_inside_its_mask_alone(size):
    host, donor = Image.new("RGB", size, "grey"), Edited(*map(Photo.from_image, with_red_square(0, (8, 16))))
    twin = pasted(Photo.from_image(host), donor)
    redness, inside = np.asarray(twin.photo.upright(), float) @ [1, -1, 0], np.asarray(binary_mask(twin.mask)) > 0
    assert inside.any()
    assert twin == pasted(Photo.from_image(host), donor)
    if min(size) > 10:
        assert redness[inside].mean() > 20 > 3 > np.abs(redness[~inside]).mean()
