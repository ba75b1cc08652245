"""On the shipped results, which have every row."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score

from postlens.data.dataset import Dataset
from postlens.detectors.prediction import output_words
from postlens.experiments import reported
from postlens.experiments.results import read_results, shipped_results, studies
from postlens.render.papers.exhibits import ACROSS_SETS, GALLERIES, PER_SET, SECTIONS, exhibit

STUDIES = {study.data: study for study in studies(shipped_results(), read_results()) if study.recipe == "laptop"}
WEIBO, TWITTER = STUDIES["Weibo (MFAN)"], STUDIES["MediaEval 2016"]
GALLERY = "mfffnd-figure-6"


def records(name, study=WEIBO):
    header, *rows = exhibit(name, study, []).rows
    return [dict(zip(header, row, strict=True)) for row in rows]


def stored(row, figure):
    return pd.Series([run[figure] for run in WEIBO.results["runs"] if run["row"] == row]).mean()


def test_the_page_shows_every_table_and_figure_once():
    assert sorted(name for names in SECTIONS.values() for name in names) == sorted([*ACROSS_SETS, *PER_SET, *GALLERIES])


def test_table_1_has_each_classes_figures_and_the_reported_ones_beneath():
    ours, theirs = (row for row in records("bsean-table-1") if row["Method"] == "BSEAN")
    assert (ours["Source"], theirs["Source"], theirs["True news: Recall"]) == (
        "Ours, 3 seeds",
        "Paper, on its Weibo",
        ".935",
    )
    for heading, label in ("Fake news", "fake"), ("True news", "real"):
        for name, score in ("Precision", precision_score), ("Recall", recall_score), ("F1", f1_score):
            seeds = [score(run.label == label, (run.logit >= 0) == (label == "fake")) for run in WEIBO.runs["bsean"]]
            assert float(ours[f"{heading}: {name}"]) == pytest.approx(sum(seeds) / 3, abs=6e-4)


def test_the_reported_text_only_figure_stands_by_the_text_cnn_and_not_by_the_probe():
    assert [reported.reported("MediaEval 2016", row) for row in ("bsean-text-only", "text-only")] == [
        "accuracy .592",
        "",
    ]
    assert all(row["Source"].startswith("Ours") for row in records("bsean-table-1", STUDIES["Fakeddit"]))


def test_a_run_that_gives_every_post_one_answer_is_marked():
    study = replace(TWITTER)
    study.runs["bsean"] = study.runs["larger-class"]
    table = exhibit("bsean-table-1", study, [])
    assert ["MediaEval 2016", "BSEAN", "Ours, 1 seed †"] in [row[:3] for row in table.rows]
    assert "same answer" in table.note


def test_what_stands_beside_a_reported_figure_is_uncalibrated():
    [probe] = (row for row in records("every-row", TWITTER) if row["Row"] == "image-only")
    assert (probe["Test: Accuracy"], probe["Test, calibrated: Accuracy"]) == (".794", ".424")
    [same] = (row for row in records("mfffnd-table-3", TWITTER) if row["Method"].startswith("Image backbone"))
    assert same["Accuracy"] == ".794"


def test_the_ladder_gives_each_steps_change_from_the_one_that_it_builds_on_and_says_what_was_not_tested():
    def accuracy(row):
        return np.mean([((run.logit >= 0) == (run.label == "fake")).mean() for run in TWITTER.runs[row]])

    *steps, paper = records("bsean-ladder", TWITTER)
    assert [step["Seeds"] for step in steps] == ["5", "5", "5", "5", "0", "5", "5"]
    assert (steps[4]["Test: Accuracy"], paper["Test: Accuracy"]) == ("not run", ".883")
    change = list(steps[5].values())[-1]
    expected = 100 * (accuracy("ladder-leaky-test-epoch") - accuracy("ladder-validation"))
    assert float(change.split()[0]) == pytest.approx(expected, abs=0.051)
    assert list(steps[6].values())[-1].endswith("(on other test posts, so no interval)")
    chart = exhibit("bsean-ladder-figure", TWITTER, [])
    assert (chart.series[0].x[1], chart.mark) == (pytest.approx(accuracy("bsean-with-swin")), 0.883)
    tested, seeds, validated = ({*series.y} for series in chart.placed())
    assert not tested & (seeds | validated)  # their heights, so no marker hides a test marker
    assert chart.rows[4].endswith("not run")
    assert "the same answer in 3 of 5 runs of step 1." in chart.about
    assert exhibit("bsean-ladder", WEIBO, []) is None


def test_figure_8_has_the_mean_counts_over_the_seeds():
    cells = [text.get_text().split()[0] for text in exhibit("bsean-figure-8", WEIBO, []).axes[0].texts]
    misses = np.mean([((run.logit < 0) & (run.label == "fake")).sum() for run in WEIBO.runs["bsean"]])
    assert int(cells[2]) == round(misses)


def test_figure_9_sets_every_seeds_output_beside_the_papers_and_draws_heatmaps(real_set):
    cedar, *others = records("bsean-figure-9-posts", TWITTER)
    assert [case["Its photo was"] for case in (cedar, *others)] == ["unseen", "in training", "in validation"]
    assert cedar["The paper's BSEAN"] == "fake, with 94.7% confidence"
    for seed, run in enumerate(TWITTER.runs["bsean"]):
        assert cedar[f"Ours: Seed {seed}"] == output_words(run.set_index("id").logit["552000556756385793"])
    [cards] = exhibit("bsean-figure-9", TWITTER, [real_set("mediaeval2016")]).shelves.values()
    assert [card.heatmap.shape for card in cards] == [(7, 7)] * 3


def test_table_4_gives_each_ablations_change_against_the_whole_model():
    [row] = (row for row in records("mfffnd-table-4") if row["Method"] == "w/o Text")
    change = 100 * (stored("mfffnd-without-text", "raw_accuracy") - stored("mfffnd", "raw_accuracy"))
    low, ours, high = (float(row[f"Change (points): {each}"]) for each in ("From", "Ours", "To"))
    assert low < ours == pytest.approx(change, abs=0.051)
    assert (ours < high, row["Change (points): Paper's"]) == (True, "-4.6")


@pytest.mark.parametrize(
    ("name", "figure", "points", "last_row"),
    [
        ("bsean-figure-5", "raw_accuracy", 8, "bsean-sie-self-cross"),
        ("bsean-figure-6", "raw_accuracy", 9, "bsean-gate-0.9"),
        ("bsean-figure-7", "raw_ece", 5, "bsean-without-dal"),
        ("mfffnd-figure-4", "raw_accuracy", 4, "mfffnd-without-ca"),
        ("mfffnd-figure-5", "raw_accuracy", 4, "mfffnd-without-frequency"),
    ],
)
@pytest.mark.slow
def test_a_figure_draws_the_stored_figures_within_intervals_and_names_its_posts(name, figure, points, last_row):
    chart = exhibit(name, WEIBO, [])
    series = chart.series[0]
    values = series.x if chart.rows else series.y
    assert (len(values), values[-1]) == (points, pytest.approx(stored(last_row, figure), abs=1e-5))
    assert all(low < value < high for low, value, high in zip(series.low, values, series.high, strict=True))
    assert chart.about.startswith("Weibo (MFAN), laptop recipe: test split, 295 posts")


def test_the_rescued_posts_are_right_only_with_the_whole_model_and_the_reverse_is_counted():
    def right(row):
        runs = pd.concat(WEIBO.runs[row]).groupby("id").agg({"p_fake": "mean", "label": "first"})
        return set(runs.index[(runs.p_fake >= 0.5) == (runs.label == "fake")])

    whole, ablated = right("mfffnd"), right("mfffnd-without-frequency")
    listed = {row["Post"] for row in records("mfffnd-figure-6-posts") if row["Variant"] == "w/o Frequency"}
    assert listed == whole - ablated != set()
    counts = f"w/o Frequency, the whole model gains {len(listed)} posts and loses {len(ablated - whole)}."
    assert counts in exhibit("mfffnd-figure-6-posts", WEIBO, []).note


def test_the_posts_are_shown_only_from_the_data_that_was_scored(real_set):
    posts = real_set("weibo_mfan")
    assert exhibit(GALLERY, WEIBO, [Dataset(posts.source, posts.examples[1:])]) is None
    shown = {card.post.id for cards in exhibit(GALLERY, WEIBO, [posts]).shelves.values() for card in cards}
    assert set() < shown <= {row["Post"] for row in records("mfffnd-figure-6-posts")}
