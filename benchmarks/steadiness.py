"""The app's memory and upload folder over 700 posts with new photos, sent through the API.

From the root of a clone: .venv/bin/python -m benchmarks.steadiness [--json]
Each session sends ten posts, and asks for an explanation of its last.
"""

import os
import tempfile
from collections.abc import Iterator

import psutil

from .measuring import new_uploads
from .reporting import print_rows
from .serving import running_app
from .visitor import Visitor


def readings() -> Iterator[dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GRADIO_TEMP_DIR"] = uploads = f"{folder}/uploads"
        with running_app() as address:
            [app] = psutil.Process().children()
            for done in range(10, 701, 10):
                visitor = Visitor(address)
                for upload in new_uploads(10):
                    visitor.ask(upload)
                visitor.ask(upload, "explain")
                visitor.http.close()
                if done % 100 == 0:
                    files = sum(len(names) for _, _, names in os.walk(uploads))
                    yield {"requests": done, "megabytes": app.memory_info().rss / 1e6, "uploads": files}


if __name__ == "__main__":
    print_rows(readings(), "{requests} requests: {megabytes:.0f} MB, {uploads} uploads".format)
