import pytest
from PIL import Image

from tests.made_up import encoded, picture, with_xmp


def with_description(description):
    exif = Image.Exif()
    exif[0x010E] = description.encode()
    return encoded(picture(0), "JPEG", exif=exif)


def test_the_caption_credit_and_place_are_a_note(finding):
    fields = "<x:description>A flood</x:description><x:Credit>An agency</x:Credit><x:City>Köln</x:City>"
    result = finding("file_caption", with_xmp(picture(0), fields))
    assert (result.status, result.text) == ("note", "The file's own caption reads “A flood”")
    assert result.evidence[:3] == ("Caption: A flood", "Place: Köln", "Credit: An agency")


@pytest.mark.parametrize(
    "filler", ["OLYMPUS DIGITAL CAMERA", "SONY DSC", "     ", "IMG_2041", "oznor", "DCIM\\100GOPRO"]
)
def test_what_a_camera_writes_is_no_caption(finding, filler):
    assert finding("file_caption", with_description(filler)).status == "unchecked"


def test_a_caption_is_one_short_line_that_steers_no_terminal(finding):
    result = finding("file_caption", with_description("Café\x1b[2J\n\u202e洪水 " + "long " * 5000))
    assert result.text.startswith("The file's own caption reads “Café [2J 洪水 long")
    assert max(map(len, [result.text, *result.evidence])) < 420


def test_a_caption_without_spaces_is_a_caption(finding):
    assert "北京7月暴雨" in finding("file_caption", with_description("北京7月暴雨")).text


def test_a_real_press_photo_names_its_place(finding, real_data):
    assert "Port Arthur" in finding("file_caption", real_data / "photos" / "harvey_rescue.jpg").text


@pytest.mark.parametrize(
    ("city", "encoding"), [("Malmö", "utf-8"), ("Malmö", "latin-1"), ("Łódź", "utf-8"), ("東京", "utf-8")]
)
def test_iptc_that_names_no_encoding_is_read_as_it_was_meant(finding, city, encoding):
    field = b"\x1c\x02\x5a" + len(name := city.encode(encoding)).to_bytes(2) + name
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(field).to_bytes(4) + field + bytes(len(field) % 2)
    jpeg = encoded(picture(0), "JPEG")
    image = jpeg[:2] + b"\xff\xed" + (len(block) + 2).to_bytes(2) + block + jpeg[2:]
    assert finding("file_caption", image).evidence[0] == f"Place: {city}"
