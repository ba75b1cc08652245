import logging
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from postlens.app.server import requests
from postlens.files import delete_abandoned


def test_uploads_go_when_they_are_old_or_too_many(tmp_path, monkeypatch):
    monkeypatch.setattr(requests, "MAX_BYTES", 25)
    for minutes in 55, 30, 20, 10:
        (tmp_path / str(minutes)).write_bytes(bytes(0 if minutes == 55 else 10))
        os.utime(tmp_path / str(minutes), (0, time.time() - 60 * minutes))
    (tmp_path / "empty").mkdir()
    os.utime(tmp_path / "empty", (0, 0))
    requests.sweep(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["10", "20"]


APP = """import signal, time
from postlens.cli import end_cleanly_on_signals
from postlens.app.server.requests import upload_folder
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # even under nohup
end_cleanly_on_signals()
(upload_folder() / "photo.jpg").touch()
print(upload_folder(), flush=True)
time.sleep(60)"""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
def test_uploads_go_when_the_terminal_closes_and_after_a_kill_at_the_next_start(tmp_path):
    options = {"env": os.environ | {"GRADIO_TEMP_DIR": str(tmp_path)}, "stdout": subprocess.PIPE, "text": True}
    closed, killed = apps = [subprocess.Popen([sys.executable, "-c", APP], **options) for _ in range(2)]
    folders = [Path(app.stdout.readline().strip()) for app in apps]
    killed.kill()
    killed.communicate()
    (unrelated := tmp_path / "postlens-uploads" / "not-ours").mkdir()
    delete_abandoned(unrelated.parent)
    unrelated.rmdir()  # It must still be there.
    assert [folder.exists() for folder in folders] == [True, False]
    closed.send_signal(signal.SIGHUP)
    closed.communicate(timeout=30)
    assert list(folders[0].parent.iterdir()) == []


def test_a_dropped_upload_logs_no_traceback(address, capfd):
    head = "POST /gradio_api/{} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 9999\r\nContent-Type: {}\r\n\r\n"
    part = '--b\r\nContent-Disposition: form-data; name="files"; filename="a.jpg"\r\n\r\nhalf'
    faults, log = [], logging.getLogger("uvicorn.error")
    log.addFilter(note := lambda record: faults.append(record) if record.exc_info else True)
    for request in head.format("upload", "multipart/form-data; boundary=b") + part, head.format("queue/join", "a/b"):
        with socket.create_connection(("127.0.0.1", urlsplit(address).port)) as connection:
            connection.sendall(request.encode())
            time.sleep(0.2)
    time.sleep(0.3)
    log.removeFilter(note)
    assert (faults, "Traceback" in capfd.readouterr().err) == ([], False)
