from dataclasses import replace

import numpy as np
import pytest

from postlens import Label
from postlens.data import merged, read_dataset, read_datasets
from postlens.data.dataset import Dataset, Source, calibration_weights
from postlens.detectors.checkpoint import Checkpoint
from tests import made_up


def test_calibration_weighs_sets_equally_and_leaves_out_a_set_of_one_label(dataset):
    posts = [("large", "real")] * 5 + [("large", "fake"), ("small", "real"), ("small", "fake"), ("news", "real")]
    examples = [
        replace(dataset.examples[0], source=source, label=label, photo_group=str(place))
        for place, (source, label) in enumerate(posts)
    ]
    assert calibration_weights(examples) == pytest.approx([4 / 6] * 6 + [2, 2, 0])
    assert calibration_weights(examples[:6]) == pytest.approx(np.ones(6))


def test_tables_with_one_file_name_stay_two_sources(tmp_path):
    for name in "first", "second":
        (tmp_path / name).mkdir()
        made_up.write_table(tmp_path / name / "posts.csv", made_up.labelled_rows(tmp_path / name, 2))
    both = read_datasets([tmp_path / name / "posts.csv" for name in ("first", "second")])
    assert {example.source for example in both.examples} == {"first/posts.csv", "second/posts.csv"}


def test_a_known_table_is_credited_and_more_fakeddit_counts_as_fakeddit(tmp_path, dataset):
    (folder := tmp_path / "fakeddit_more").mkdir()
    more = read_dataset(made_up.write_table(folder / "posts.csv", made_up.labelled_rows(folder, 2)).parent)
    assert "Nakamura" in more.source.credit
    assert {example.source for example in merged([more, dataset]).examples} == {"Fakeddit", "posts.csv"}


def test_the_threshold_rises_for_a_source_whose_true_posts_sound_like_the_others_fakes(trained, dataset):
    """Trained on it, a model learns that "shark" makes them true. Meeting it for the first time, it would not know."""
    true = [each for each in dataset.examples if each.label == Label.REAL]
    odd = [replace(each, post=replace(each.post, text="hoax shark play")) for each in true]
    both = merged([dataset, Dataset(Source(name="odd"), odd)])
    settings = "draws_per_photo=32", "photo_swap=1", "batch_size=16"
    pooled, left_out = (
        Checkpoint.open(trained("bsean", *settings, f"unsure.leave_sources_out={on}", data=both)).config.unsure
        for on in (False, True)
    )
    assert left_out.fake_from > max(pooled.fake_from, 0.6)
