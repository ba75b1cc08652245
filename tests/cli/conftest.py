import pytest

from tests.made_up import picture, write_table


@pytest.fixture
def tiny(tiny_checkpoints):
    return ["--checkpoint", tiny_checkpoints["bsean"]]


@pytest.fixture
def photo(tmp_path):
    picture(7).save(tmp_path / "photo.jpg")
    return tmp_path / "photo.jpg"


@pytest.fixture
def mixed_table(photo):
    rows = [("=1+1", "hoax city", "photo.jpg"), ("地震", "report", "gone.jpg"), ("3", "no image", "")]
    return write_table(
        photo.parent / "mixed.csv", [dict(zip(("id", "text", "image"), row, strict=True)) for row in rows]
    )
