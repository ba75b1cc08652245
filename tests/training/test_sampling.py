from collections import Counter
from dataclasses import replace

import pytest

from postlens.data.dataset import pick_per_photo
from postlens.training.batches import epoch_rows
from postlens.training.recipe import Training


@pytest.fixture
def one_viral_photo(dataset):
    rare = [replace(example, photo_group=example.post.id) for example in dataset.examples[:8]]
    return rare + rare[:1] * 500


def test_the_same_few_posts_are_picked_of_each_photo(one_viral_photo):
    assert len(pick_per_photo(one_viral_photo, posts=16)) == 7 + 16
    some = pick_per_photo(one_viral_photo, photos=5)
    assert len({example.photo_group for example in some}) == len(some) == 5
    assert all(example in pick_per_photo(one_viral_photo) for example in some)
    assert some != pick_per_photo(one_viral_photo)[:5]


def test_an_epoch_draws_each_photo_equally_often(one_viral_photo):
    rows = epoch_rows(one_viral_photo, [0] * 508, Training(draws_per_photo=4, batch_size=8), epoch=1)
    assert set(Counter(example.photo_group for example, _ in rows).values()) == {4}


def test_a_balanced_event_shows_both_labels_equally_and_keeps_its_share(dataset):
    labels = {"flood": ["real"] * 9 + ["fake"], "hoax": ["fake"] * 2}
    posts = [(event, label) for event in labels for label in labels[event]]
    examples = [
        replace(dataset.examples[0], event=event, label=label, photo_group=str(place))
        for place, (event, label) in enumerate(posts)
    ]
    rows = epoch_rows(examples, [0] * 12, Training(draws_per_photo=18, balance_events=True, batch_size=1), epoch=1)
    drawn = Counter((example.event, example.label) for example, _ in rows)
    assert drawn == {("flood", "real"): 90, ("flood", "fake"): 90, ("hoax", "fake"): 36}


def test_a_swapped_photo_leaves_the_text_its_caption_and_its_label(one_viral_photo):
    originals = {example.post.id: example for example in one_viral_photo}
    rows = epoch_rows(one_viral_photo, [0] * 508, Training(draws_per_photo=100, photo_swap=0.5), epoch=1)
    pairs = [(example, originals[example.post.id]) for example, _ in rows]
    assert 0.35 < sum(new.post.image != old.post.image for new, old in pairs) / len(pairs) < 0.5
    assert all(replace(new, post=replace(new.post, image=old.post.image)) == old for new, old in pairs)
