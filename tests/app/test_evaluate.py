import shutil
from zipfile import ZipFile

import gradio as gr
import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.special import expit

from postlens.app.evaluate.tab import OWN, Choice, EvaluateState, EvaluateTab
from postlens.app.library import Library
from postlens.evaluation.metrics import confusion, ece, is_fake
from postlens.evaluation.scores import stored_scores
from postlens.evaluation.warnings import shipped_counts
from postlens.evaluation.wording import ranged, short
from postlens.experiments.claims import COMPARISONS, GATE_CLAIM, MISSES_CLAIM
from postlens.experiments.reproduce import Reproduction
from postlens.render.papers.tables import CLAIM_MEANINGS
from tests.made_up import write_table
from tests.pages import all_answers_received, downloaded, open_tab, pick, switch_to, unfold, upload_files


@pytest.fixture
def tab(page, shipped_address):
    page.goto(shipped_address)
    page.get_by_role("tab", name="Evaluate").click()
    expect(page.locator("#matrices button")).to_have_count(4)
    return page


def test_it_opens_on_the_stored_figures_and_the_slider_moves_the_matrix(tab, shipped_library):
    scores = stored_scores(shipped_library.checkpoints[shipped_library.default], "test", "MediaEval 2016")
    tab.set_viewport_size({"width": 1280, "height": 800})
    for title in "Reliability diagram", "Confusion matrix", "The papers' claims, retested":
        expect(tab.get_by_text(title, exact=True)).to_be_in_viewport()
    for figure in "#reliability .js-plotly-plot", "#matrices":
        expect(tab.locator(figure)).to_be_in_viewport(ratio=0.99)
    expect(tab.locator("#headline")).to_contain_text(f"all-round, calibrated{ranged(scores.summary, 'accuracy')}")
    expect(tab.locator("#headline")).to_contain_text("Our BSEAN, mean of 5 runs, uncalibrated")
    expect(tab.locator("#headline tr").last).to_contain_text("Reported in the BSEAN paperaccuracy .883")
    unfold(tab, "How often does each check warn?")
    expect(tab.locator("#warnings tr")).to_have_count(1 + len(shipped_counts()))
    expect(tab.locator("#warnings")).to_contain_text("Fit: Does the photo show what the text describes?")
    expect(tab.locator(".js-plotly-plot .point").first).to_be_visible()
    switch_to(tab, "ROC curve")
    expect(tab.locator("#chart")).to_contain_text(ranged(scores.summary, "auc")[:4])
    (box := tab.get_by_role("spinbutton", name="Threshold")).fill("")
    expect(tab.locator("#matrices")).to_contain_text("a number from 0 to 1")
    box.fill("0.42")
    moved = confusion(scores.table, 0.42)
    assert moved.tolist() != scores.summary["confusion"]
    expect(tab.locator("[data-accuracy]")).to_have_text(short(moved.trace() / moved.sum()))
    cell = tab.get_by_role("button", name=f": {moved[0, 1]} real posts predicted fake")
    expect(cell).to_contain_text("False alarms")
    cell.click()
    unsure = scores.table.query("label == 'real' and p_fake >= 0.42 and verdict == 'unsure'")
    expect(tab.locator("#posts")).to_contain_text(f"{len(unsure)} of them would get “Can't tell”")


def test_the_temperature_moves_one_curve_on_the_page_and_in_its_file_until_it_is_reset(tab, shipped_library):
    def saved():
        return downloaded(tab, "Save the figure").path().read_text(encoding="utf-8")

    checkpoint, box = (
        shipped_library.checkpoints[shipped_library.default],
        tab.get_by_role("spinbutton", name="Temperature"),
    )
    table, calibration = stored_scores(checkpoint, "test", "MediaEval 2016").table, checkpoint.config.calibration
    legend = tab.locator("#reliability .legend")
    pick(tab, "Compare with", "MFFFND-Co for Twitter")
    expect(legend).to_contain_text("MFFFND-Co for Twitter, calibrated")
    expect(tab.locator("#temperature")).to_contain_text(f"bias {calibration.bias:+.2g}")
    box.fill("")
    box.fill("0.25")
    sharper = ece(is_fake(table), expit(4 * table.logit.to_numpy() + calibration.bias), np.ones(len(table)))
    for text in "temperature 0.25, bias", f"{short(sharper)})", "MFFFND-Co for Twitter, calibrated":
        expect(legend).to_contain_text(text)
    unfold(tab, "Save a figure for")
    assert f"temperature 0.25, bias {calibration.bias:+.2g} (ECE {short(sharper)})" in saved()
    box.fill("8")
    box.blur()
    expect(legend).to_contain_text("temperature 6,")
    expect(tab.locator(".toast-body")).to_have_count(0)
    tab.get_by_role("button", name="Reset").click()
    expect(box).to_have_value(f"{round(calibration.temperature, 2):g}")
    expect(legend).to_contain_text("BSEAN+ all-round, calibrated")

    pick(tab, "Compare with", "Nothing")
    pick(tab, "Model to evaluate", "BSEAN for Twitter")
    expect(tab.locator("#temperature")).to_contain_text("off the slider's scale")
    expect(box).to_be_hidden()
    assert "BSEAN for Twitter, calibrated" in saved()
    raw = stored_scores(shipped_library.checkpoints["bsean-twitter"], "test").summary["uncalibrated"]
    expect(tab.locator("#headline tr").nth(1)).to_contain_text(f"Twitter, uncalibrated{ranged(raw, 'accuracy')}")
    expect(tab.locator("[data-accuracy]")).to_have_text(short(raw["accuracy"]))


def test_two_checkpoints_are_paired_only_on_the_same_posts(tab):
    pick(tab, "Compare with", "MFFFND-Co for Twitter")
    expect(tab.locator("#headline")).to_contain_text("paired on the same photos")
    expect(tab.locator("#matrices button")).to_have_count(8)
    pick(tab, "Compare with", "tiny-bsean")
    expect(tab.locator("#headline")).to_contain_text("scored on different posts")


def test_a_checkpoint_that_is_added_while_the_app_runs_is_offered_with_its_posts_and_signals(
    page, serve, library, shipped_library
):
    growing = Library([library.checkpoints["tiny-bsean"]])
    page.goto(f"{serve(growing)}?tab=evaluate")
    expect(page.locator("#matrices button")).to_have_count(4)
    open_tab(page, "Analyse")
    growing.checkpoints["mfffnd-weibo"] = shipped_library.checkpoints["mfffnd-weibo"]
    with all_answers_received(page):
        open_tab(page, "Evaluate")
    pick(page, "Model to evaluate", "MFFFND-Co for Weibo")
    expect(page.get_by_label("Posts", exact=True)).to_have_value("Weibo (MFAN)")
    switch_to(page, "Consistency by class")
    expect(page.locator("#chart")).to_contain_text("MFFFND-Co for Weibo, fake posts")
    pick(page, "Compare with", "MFFFND-Co for Weibo")
    expect(page.locator(".toast-body")).to_have_count(0)


def test_a_figure_downloads_in_each_format_also_after_an_error_and_only_those_that_exist_are_offered(tab):
    unfold(tab, "Save a figure for")
    tab.get_by_label("Figure", exact=True).click()
    expect(tab.get_by_role("option", name="Deviation by class")).to_be_visible()
    expect(tab.get_by_role("option", name="Consistency by class")).to_have_count(0)
    tab.get_by_role("option", name="Confusion matrix").click()
    tab.get_by_role("spinbutton", name="Threshold").fill("7")
    tab.get_by_role("spinbutton", name="Threshold").fill("")
    tab.get_by_role("button", name="Save the figure").dispatch_event("click")
    expect(tab.locator(".toast-body")).to_contain_text("a number from 0 to 1")
    pick(tab, "Figure", "Reliability")
    for format, start in ("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG"):
        tab.get_by_role("radio", name=format).check()
        file = downloaded(tab, "Save the figure")
        assert (file.suggested_filename, file.path().read_bytes()[: len(start)]) == (
            f"bsean-plus-mediaeval-2016-test-reliability.{format}",
            start,
        )


def test_an_uploaded_table_stays_chosen_accounts_for_every_row_and_its_posts_open_in_analyse(tab, table, tmp_path):
    rows = [
        {"text": f"<b>hoax</b> hoax {n}", "image": f"{n}.JPG", "label": ["no", "yes"][n % 2], "event": "$x^{$ <i>"}
        | {"split": "test" if n < 4 else "validation"}
        for n in [*range(7), 999]
    ]
    pick(tab, "Model to evaluate", "tiny-bsean")
    unfold(tab, "Your own data")
    images = shutil.make_archive(tmp_path / "images", "zip", table.parent)
    upload_files(tab, "own", table=write_table(tmp_path / "mine.csv", rows), images=images)
    tab.get_by_role("button", name="Score my table").click()
    expect(tab.locator("#own-status")).to_contain_text("means fake in some data sets and real in others.")
    tab.get_by_label("yes means fake").check()
    expect(tab.locator("#headline")).to_contain_text("4 of mine.csv")
    expect(tab.locator("#headline")).to_contain_text("were in the training data")
    expect(status := tab.locator("#scored")).to_be_in_viewport()
    expect(status).to_contain_text("Scored 4 of the 8 posts in mine.csv. That leaves out 3 usable posts outside")
    expect(status).to_contain_text("No image file: line 9 ('999.JPG').")

    tab.get_by_role("radio", name="validation").check()
    expect(tab.locator("#headline")).to_contain_text("3 of mine.csv")
    pick(tab, "Compare with", "BSEAN+")
    expect(tab.locator("#headline").get_by_text("3 of mine.csv")).to_have_count(4)
    pick(tab, "Posts", "Fakeddit")
    expect(status).not_to_contain_text("mine.csv")
    pick(tab, "Posts", "Yours: mine.csv")
    tab.get_by_role("button", name="tiny-bsean, uncalibrated: 1 fake post predicted fake").click()
    tab.get_by_role("button", name="Open in Analyse").first.click()
    expect(tab.locator("#answer")).to_contain_text("tiny-bsean")
    expect(tab.locator("#evidence .pl-text")).to_be_visible()
    expect(tab.locator("#evidence .pl-text")).to_contain_text("<b>hoax</b>")


def test_the_papers_tables_and_figures_show_by_section_and_download_together(tab):
    papers = tab.locator("#papers")
    switch_to(tab, "The papers' claims")
    expect(papers.get_by_role("article").filter(has_text="The text helps")).to_be_in_viewport()
    expect(papers).to_contain_text("The claims on Weibo (MFAN)")
    expect(papers).to_contain_text("5 folds and 3 seeds, 1,467 posts")
    tab.get_by_role("radio", name="BSEAN", exact=True).check()
    expect(papers.get_by_role("row", name="Paper, on its Weibo .901 .905 .925")).to_be_visible()
    expect(papers.locator(".js-plotly-plot:visible")).to_have_count(3)
    pick(tab, "Results", "MediaEval 2016, laptop")
    expect(papers).to_contain_text("Paper, on its Twitter")
    expect(papers.locator(".js-plotly-plot:visible")).to_have_count(2)
    expect(papers).to_contain_text("cedar-cloud")
    tab.get_by_role("radio", name="The gap to the paper").check()
    expect(papers.get_by_role("row", name="fine-tuning")).to_contain_text("not run")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Save all of these").click()
    assert "Paper, on its Twitter" in ZipFile(download.value.path()).read("bsean-table-1.tex").decode()
    pick(tab, "Results", "Trained together")
    expect(papers).to_contain_text("bsean-plus-without-sdc")
    expect(tab.get_by_role("button", name="Save all of these")).to_be_hidden()


def test_a_users_results_open_first_with_their_own_row(page, serve, library, recipes, dataset, disk_cache, tmp_path):
    mine = shutil.copy(recipes["mfffnd"], tmp_path / "<i>mine.yaml")
    Reproduction(tmp_path / "results", disk_cache).run([dataset], [str(mine)], seeds=1)
    page.goto(serve(library, results=tmp_path / "results"))
    page.get_by_role("tab", name="Evaluate").click()
    expect(page.get_by_label("Results", exact=True)).to_have_value("Yours: posts.csv, laptop recipe")
    expect(page.locator("#papers").get_by_role("rowheader", name="<i>mine")).to_be_in_viewport()
    switch_to(page, "The claims")
    expect(page.locator("#papers")).to_contain_text("no runs for this part")


def test_every_claim_is_explained_in_plain_words():
    assert CLAIM_MEANINGS.keys() == {*COMPARISONS, GATE_CLAIM, MISSES_CLAIM}


def test_scoring_stops_once_its_figures_are_no_longer_wanted(library, dataset):
    choice, reports = Choice(library.default, "", f"{OWN}posts.csv", "train"), []
    desk, tab = EvaluateState(dataset, choice), EvaluateTab.__new__(EvaluateTab)
    tab.library, tab.status, tab.shown = library, "status", "shown"

    def change_the_choice(done):
        reports.append(done)
        desk.wanted = None

    assert tab.score(desk, 0.5, None, *choice, change_the_choice) == gr.skip()
    assert len(reports) == 1
