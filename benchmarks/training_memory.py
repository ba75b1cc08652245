"""Peak memory of `postlens train` at one and at ten times the posts, with tiny backbones.

From the root of a clone, on Linux: .venv/bin/python -m benchmarks.training_memory
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests import made_up

POSTS = (120, 1200)


def peak_megabytes(folder: Path, posts: int) -> float:
    """Each post has its own photo, and the caches start empty."""
    table = made_up.write_table(folder / "posts.csv", made_up.labelled_rows(folder, posts))
    text = made_up.save_tiny_bert(folder / "bert")
    image = made_up.save_tiny_image_model(folder / "resnet", "test_resnet")
    settings = [f"backbones.text.id={text}", f"backbones.image.id={image}", "network.width=16", "epochs=1"]
    command = [sys.executable, "-m", "postlens", "train", "mfffnd", f"--data={table}", f"--out={folder / 'out'}"]
    environment = os.environ | {"POSTLENS_CACHE": str(folder / "cache")}
    training = subprocess.Popen([*command, *(f"--set={each}" for each in settings)], env=environment)
    _, status, usage = os.wait4(training.pid, 0)
    if status:
        sys.exit("Training failed.")
    return usage.ru_maxrss / 1000


if __name__ == "__main__":
    peaks = []
    for posts in POSTS:
        with tempfile.TemporaryDirectory() as folder:
            peaks.append(peak_megabytes(Path(folder), posts))
    print(f"{POSTS[0]} posts: {peaks[0]:.0f} MB; {POSTS[1]} posts: {peaks[1]:.0f} MB; ratio {peaks[1] / peaks[0]:.2f}")
