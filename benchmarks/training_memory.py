"""Peak memory of `postlens train` at one and at ten times the posts, with tiny backbones.

From the root of a clone, on Linux: .venv/bin/python -m benchmarks.training_memory [--json]
"""

import tempfile
from pathlib import Path

from tests import made_up

from .reporting import cost_of_command, print_rows

POSTS = (120, 1200)


def cost_of_training(posts: int) -> dict[str, float]:
    """Each post has its own photo, and the caches start empty."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = made_up.write_table(folder / "posts.csv", made_up.labelled_rows(folder, posts))
        text = made_up.save_tiny_bert(folder / "bert")
        image = made_up.save_tiny_image_model(folder / "resnet", "test_resnet")
        settings = [f"backbones.text.id={text}", f"backbones.image.id={image}", "network.width=16", "epochs=1"]
        arguments = ["train", "mfffnd", f"--data={table}", f"--out={folder / 'out'}"]
        arguments += [f"--set={setting}" for setting in settings]
        return {"posts": posts} | cost_of_command(arguments, {"POSTLENS_CACHE": str(folder / "cache")})


if __name__ == "__main__":
    print_rows(map(cost_of_training, POSTS), "{posts} posts: {megabytes:.0f} MB".format)
