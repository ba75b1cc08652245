import pandas as pd
import pytest

from postlens import versions
from postlens.experiments.results import read_results, shipped_results, studies
from postlens.render.exports import reproduction_exhibits, write_files


@pytest.fixture
def reproduce(postlens, tiny_recipes, table, tmp_path):
    def reproduce(*arguments):
        postlens("reproduce", "--data", table, "--seeds", 1, "--out", tmp_path / "out", *arguments)
        return {path.name for path in (tmp_path / "out" / "report").iterdir()}

    return reproduce


def test_reproduce_writes_what_its_rows_allow_in_each_format(reproduce, tmp_path):
    names = reproduce("--only", "mfffnd", "--only", "mfffnd-without-ca")
    tables = "mfffnd-table-3", "mfffnd-table-4", "claims-posts-csv", "every-row-posts-csv"
    assert names == {f"{name}.{suffix}" for name in tables for suffix in ("md", "csv", "tex")} | {
        f"mfffnd-figure-4-posts-csv.{suffix}" for suffix in ("svg", "pdf", "png")
    }
    report = tmp_path / "out" / "report"
    accuracies = [run["raw_accuracy"] for run in read_results(report.parent)["runs"]]
    assert pd.read_csv(report / "mfffnd-table-4.csv").Accuracy.tolist() == pytest.approx(accuracies, abs=6e-4)
    assert "posts.csv, laptop recipe: test split" in (report / "mfffnd-figure-4-posts-csv.svg").read_text("utf-8")


def test_other_settings_get_files_of_their_own_and_stale_ones_go(reproduce, tmp_path, monkeypatch):
    reproduce("--only", "text-only")
    (tmp_path / "out" / "report" / "mfffnd-table-3-edited.tex").touch()
    assert {"mfffnd-table-3.tex", "mfffnd-table-3-epochs-1.tex"} <= reproduce(
        "--only", "text-only", "--set", "epochs=1"
    )
    monkeypatch.setattr(versions, "TRAINING", versions.TRAINING + 1)
    assert {name for name in reproduce("--only", "tf-idf") if ".tex" in name} == {
        "every-row-posts-csv.tex",
        "mfffnd-table-3-edited.tex",
    }


def test_the_figure_of_posts_is_drawn_with_them_and_left_alone_without(real_set, tmp_path):
    weibo = [
        study for study in studies(shipped_results(), read_results()) if study.title == "Weibo (MFAN), laptop recipe"
    ]
    name = "mfffnd-figure-6-weibo-mfan"
    assert name not in dict(reproduction_exhibits(weibo))
    gallery = dict(reproduction_exhibits(weibo, [real_set("weibo_mfan")]))[name]
    write_files([(name, gallery)], tmp_path)
    drawn = (tmp_path / f"{name}.svg").read_text(encoding="utf-8")
    assert drawn.count("<image") == sum(map(len, gallery.shelves.values())) > 0


def test_long_settings_give_short_names_that_stay_apart(reproduce):
    common = "--only", "larger-class", "--set", "network.feed_forward_width=8", "--set", "training.learning_rate=0.001"
    reproduce(*common, "--set", "epochs=1")
    names = {name for name in reproduce(*common, "--set", "epochs=2") if name.endswith(".tex")}
    assert len(names) == 2
    assert max(map(len, names)) < 60


def test_one_command_writes_stored_results_with_no_data_and_leaves_titles_out_if_asked(postlens, reproduce, tmp_path):
    written = reproduce("--only", "bsean")
    postlens("figures", "--results", tmp_path / "out", "--out", tmp_path / "bare", "--no-titles")
    assert {path.name for path in (tmp_path / "bare").iterdir()} == written
    titled, bare = (
        (tmp_path / folder / "bsean-figure-8-posts-csv.svg").read_text("utf-8") for folder in ("out/report", "bare")
    )
    assert [("Fig. 8" in each, "test split" in each, "Predicted" in each) for each in (titled, bare)] == [
        (True, True, True),
        (False, False, True),
    ]
