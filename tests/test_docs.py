import re

import pytest

from docs.tools.diagrams import diagrams
from docs.tools.tables import BLOCK, DOCS, pages, with_current_tables

each_page = pytest.mark.parametrize("page", pages(), ids=lambda page: page.name)
MEASURED_CELL = re.compile(r"(?m)^\|(?:.*\|)? *(?:\.\d{2,}|[\d.,]+ ?(?:%|[kMG]B|s\b)|\d+ of \d+)[^a-z|]*\|.*")


@each_page
@pytest.mark.slow
def test_each_table_holds_todays_figures(page):
    text = page.read_text(encoding="utf-8")
    assert text == with_current_tables(text), "Run: python -m docs.tools.tables"


@each_page
def test_no_table_of_figures_is_typed_by_hand(page):
    assert MEASURED_CELL.search("| Accuracy | .823 / .893 |")
    assert MEASURED_CELL.findall(BLOCK.sub("", page.read_text(encoding="utf-8"))) == []


@each_page
def test_each_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = (page.parent / file).resolve() if file else page
        assert target.exists()
        assert target.is_relative_to(DOCS.parent.resolve())
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_each_diagram_is_the_one_that_its_model_declares():
    assert {path: path.read_text(encoding="utf-8") for path in diagrams()} == diagrams()


def test_the_readmes_pictures_exist():
    pictures = re.findall(r'<img src="([^"]+)"', (DOCS.parent / "README.md").read_text(encoding="utf-8"))
    assert pictures
    assert all((DOCS.parent / picture).is_file() for picture in pictures)
