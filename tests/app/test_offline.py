import shutil
import socket

import pytest

from postlens import PostlensError
from postlens.app.cases.casebook import Casebook, fetched_folder
from postlens.app.offline import download_all
from postlens.checks.fact_checks.archive import fetched_archive
from postlens.detectors.checkpoint import Checkpoint


def test_a_fetch_that_breaks_off_keeps_the_made_up_quiz_and_a_whole_one_needs_no_network(
    real_data, tiny_checkpoints, tmp_path, monkeypatch, feed
):
    monkeypatch.setenv("POSTLENS_CACHE", str(tmp_path))
    checkpoints = [Checkpoint.open(tiny_checkpoints["bsean"])]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{closed.getsockname()[1]}"
        shutil.copytree(real_data / "mediaeval2016", fetched_folder(), ignore=shutil.ignore_patterns("black_lion*.jpg"))
        with pytest.raises(PostlensError, match="try again to resume"):
            download_all(checkpoints, mirror)
        assert all(card.made_up for card in Casebook().quiz)
        assert len(fetched_archive()) == 4

        shutil.copytree(real_data / "mediaeval2016", fetched_folder(), dirs_exist_ok=True)
        download_all(checkpoints, mirror)
    assert len(Casebook().quiz) == 20
