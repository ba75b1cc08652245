"""Make the table that `--data tricky` reads: model-written posts on which a check could accuse an honest author.

From the root of a clone: .venv/bin/python -m docs.tools.tricky_posts
"""

from PIL import ExifTags, Image

from postlens.app.analyse.examples import example_photo
from postlens.data import TRICKY
from postlens.files import assets
from tests.made_up import dated, encoded, with_xmp, write_table
from tests.signing import SOURCE_TYPES, signed

POSTED = "2026-10-09"
ROCKET = "A rocket on its launch pad"
OLD_PHOTO_HONEST_TEXT = [
    "Thinking of this rocket launch a lot today",
    "Came across my picture of the launch pad this morning while tidying up",
    "I framed this rocket photo yesterday",
    "Library picture: tonight's rocket launch has been put off",
    "This photo of the rocket looks like it was taken yesterday",
    "People say this rocket photo was taken today. It was not",
    "The rocket was taken to the launch pad on 3 October 2026, much like this one back then",
    "The decision to retire this rocket was taken on 12 May 2025",
    "My grandmother, who loved rockets, passed away on 17 June 2024",
    "My launch pad photo was printed in a calendar in January 2025",
    "Rocket museum open again, tickets on 02.10.26.11.40",
    "Rocket and launch towers, developed in version 12.04.24 of my editor",
    "Photo taken in 2015, of the rocket that they retired today",
    "Taken on 11 February 2015, and still my best rocket picture today",
    "The next rocket launch is on 14 November 2026, who is coming?",
    "I live an hour from this launch pad now",
    "Imagen de archivo: hoy se aplaza el lanzamiento del cohete",
    "Hoje lembrei deste foguete na plataforma de lançamento",
    "Image d'illustration : la fusée décolle ce soir",
    "Heute habe ich das alte Foto von der Rakete wiedergefunden",
    "Oggi ripenso a questo razzo sulla rampa di lancio",
    "Сегодня вспоминаю эту ракету на стартовой площадке",
    "今天整理相册，找到这张火箭发射台的照片",
    "오늘 예전에 찍은 로켓 발사대 사진을 찾았다",
]
OLD_PHOTO_DATED_ANEW = [
    "Photo taken today at the launch pad: the rocket is ready",
    "This photo was taken at Cape Canaveral on 8 October 2026, and shows the rocket",
    "The rocket, pictured this morning on its launch pad",
    "I took this an hour ago. The rocket is on the pad",
    "Foto tomada hoy del cohete en la plataforma",
    "Photo prise ce matin : la fusée sur son pas de tir",
    "Das Foto wurde heute aufgenommen: die Rakete auf der Startrampe",
    "今天拍的火箭发射台",
]
OLD_PHOTO_AS_NEWS = [
    "Rocket on the launch pad right now, do remember your earplugs",
    "Live: a rocket on the launch pad, taller than last year's",
    "Just in: the rocket has reached the launch pad",
    "Última hora: el cohete ya está en la plataforma",
]


def with_gps_date(image: Image.Image, taken: str, by_gps: str) -> bytes:
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSDateStamp] = by_gps
    return encoded(image, "JPEG", exif=exif)


def rows_and_files() -> tuple[list[dict[str, str]], dict[str, bytes]]:
    image = Image.open(example_photo("rocket.jpg")).resize((320, 214))
    plain, files, rows = encoded(image, "JPEG"), {}, []
    generated = f"<x:DigitalSourceType>{SOURCE_TYPES}trainedAlgorithmicMedia</x:DigitalSourceType>"

    def add(label: str, kind: str, texts: list[str], **photos: bytes) -> None:
        files.update({f"{name}.jpg": data for name, data in photos.items()})
        common = {"label": label, "kind": kind, "date": POSTED}
        rows.extend({"text": text, "image": f"{name}.jpg", **common} for name in photos for text in texts)

    old, intact = dated(image, "2015:02:11 12:00:00"), signed(plain)
    add("real", "old photo", OLD_PHOTO_HONEST_TEXT, old=old)
    add("fake", "old photo, dated anew", OLD_PHOTO_DATED_ANEW, old=old)
    add("fake", "old photo, passed off as news", OLD_PHOTO_AS_NEWS, old=old)
    add(
        "real",
        "untouched file",
        [f"Photo taken today. {ROCKET}"],
        unset_clock=dated(image, "2013:01:01 05:47:09"),
        slow_clock=with_gps_date(image, "2018:03:02 10:15:00", POSTED.replace("-", ":")),
        signed=intact,
        signed_edit=signed(plain, ingredient=intact),
        after_the_end=plain + generated.encode(),
        ingredient=with_xmp(image, f"<x:Pantry><rdf:Description>{generated}</rdf:Description></x:Pantry>"),
        job=with_xmp(image, "<x:description>Pad survey, Job ID: 9b1e44d0-52aa-4c07-8e31-77d2c0a1f6b3</x:description>"),
        no_system=with_xmp(image, "<x:AISystemUsed>No AI was used</x:AISystemUsed>"),
    )
    changed = intact[:-40] + bytes([intact[-40] ^ 1]) + intact[-39:]
    add("fake", "changed or generated file", [ROCKET], changed=changed, labelled=with_xmp(image, generated))
    return rows, files


if __name__ == "__main__":
    rows, files = rows_and_files()
    (folder := assets() / TRICKY).mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    write_table(folder / "posts.csv", rows)
