import csv
import io

import pytest
from markdown_it import MarkdownIt
from markupsafe import escape

from postlens.render.exports import file_name, unique_labels
from postlens.render.table import Table, as_csv, as_latex, as_markdown

HOSTILE = r"=1+1 | <b>[a](b) *c* _d_ 50% $x^{ & #2 ~\input{secret}"
HEADER = ["Dataset", "Method", "Fake news: Recall", "Fake news: F1"]
TABLE = Table(HOSTILE, [HEADER, ["set", HOSTILE, "-1.5", ".900"], ["set", "[other]", "+0.2", ".800"]], HOSTILE, keys=1)


def test_in_markdown_a_users_text_stays_text():
    html = MarkdownIt().enable("table").render(as_markdown(TABLE))
    assert html.count(escape(HOSTILE)) == 3
    assert html.count("<td>") == 8


def test_in_a_csv_every_row_is_whole_numbers_are_numbers_and_a_formula_is_text():
    assert list(csv.reader(io.StringIO(as_csv(TABLE).removeprefix("\ufeff")))) == [
        HEADER,
        ["set", f"'{HOSTILE}", "-1.5", ".900"],
        ["set", "[other]", "+0.2", ".800"],
    ]


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("-.013 ± .008", "\N{MINUS SIGN}.013 ± .008"),
        ("+1.2 (-0.4 to +2.8)", "1.2 (\N{MINUS SIGN}0.4 to +2.8)"),
        ("-2.8 or worse", "\N{MINUS SIGN}2.8 or worse"),
        ("-1.5 +SUM(A1)", "\N{MINUS SIGN}1.5 +SUM(A1)"),
        ("-1.5+SUM(A1)", "'-1.5+SUM(A1)"),
        ("+44 20 7946", "'+44 20 7946"),
    ],
)
def test_in_a_csv_a_signed_figure_has_no_apostrophe_and_nothing_starts_like_a_formula(cell, written):
    assert as_csv(Table("", [["Change"], [cell]])).splitlines()[1] == written


def test_in_latex_columns_share_their_heading_and_a_users_text_is_no_command():
    latex = as_latex(TABLE)
    assert r"\multicolumn{2}{c}{} & \multicolumn{2}{c}{Fake news} \\" in latex
    assert r"50\% \$x\textasciicircum{}\{ \& \#2 \textasciitilde{}\textbackslash{}input\{secret\}" in latex
    assert "\n & {[}other{]} & +0.2 & .800 \\\\\n" in latex


@pytest.mark.parametrize(
    ("parts", "name"),
    [(["claims", "Weibo (MFAN)", ""], "claims-weibo-mfan"), (["a", "../微博_1.csv", " lr=0.1"], "a-微博-1-csv-lr-0-1")],
)
def test_a_file_name_has_only_words_and_hyphens(parts, name):
    assert file_name(*parts) == name


def test_long_names_are_cut_and_stay_apart():
    first, second = (file_name("微" * 200, end) for end in "ab")
    assert first != second
    assert len(first.encode()) < 140


def test_two_sets_whose_names_differ_only_in_punctuation_get_different_files():
    labels = unique_labels(["posts_1.csv", "Posts-1.csv", "posts_1.csv"])
    assert [file_name(each) for each in labels.values()] == ["posts-1-csv", "posts-1-csv-2"]
