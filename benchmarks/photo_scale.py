"""How grouping and an index grow from 1,000 photos to 10,000, on made-up pictures of which every fifth is a copy.

From the root of a clone: .venv/bin/python -m benchmarks.photo_scale grouping|indexing [--json]
Each takes 10 to 35 minutes on two cores.
"""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

from postlens import Photo
from postlens.data.indexing import build_index
from postlens.photos.copies import first_copies

from .edits import crop, meme, shrink
from .measuring import seconds
from .reporting import print_rows

SIZES = (1_000, 10_000)
EDITS = (crop(0.1, 0.05, 0.9, 0.85), ImageOps.mirror, shrink(300), meme)
# In a process of its own, so that memory is the index's alone.
OPENING = """
import json, sys, time, pathlib, psutil
from postlens import Photo
from postlens.photos.index import PhotoIndex
before, start = psutil.Process().memory_info().rss, time.perf_counter()
index = PhotoIndex.open(pathlib.Path(sys.argv[1]))
opened = time.perf_counter()
found = [index.matches(Photo(path)) for path in sys.argv[2:]]
print(json.dumps({
    "open_seconds": opened - start,
    "megabytes": (psutil.Process().memory_info().rss - before) / 1e6,
}))
"""


def picture(number: int) -> Image.Image:
    """Clouds of colour at several scales, as rich in keypoints as a photo. Each fifth is an edit of the one before."""
    if number % 5 == 4:
        return EDITS[number // 5 % len(EDITS)](picture(number - 1))
    random = np.random.default_rng(number)
    layers = (random.standard_normal((side * 3 // 4, side, 3), np.float32) for side in (8, 24, 64, 120))
    clouds = sum(cv2.resize(layer, (480, 360), interpolation=cv2.INTER_CUBIC) for layer in layers)
    return Image.fromarray(np.clip(128 + 36 * clouds, 0, 255).astype(np.uint8))


def grouping(folder: Path, paths: list[Path]) -> dict[str, Any]:
    photos = [Photo(path) for path in paths]
    start, busy = perf_counter(), process_time()
    firsts = first_copies(photos)
    taken, busy = perf_counter() - start, process_time() - busy
    joined = Counter(first == index - 1 and index % 5 == 4 for index, first in enumerate(firsts) if first != index)
    found = {"copies": len(paths) // 5, "copies_found": joined[True], "wrongly_joined": joined[False]}
    return {"group_seconds": taken, "cores_busy": busy / taken, **found}


def indexing(folder: Path, paths: list[Path]) -> dict[str, Any]:
    taken = seconds(build_index, folder / "photos", out := folder / f"index-{len(paths)}")
    opened = json.loads(subprocess.check_output([sys.executable, "-c", OPENING, out, *paths[:: len(paths) // 100]]))
    megabytes = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    return {"index_seconds": taken, "disk_megabytes": megabytes, **opened}


def rows(folder: Path, task: str) -> Iterator[dict[str, Any]]:
    measure = {"grouping": grouping, "indexing": indexing}[task]
    (folder / "photos").mkdir()
    for size in SIZES:
        paths = [folder / "photos" / f"{number:05}.jpg" for number in range(size)]
        for number, path in enumerate(paths):
            picture(number).save(path, quality=80)
        yield {"photos": size, **measure(folder, paths)}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        measured = rows(Path(scratch), sys.argv[1])
        print_rows(measured, lambda **row: ", ".join(f"{name} {value:g}" for name, value in row.items()))
