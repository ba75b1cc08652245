from collections import Counter

import pytest

from postlens import Label, Photo, PostlensError
from postlens.data import read_dataset
from tests.made_up import picture


def test_mediaeval_is_read_unquoted_by_column_name_with_the_first_image_that_exists(tmp_path):
    for folder in "devset/images/deep", "testset":
        (tmp_path / folder).mkdir(parents=True)
    for seed, name in enumerate(["devset/images/deep/sandyB_real_2", "devset/nepal_01", "testset/woman_14_children_2"]):
        picture(seed).save(tmp_path / f"{name}.jpg", "PNG")
    (tmp_path / "devset/posts.txt").write_text(
        "post_id\tpost_text\timage_id(s)\tlabel\n"
        '1\t"Look\tsandy_real_1, sandyB_real_2\treal\n2\tQuake\\nnow\tnepal_01\tfake\n3\tA video\tvideo_1\tfake\n',
        encoding="utf-8",
    )
    (tmp_path / "testset/posts_groundtruth.txt").write_text(
        "post_id\timage_id\tpost_text\tlabel\n4\twoman_14_children_2\tWow\tfake\n", encoding="utf-8"
    )
    dataset = read_dataset(tmp_path)
    assert [(each.post.text, each.event, each.split, each.label) for each in dataset.examples] == [
        ('"Look', "sandy", "train", "real"),
        ("Quake\nnow", "nepal", "validation", "fake"),
        ("Wow", "woman_14_children", "test", "fake"),
    ]
    assert dataset.examples[0].post.image == Photo(tmp_path / "devset/images/deep/sandyB_real_2.jpg")
    assert dataset.dropped == {"no image file": 1}


def test_an_unknown_folder_is_refused(tmp_path):
    with pytest.raises(PostlensError, match="MediaEval 2016"):
        read_dataset(tmp_path)


def test_the_real_mediaeval_has_its_known_counts(real_set):
    examples = real_set("mediaeval2016").examples
    counts = Counter((example.split == "test", example.label) for example in examples)
    assert (counts[False, Label.FAKE], counts[False, Label.REAL]) == (7556, 13416 - 7556)
    assert (counts[True, Label.FAKE], counts[True, Label.REAL]) == (643, 1117 - 643)
    assert [len({each.event for each in examples if (each.split == "test") == test}) for test in (False, True)] == [
        15,
        25,
    ]


def test_fakeddit_ids_stay_text_and_one_means_true(tmp_path):
    picture(0).save(tmp_path / "10e123.jpg")
    for name, label in ("train", 1), ("validate", 0), ("test_public", 7):
        content = f"clean_title\tid\t2_way_label\t6_way_label\nnull\t10e123\t{label}\t0\n"
        (tmp_path / f"multimodal_{name}.tsv").write_text(content, encoding="utf-8")
    dataset = read_dataset(tmp_path)
    assert [(each.post.id, each.post.text, each.label, each.split) for each in dataset.examples] == [
        ("10e123", "null", "real", "train"),
        ("10e123", "null", "fake", "validation"),
    ]
    assert dataset.dropped == {"broken row": 1}


def test_an_empty_weibo_text_shifts_no_later_post(tmp_path):
    (tmp_path / "tweets").mkdir()
    picture(0).save(tmp_path / "b.jpg")
    urls = "http://x/large/a.jpg|http://x/large/b.jpg|null"
    for name in "train_nonrumor", "test_rumor", "test_nonrumor":
        (tmp_path / "tweets" / f"{name}.txt").touch()
    (tmp_path / "tweets/train_rumor.txt").write_bytes(f"\ufeff1|x\n{urls}\n\n2|x\r\n{urls}\r\n地\r震\r\n\n".encode())
    dataset = read_dataset(tmp_path)
    assert [(each.post.id, each.post.text, each.label) for each in dataset.examples] == [("2", "地\r震", "fake")]
    assert dataset.dropped == {"no text": 1}


@pytest.mark.parametrize(
    ("folder", "kept", "fake", "tested", "dropped"),
    [("fakeddit", 1700, 850, 400, 0), ("verite", 350, 234, 350, 0), ("weibo", 138, 36, 15, 9527 - 138)],
)
def test_the_other_real_sets_have_their_known_counts(real_set, folder, kept, fake, tested, dropped):
    dataset = real_set(folder)
    assert (len(dataset.examples), len(dataset.split("test")), dataset.dropped.total()) == (kept, tested, dropped)
    assert sum(example.label == Label.FAKE for example in dataset.examples) == fake
