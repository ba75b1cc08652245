import csv
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postlens import Label, PostlensError
from postlens.data import read_dataset
from postlens.data.table import BadRow, omissions, stream_posts
from tests.made_up import picture, write_table

EXPECTED = [("007", 'Flood, "they" say'), ("10e123", "NA")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tablé s")
    (folder / "img").mkdir()
    picture(0).save(folder / "img" / "a.jpg")
    return folder


def saved(folder, content, name="posts.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def read(path):
    return [(row.id, row.error if isinstance(row, BadRow) else row.text) for row in stream_posts(path)]


@pytest.mark.parametrize(
    "content",
    [
        'id,text,image\n007,"Flood, ""they"" say",img/a.jpg\n10e123,NA,img/a.jpg',
        '\ufeffID;Text;Image\r\n007;"Flood, ""they"" say";img\\a.jpg\r\n10e123;NA;img\\a.jpg\r\n',
        'My, posts\n\n id , text , image ,,\n\n007, "Flood, ""they"" say", img/a.jpg,,\n,,,,\n10e123,NA,img/a.jpg\n',
        'image\tid\ttext\nimg/a.jpg\t007\tFlood, "they" say\nimg/a.jpg\t10e123\tNA\n',
        'sep=;\r"id";"text";"image"\r007;Flood, "they" say;img/a.jpg\rid;text;image\r10e123;NA;img/a.jpg',
        '```csv\nid,text,image\n007,"Flood, ""they"" say",img/a.jpg\n10e123,NA,img/a.jpg\n```\n',
        'id,text\n007,"Flood, ""they"" say"\n10e123,NA',
    ],
    ids=["clean", "european excel", "title and gaps", "tabs", "two files joined", "fenced", "texts alone"],
)
def test_a_table_reads_the_same_however_it_was_saved(folder, content):
    assert read(saved(folder, content)) == EXPECTED


def test_json_lines_read_the_same(folder):
    lines = [json.dumps({"ID": id, "Text": text, "image": "img/a.jpg"}) for id, text in EXPECTED]
    assert read(saved(folder, "\n\n".join(["```json", *lines, "```"]), "posts.jsonl")) == EXPECTED


def test_a_workbook_reads_the_same_from_its_second_sheet(folder):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet()
    for row in [["My posts"], [], [None, "Id", "Text", "Image"], *([None, *row, "img/a.jpg"] for row in EXPECTED)]:
        sheet.append(row)
    workbook.save(folder / "posts.xlsx")
    assert read(folder / "posts.xlsx") == EXPECTED


@given(
    st.lists(st.text(',;\t"\n\ra震😀 ', max_size=9).map("a{}z".format), min_size=1, max_size=4), st.sampled_from(",;\t")
)
def test_any_text_survives_a_round_trip(folder, texts, separator):
    with (folder / "round.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("text", "image"), *((text, "") for text in texts)])
    assert [text for _, text in read(folder / "round.csv")] == texts


@pytest.mark.parametrize("texts", [['"Unclosed', "b", 'c"'], ['"Quote" of the day', "b"]])
def test_quotation_marks_in_an_unquoted_tsv_lose_no_row(folder, texts):
    content = "text\timage\n" + "".join(f"{text}\timg/a.jpg\n" for text in texts)
    assert [text for _, text in read(saved(folder, content, "posts.tsv"))] == texts


def test_a_bad_row_names_its_cause_and_costs_no_other(folder):
    rows = ["a,gone.jpg", "b, c,img/a.jpg", '"d" e,img/a.jpg', "f" * 200_000 + ",img/a.jpg", "good,img/a.jpg"]
    causes = ["'gone.jpg' cannot be read", "Line 3 of 'posts.csv' has more cells", "stray quotation", "limit", "good"]
    results = read(saved(folder, "\n".join(["text,image", *rows])))
    assert [id for id, _ in results] == ["1", "2", "3", "4", "5"]
    assert all(cause in outcome for cause, (_, outcome) in zip(causes, results, strict=True))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("posts.csv", "tweet,picture\na,b", "no header row with the columns text and image"),
        ("posts.csv", "text,image\n", "has no posts"),
        ("posts.csv", "text,image,Text\na,b,c", "two columns named 'text'"),
        ("posts.csv", ("text,image" + "\na,b" * 9000 + "é").encode("cp1252"), "not UTF-8"),
        ("posts.xlsx", "text,image\na,b", "not an xlsx workbook"),
        ("posts.json", '[{"text": "a"}]', "JSON array"),
    ],
    ids=["no header", "no posts", "twice", "code page", "no workbook", "array"],
)
def test_a_file_that_is_no_table_names_its_cause(folder, name, content, cause):
    with pytest.raises(PostlensError, match=cause):
        stream_posts(saved(folder, content, name))


def test_zero_and_one_need_to_be_told_which_is_fake(folder):
    path = saved(folder, "text,image,label\na,img/a.jpg,0\nb,img/a.jpg,1.0\nc,img/a.jpg, FAKE ")
    with pytest.raises(PostlensError, match=r"Line 2 .* --fake-label 0 or --fake-label 1"):
        read_dataset(path)
    assert [example.label for example in read_dataset(path, "0").examples] == [Label.FAKE, Label.REAL, Label.FAKE]


def test_a_labelled_table_accounts_for_what_it_drops(folder):
    path = saved(folder, "text,image,label\na,img/a.jpg,real\nb,gone.jpg,fake\n,img/a.jpg,fake\nd,img/a.jpg,")
    dataset = read_dataset(path)
    assert (len(dataset.examples), dataset.dropped) == (1, {"no image file": 1, "no text": 1, "no label": 1})


def test_a_cell_too_large_for_the_parser_is_named_as_such_and_costs_no_other_row(folder):
    content = f"text,image\n{'a' * (csv.field_size_limit() + 1)},\nfine,\n"
    [(_, error), (_, text)] = read(saved(folder, content))
    assert (error, text) == ("Line 2 of 'posts.csv' has a cell far past the limit of 20,000 characters.", "fine")


def test_an_image_is_found_in_another_letter_case_unless_two_files_fit(tmp_path):
    (tmp_path / "Img").mkdir()
    for name in "333be2.JPG", "b.png", "B.png":
        picture(0).save(tmp_path / "Img" / name)
    rows = [{"text": "a", "image": image} for image in ("img/333be2.jpg", "img/b.png", "img/b.PNG")]
    found, exact, ambiguous = stream_posts(write_table(tmp_path / "posts.csv", rows))
    assert (found.photo.filename.lower(), exact.photo.filename) == ("333be2.jpg", "b.png")
    assert isinstance(ambiguous, BadRow) == (len(list((tmp_path / "Img").iterdir())) == 3)


def test_every_sheet_with_the_header_is_read_by_its_own_columns_and_any_other_is_named(folder):
    book = openpyxl.Workbook()
    sheets = {
        "Monday": [["text", "image"], ["a", "img/a.jpg"]],
        "Columns": [["text", "what the post says"], ["image", "its file"]],
        "Tuesday": [["Title"], ["Image", "Label", "Text"], ["img/a.jpg", "satire", "b"], ["img/a.jpg", "real", "c"]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book["Monday"]["XFD2"] = "a remark in a column with no name"
    book.save(path := folder / "week.xlsx")
    assert read(path) == [("1", "a"), ("2", "b"), ("3", "c")]
    [left_out] = omissions(path)
    assert left_out.startswith("The sheet 'Columns' of 'week.xlsx' was left out")
    report = read_dataset(path).report()
    assert "The row has the label 'satire', which is neither fake nor real: line 3 of the sheet 'Tuesday'" in report
    assert left_out in report


def test_a_table_with_no_label_column_says_just_that(folder):
    with pytest.raises(PostlensError, match=r"^'posts.csv' has no label column; add one[^.]*\.$"):
        read_dataset(saved(folder, "text,image\na,img/a.jpg"))
