import os
import time

from postlens.ui.server import uploads


def test_uploads_go_when_they_are_old_or_too_many(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_BYTES", 25)
    for minutes in 55, 30, 20, 10:
        (tmp_path / str(minutes)).write_bytes(bytes(0 if minutes == 55 else 10))
        os.utime(tmp_path / str(minutes), (0, time.time() - 60 * minutes))
    (tmp_path / "empty").mkdir()
    os.utime(tmp_path / "empty", (0, 0))
    uploads.sweep(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["10", "20"]
