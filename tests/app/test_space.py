"""The files of a Space, by themselves, with the real default detector."""

import os
import subprocess
import sys

from huggingface_hub.utils import httpx

from postlens.app import space
from postlens.app.space import Plan


def test_the_files_of_a_space_start_and_give_the_verdict_that_deploy_asks_for(tmp_path):
    Plan.of("me/lens", False, [], None).write(tmp_path / "space")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [sys.executable, "app.py", "--host=127.0.0.1"]
    with subprocess.Popen(command, cwd=tmp_path / "space", env=environment, stderr=subprocess.PIPE, text=True) as app:
        try:
            said = next(line for line in app.stderr if "running on" in line)
            with httpx.Client(base_url=f"{said.split()[4]}gradio_api", timeout=120) as client:
                [answer] = space._patiently_ask(client)
        finally:
            app.terminate()
    assert 0 < answer["p_fake"] < 1
    assert {finding["check"]: finding["status"] for finding in answer["findings"]}["fit"] == "clear"
