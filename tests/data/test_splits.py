from dataclasses import replace
from itertools import combinations

import pytest

from postlens import Photo, PostlensError
from postlens.data.dataset import Split
from postlens.data.splits import cross_validation_folds, split_dataset


def changed(dataset, **fields):
    return replace(dataset, examples=[replace(example, **fields) for example in dataset.examples])


def overlaps(dataset, field):
    parts = [{getattr(example, field) for example in dataset.split(split)} for split in Split]
    assert all(parts)
    return any(first & second for first, second in combinations(parts, 2))


def test_the_official_split_is_kept(dataset):
    assert {(each.post.id, each.split) for each in split_dataset(dataset).examples} == {
        (each.post.id, each.split) for each in dataset.examples
    }


@pytest.mark.parametrize(("changes", "unit"), [({}, "event"), ({"event": ""}, "photo_group")])
def test_folds_test_every_post_once_and_leak_nothing(dataset, changes, unit):
    folds = [split_dataset(fold) for fold in cross_validation_folds(changed(dataset, **changes), 3)]
    tested = [example.post.id for fold in folds for example in fold.split(Split.TEST)]
    assert sorted(tested) == sorted(example.post.id for example in dataset.examples)
    assert not any(overlaps(fold, unit) for fold in folds)


def test_without_a_split_events_stay_together(dataset):
    assert not overlaps(split_dataset(changed(dataset, split=None)), "event")


def test_without_events_photos_stay_together_unless_the_split_is_random(dataset):
    twice = changed(replace(dataset, examples=dataset.examples * 2), split=None, event="")
    assert not overlaps(split_dataset(twice), "photo_group")
    assert len(split_dataset(twice).examples) == len(twice.examples)
    assert overlaps(split_dataset(twice, "random"), "photo_group")


@pytest.mark.slow
def test_validation_is_taken_from_training_and_never_from_test(dataset):
    two_way = replace(dataset, examples=[each for each in dataset.examples if each.split != Split.VALIDATION])
    split = split_dataset(two_way)
    assert [each.post for each in split.split(Split.TEST)] == [each.post for each in dataset.split(Split.TEST)]
    assert not overlaps(split, "photo_group")


@pytest.mark.slow
def test_a_copy_of_a_test_photo_is_dropped_from_training(dataset):
    tested = dataset.split(Split.TEST)[0]
    copy = Photo.from_image(tested.post.photo.upright().resize((120, 90)), "JPEG", quality=80)
    leak = replace(tested, post=replace(tested.post, image=copy, id="leak"), split=Split.TRAIN)
    split = split_dataset(replace(dataset, examples=[*dataset.examples, leak]))
    assert "leak" not in {example.post.id for example in split.examples}
    assert split.dropped == {"photo also in a held-out split": 1}
    published = split_dataset(replace(dataset, examples=[*dataset.examples, leak]), "published")
    assert {(each.post.id, each.split) for each in published.examples} == {
        (each.post.id, each.split) for each in [*dataset.examples, leak]
    }


def test_random_validation_shares_photos_with_training_and_none_with_the_official_test_split(dataset):
    tested = dataset.split(Split.TEST)
    retweeted = [each for each in dataset.examples if each.split != Split.TEST] * 3
    leak = replace(tested[0], split=Split.TRAIN)
    split = split_dataset(replace(dataset, examples=[*retweeted, leak, *tested]), "random-validation")
    train, validation, test = ({each.post.photo for each in split.split(name)} for name in Split)
    assert [each.post for each in split.split(Split.TEST)] == [each.post for each in tested]
    assert (bool(train & validation), (train | validation) & test) == (True, set())
    assert split.dropped == {"photo also in a held-out split": 1}


def test_too_few_posts_to_split_say_so(dataset):
    with pytest.raises(PostlensError, match="too few"):
        split_dataset(changed(replace(dataset, examples=dataset.examples[:3]), split=None))


def test_a_set_for_testing_only_cannot_be_trained_on(dataset):
    with pytest.raises(PostlensError, match="no training posts"):
        split_dataset(changed(dataset, split=Split.TEST))
