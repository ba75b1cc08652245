import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PIL.JpegImagePlugin import JpegImageFile

from postlens import Photo, Post, PostlensError
from postlens.post import MAX_IMAGE_BYTES
from tests.made_up import dated, encoded, picture, rotated_by_exif, with_texts


def halves():
    """Wide, red on the left and blue on the right."""
    image = Image.new("RGB", (96, 48), (200, 30, 30))
    image.paste((30, 30, 200), (48, 0, 96, 48))
    return image


def assert_looks_like(data, expected):
    seen = Photo(data).upright()
    assert (seen.mode, seen.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(seen, float) - np.asarray(expected.convert("RGB"))).mean() < 4


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "AVIF", "TIFF", "BMP"])
def test_every_format_shows_the_same_picture(format):
    assert_looks_like(encoded(halves(), format), halves())


def test_a_heic_from_a_phone_is_upright():
    assert_looks_like((Path(__file__).parent / "halves_rotated.heic").read_bytes(), halves())


def test_heic_goes_through_a_libheif_without_the_known_exploit():
    assert Image.OPEN["HEIF"][0] is pillow_heif.HeifImageFile
    assert tuple(map(int, pillow_heif.libheif_version().split("."))) >= (1, 23, 7)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_exif_rotation_is_applied_once(format):
    assert_looks_like(rotated_by_exif(halves(), format), halves())


@pytest.mark.filterwarnings("ignore:.*EXIF")
def test_malformed_exif_costs_no_photo():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "a maker"})
    text_as_resolution = exif.tobytes().replace(b"\x01\x0f", b"\x01\x1a")
    stored = encoded(halves().transpose(Image.Transpose.ROTATE_90), "JPEG", exif=text_as_resolution)
    assert_looks_like(stored, halves())
    assert_looks_like(Photo(stored).recompressed(90).read_bytes(), halves())
    assert_looks_like(encoded(halves(), exif=b"Exif\0\0garbage!"), halves())


def test_the_luminance_stays_on_the_files_own_grid():
    assert Photo(rotated_by_exif(picture(0, (1500, 300)))).luminance().size == (300, 1500)


def test_a_recompressed_photo_keeps_its_grid_and_its_rotation():
    again = Photo(rotated_by_exif(halves())).recompressed(80)
    assert again.luminance().size == (48, 96)
    assert_looks_like(again.read_bytes(), halves())


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_what_is_transparent_is_white(mode):
    options = {"transparency": 0} if mode == "P" else {}
    assert_looks_like(encoded(Image.new(mode, (8, 8)), **options), Image.new("RGB", (8, 8), "white"))


def test_cmyk_keeps_its_colours():
    assert_looks_like(encoded(halves().convert("CMYK"), "JPEG"), halves())


def test_16_bit_grey_is_grey_and_not_white():
    grey = Image.fromarray(np.full((8, 8), 100 * 257, np.uint16))
    assert_looks_like(encoded(grey), Image.new("L", (8, 8), 100))
    assert Photo(encoded(grey)).luminance().getpixel((0, 0)) == 100


def test_a_colour_profile_is_applied_and_a_broken_one_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_is_blue = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    assert_looks_like(encoded(halves(), icc_profile=red_is_blue), halves().transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    assert_looks_like(encoded(halves(), icc_profile=b"nonsense"), halves())


def test_an_animation_is_its_first_frame():
    assert_looks_like(encoded(halves(), "GIF", save_all=True, append_images=[Image.new("RGB", (96, 48))]), halves())


def test_a_large_jpeg_is_decoded_once_at_a_quarter_of_its_size_and_looks_the_same(monkeypatch):
    large, decoded = picture(0).resize((4032, 3024)), []
    data = dated(large, "2017:08:31 11:20:45")
    monkeypatch.setattr(JpegImageFile, "load_end", lambda image: decoded.append(image.size))
    photo = Photo(data)
    assert (photo.header.size, photo.header.exif[0x9003][:4]) == ((4032, 3024), "2017")
    assert_looks_like(data, large.resize((1008, 756)))
    assert decoded == [(1008, 756)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda image: with_texts(image, {"workflow": "a" * 50_000_000}, zip=True),
        lambda image: with_texts(image, {"Title": "intact"}).replace(b"intact", b"broken"),
        lambda image: with_texts(image, dict.fromkeys(map(str, range(100)), "a" * 900_000), zip=True),
        lambda image: with_texts(image, {"transparency": "hello", "interlace": "yes"}),
        lambda image: with_texts(image, {"Title": "intact"}).replace(b"tEXt", b"caBX"),
        lambda image: b"\xff\xd8\xff\xed\0\x16Photoshop 3.0\x008BIM\x04\x04" + encoded(image, "JPEG")[2:],
    ],
    ids=["huge", "wrong checksum", "many", "reserved name", "damaged manifest", "cut IPTC"],
)
def test_absurd_metadata_costs_no_photo(damage):
    assert_looks_like(damage(halves()), halves())


def pixel_bomb(side):
    png = encoded(Image.new("1", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is not a JPEG"),
        (b"%PDF-1.7", "is not a JPEG"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "is not a JPEG"),
        (encoded(picture(0), "JPEG")[:2000], "damaged or incomplete"),
        (pixel_bomb(11_000), "120 megapixels"),
        (pixel_bomb(60_000), "120 megapixels"),
        (bytes(MAX_IMAGE_BYTES + 1), "30 MB"),
    ],
    ids=["empty", "pdf", "svg", "truncated", "large", "bomb", "heavy"],
)
def test_a_bad_file_gets_a_sentence_that_names_it(tmp_path, data, cause):
    (tmp_path / "photo.jpg").write_bytes(data)
    with pytest.raises(PostlensError, match=f"'photo.jpg' .*{cause}"):
        Photo(tmp_path / "photo.jpg")


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP"]), st.integers(0, 300), st.binary(max_size=8))
def test_a_corrupted_file_is_read_or_refused_and_never_crashes(format, place, junk):
    file = io.BytesIO(encoded(halves(), format))
    file.seek(place)
    file.write(junk)
    try:
        assert Photo(file.getvalue()).upright().mode == "RGB"
    except PostlensError as error:
        assert str(error).startswith("The image ")


def test_the_limit_on_text_is_20000_characters():
    assert len(Post("a" * 20_000).text) == 20_000
    with pytest.raises(PostlensError, match="20,001 characters"):
        Post("a" * 20_001)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
@pytest.mark.slow
def test_a_jpeg_that_lacks_only_its_end_marker_is_read_and_one_that_lacks_more_is_not(options):
    whole = encoded(picture(0, (48, 48)), "JPEG", **options)
    for length in range(len(whole) - 2, len(whole)):
        assert Photo(whole[:length]).upright() == Photo(whole).upright()
    for length in range(3, len(whole) - 2):
        with suppress(PostlensError):  # The last bytes may hold nothing that shows.
            assert (Photo(whole[:length]).upright(), length > len(whole) - 20) == (Photo(whole).upright(), True)


@pytest.mark.parametrize("start", [b"\0\0\0\x14ftypqt  ", b"\0\0\0\x18ftypmp42", b"\x1aE\xdf\xa3"])
def test_a_video_of_any_size_is_told_to_become_a_screenshot(start):
    with pytest.raises(PostlensError, match="is a video; take a screenshot"):
        Photo(start + bytes(31 * 2**20))


def test_an_address_in_the_place_of_an_image_is_not_opened():
    with pytest.raises(PostlensError, match="we open no links"):
        Photo("https://photos.example/a.jpg")


def test_half_an_emoji_becomes_a_character_that_can_be_encoded():
    assert Post("cut \ud83d here").text == "cut \ufffd here"
