"""Draw the table that `--data made-up` reads. From the root of a clone: .venv/bin/python -m docs.tools.made_up_table"""

from itertools import product

import numpy as np
from PIL import Image, ImageDraw

from postlens.data import MADE_UP
from postlens.files import assets
from tests.made_up import write_table

COLOURS = ("red", "blue", "green", "yellow", "black", "white")
SHAPES = {"triangle": 3, "square": 4, "pentagon": 5, "circle": 40}
# Most posts are worded like their label, and some like the other, so that there are mistakes to look at.
WORDINGS = {
    "real": ("Our class drew {} today.", "Here is {}, from the school's art lesson.", "The museum shows {}."),
    "fake": ("SHOCKING: {} that they hide from you!", "Share now! This cures everything: {}.", "Leaked: {}!!!"),
}
MISLEADING_SHARE = 0.1
SPECKS = 40  # Without them, two squares would count as copies of one picture.
SPLITS = ("train", "train", "train", "validation", "test")

if __name__ == "__main__":
    random, folder, rows = np.random.default_rng(0), assets() / MADE_UP, []
    folder.mkdir(exist_ok=True)
    scenes = [scene for scene in product(SHAPES, COLOURS, COLOURS) if scene[1] != scene[2]]
    for number, (shape, colour, ground) in enumerate(random.permutation(scenes)):
        image, centre = Image.new("RGB", (128, 96), ground), random.integers((40, 35), (88, 61)).tolist()
        draw = ImageDraw.Draw(image)
        for speck in random.integers((0, 0, 2), (128, 96, 5), (SPECKS, 3)).tolist():
            draw.regular_polygon(speck, 3, rotation=int(random.integers(120)), fill=colour)
        draw.regular_polygon((*centre, int(random.integers(22, 34))), SHAPES[shape], fill=colour)
        image.quantize(2).save(folder / f"{number}.png")
        label, other = ("real", "fake")[:: 1 if number % 2 else -1]
        caption = f"a {colour} {shape} on {ground} paper"
        text = random.choice(WORDINGS[other if random.random() < MISLEADING_SHARE else label]).format(caption)
        split = SPLITS[number % len(SPLITS)]
        rows.append({"text": text, "image": f"{number}.png", "label": label, "split": split, "caption": caption})
    write_table(folder / "posts.csv", rows)
