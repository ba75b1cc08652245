import shutil

import pytest

from postlens import PostlensError
from postlens.app.library import Library, offered_checkpoints


def test_a_visitor_can_load_only_what_is_listed(tiny_checkpoints):
    library = Library(offered_checkpoints([str(tiny_checkpoints["bsean"])]))
    assert library.detector("tiny-bsean").name == "tiny-bsean"
    with pytest.raises(PostlensError, match="does not offer"):
        library.detector(str(tiny_checkpoints["mfffnd"]))


def test_the_environment_adds_checkpoints_and_namesakes_stay_apart(tiny_checkpoints, tmp_path, monkeypatch):
    namesake = shutil.copytree(tiny_checkpoints["bsean"], tmp_path / "tiny-bsean")
    monkeypatch.setenv("POSTLENS_CHECKPOINTS", f"{tiny_checkpoints['bsean']}, {namesake}")
    names = list(Library(offered_checkpoints()).checkpoints)
    assert (names[0], names[-2:]) == ("bsean-plus", ["tiny-bsean", f"tiny-bsean ({len(names)})"])
