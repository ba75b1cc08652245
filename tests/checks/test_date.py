from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docs.tools.tricky_posts import with_gps_date
from postlens import PostlensError
from postlens.checks.date_words import post_date, time_words, typed_date
from tests.made_up import dated, encoded, picture, with_xmp

OLD = dated(picture(0), "2017:08:31 11:20:45")
POSTED = "2024-06-01"
AGE = "The photo's file says that it was taken on 31 August 2017, about 6 years before this post."


@pytest.mark.parametrize(
    "text",
    [
        *(f"Photo taken on {day}" for day in ("Jan. 2nd, 2024", "the 2nd of January 2024", "2024-01-02", "30 May")),
        *(f"Taken {day}" for day in ("1/2/24", "15.03.24", "Jan 2nd '24", "5-Mar-2024", "March 5,2024", "5. 3. 2024")),
        "Photo taken in Spain in 2024",
        "Photo from 2024 Texas floods",
        "This was photographed today",
        "Crowds photographed on 2 January 2024",
        "Remember to stay safe! This picture was taken in Port Arthur today",
        "The flood, pictured this morning, is worse than last year",
        "I just took this photo 2 hours ago",
        "Foto tomada en Valencia el 29 de mayo de 2024",
        "Foto tirada hoje na enchente",
        "Cette photo a été prise le 1er janvier 2024",
        "Das Foto wurde heute in Passau aufgenommen",
        "Foto scattata il 19 maggio 2024",
        "Фото сделано 5 марта 2024г.",
        "التقطت في ٥ مارس ٢٠٢٤",
        "摄于2024年5月5日",
        "2024년 5월 5일 촬영",
    ],
)
@pytest.mark.slow
def test_a_text_that_dates_the_picture_later_than_its_file_is_a_warning(finding, text):
    result = finding("date", OLD, text, POSTED)
    assert (result.status, result.text.endswith("taken on 31 August 2017.")) == ("warning", True)


@pytest.mark.parametrize(
    "text",
    [
        *("Houston TODAY", "BREAKING flood", "Live from Houston", "Just in: a flood", "The road is closed now"),
        "Flooding today. Remember to stay safe!",
        "File photo: the flood this morning is worse than last year",
        "Today, 1 March 2024, we remember 2017",
        "Photo taken in 2017, and printed today",
        "My photo taken during Harvey won the 2019 Pulitzer",
        "My uncle died on 2 February 2023",
        "The bridge will reopen on 5 March 2099",
        "He was taken to hospital today",
        "My son was photographed today for school, and here is an old one",
        "The decision was taken on 5 March 2024",
        "It feels like this photo was taken yesterday",
        "This photo was not taken today",
        "Photo taken today? I doubt it",
        "Photo taken today seven years ago",
        "Photo taken on 12 March",
        *("Valencia hoy", "Les inondations d’aujourd’hui", "Passau jetzt", "Orsk сегодня", "湖南今天发生洪水"),
        *("今朝の東京の洪水です", "आज मुंबई में बाढ़", "En vivo desde Valencia", "Il a plu hier sur toute la ville"),
    ],
)
def test_any_other_later_time_makes_the_photos_age_lead_as_a_note(finding, text):
    result = finding("date", OLD, text, POSTED)
    assert (result.status, result.leads, result.text) == ("note", True, AGE)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "A rescue in Port Arthur",
        "Photo taken on 2 September 2017",
        "Harvey, August 31",
        "The worst flood since 1998: 2000 people rescued",
        "Hier ist das Hochwasser am schlimmsten gewesen",
        "The march https://a.b/2024/01/02/today",
    ],
)
def test_with_no_later_time_the_age_is_spelled_out_and_does_not_lead(finding, text):
    result = finding("date", OLD, text, POSTED)
    assert (result.status, result.leads, result.stands_out, result.text) == ("note", False, True, AGE)


@pytest.mark.parametrize("typed", [None, "yesterday", "9999-12-31", "45000"])
def test_without_a_readable_date_of_the_post_today_dates_nothing(finding, typed):
    today, explicit = (finding("date", OLD, f"Photo taken {when}", typed) for when in ("today", "on 5 March 2024"))
    assert (today.status, today.leads, "years ago." in today.text, explicit.status) == (
        "note",
        True,
        True,
        "warning",
    )


def test_a_post_of_the_photos_own_time_gets_its_date_and_no_more(finding):
    result = finding("date", OLD, "Photo taken today", "1 Sep 2017")
    assert (result.status, result.stands_out) == ("note", False)


def test_a_date_that_reads_two_ways_warns_only_if_both_are_later(finding):
    february = dated(picture(0), "2024:02:01 10:00:00")
    assert finding("date", february, "Taken on 01/02/2024").status == "note"
    assert finding("date", february, "Taken today", date="02/11/2024").status == "note"
    assert finding("date", february, "Taken today", date="10/11/2024").status == "warning"


@pytest.mark.parametrize(
    "typed", ["2024-03-05", "20240305", "Tue Mar 05 10:00:00 +0000 2024", "5. März 2024", "2024-03-05 10:00:00"]
)
def test_a_posts_date_is_read_as_people_write_it(typed):
    assert post_date(typed) == date(2024, 3, 5)


@pytest.mark.parametrize(
    ("typed", "day"),
    [
        *((typed, "2024-03-05") for typed in ("today", "2h", "just now", "5 March", "Mar 5 at 23:30", "hoy")),
        *((typed, "2024-03-04") for typed in ("Yesterday", "1d", "gestern", "昨天", "3月4日", "3월 4일", "4 марта")),
        ("3 days ago", "2024-03-02"),
        ("4 Jan", "2024-01-04"),
        ("6 March", "2023-03-06"),
    ],
)
def test_a_relative_date_is_read_only_if_the_day_of_typing_is_known(typed, day):
    assert str(post_date(typed, today=date(2024, 3, 5))) == day
    with pytest.raises(PostlensError):
        post_date(typed)


@pytest.mark.parametrize("typed", ["soon", "tomorrow", "in 3 days", "31 Feb", "45000", "March", "10:30", "?", "", None])
def test_nonsense_or_a_day_to_come_is_left_as_it_was_typed(typed):
    assert typed_date(typed) == typed


def test_a_typed_today_dates_the_picture(finding):
    assert finding("date", OLD, "Photo taken today", typed_date("today")).status == "warning"


@pytest.mark.parametrize(
    ("image", "text"),
    [
        (None, "A flood"),
        (encoded(picture(0)), "A flood"),
        (OLD, "A flood"),
        (OLD, "Photo taken on 5 March 2024"),
        (dated(picture(0), f"{date.today():%Y:%m:%d} 00:20:45"), "A flood"),
    ],
    ids=["no image", "no clue", "old", "a warning", "new"],
)
def test_every_kind_of_finding_says_that_the_posts_date_is_unreadable(finding, image, text):
    result = finding("date", image, text, "soon")
    assert result.text.count("'soon' is not a date") == result.brief.count("'soon' is not a date") == 1


@pytest.mark.parametrize(("label", "words"), [("real", "already circulating in 2012"), (None, "an archive dates")])
def test_an_indexs_year_counts_from_its_end_and_only_a_label_shows_that_it_circulated(finding, label, words):
    matches = [{"year": year, "label": label} for year in (2015, None, 2012)]
    results = [
        finding("date", encoded(picture(0)), f"Taken in {month}", matches=matches)
        for month in ("December 2012", "March 2013", "May 2009")
    ]
    assert [each.status for each in results] == ["note", "warning", "note"]
    assert words in results[1].text


@pytest.mark.parametrize(
    ("by_gps", "status"), [("2024:06:01", "note"), ("2017:09:01", "warning"), ("1999:08:22", "warning")]
)
def test_a_later_date_from_gps_overrules_the_cameras_clock(finding, by_gps, status):
    image = with_gps_date(picture(0), "2017:08:31 11:20:45", by_gps)
    assert finding("date", image, "Photo taken today", POSTED).status == status


@pytest.mark.parametrize(
    "taken",
    [
        "0000:00:00 00:00:00",
        "2000:01:01 00:00:12",
        "2014:01:01 17:40:00",
        "1970:01:02 09:00:00",
        "2000:01:03 15:22:10",
        "1899:12:30 00:00:00",
        "9999:12:31",
        "2017:13:45",
        "x" * 999,
    ],
)
def test_a_clock_that_was_never_set_or_an_absurd_date_is_no_date(finding, taken):
    result = finding("date", dated(picture(0), taken), "Flood on 2 January 2024")
    assert (result.status, result.text) == ("unchecked", "Nothing tells us when the photo was taken.")


def test_a_date_in_xmp_counts_and_that_of_an_ingredient_does_not(finding):
    own = "<x:DateCreated>2017-08-31T11:20:45</x:DateCreated>"
    pantry = f"<x:Pantry><rdf:Description>{own}</rdf:Description></x:Pantry>"
    statuses = [finding("date", with_xmp(picture(0), each), "Taken in May 2024").status for each in (own, pantry)]
    assert statuses == ["warning", "unchecked"]


@given(st.lists(st.sampled_from(["31 ", "2024", "May ", "/", "-", ".", "99", "年", "2月", " de ", "0", "today"])))
@pytest.mark.slow
def test_any_jumble_of_dates_is_read_without_a_crash(pieces):
    for mention in time_words("".join(pieces)).dates:
        assert all(reading.first <= reading.last for reading in mention.readings)
