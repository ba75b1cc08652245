from PIL import Image

from postlens import Photo
from postlens.photos.metadata import file_details
from tests.made_up import encoded, picture


def test_a_file_tells_its_date_camera_software_and_quality():
    exif = Image.Exif()
    exif.update({0x010F: "Canon", 0x0110: "Canon EOS 5D", 0x0131: "GIMP 2.10\0"})
    exif.get_ifd(0x8769)[0x9003] = "2015:04:25 11:56:00"
    details = file_details(Photo(encoded(picture(0), "JPEG", exif=exif, quality=63)))
    assert list(details.values())[1:] == ["2015-04-25", "", "Canon EOS 5D", "GIMP 2.10", "about 63"]
    for silent in encoded(picture(0)), encoded(picture(0), exif=b"Exif\0\0garbage"):
        assert not any(list(file_details(Photo(silent)).values())[1:])
