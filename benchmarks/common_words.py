"""Store the vectors of the words that recur in the default detector's data, so that a new post has few to encode.

From the root of a clone: .venv/bin/python -m benchmarks.common_words DATA
"""

import sys
from collections import Counter
from pathlib import Path

from safetensors.torch import save

from postlens import Post
from postlens.data import read_datasets
from postlens.data.dataset import Split, pick_per_photo
from postlens.data.splits import split_dataset
from postlens.detectors.plus.model import PlusModel
from postlens.encoders.cache import DiskCache
from postlens.encoders.content_words import COMMON_WORDS
from postlens.files import assets, cache_folder
from postlens.training.recipe import load_recipe

FOLDERS = "mediaeval2016", "fakeddit", "fakeddit_more", "pheme_news"

if __name__ == "__main__":
    dataset = split_dataset(read_datasets([Path(sys.argv[1]) / folder for folder in FOLDERS]))
    encoder = PlusModel(load_recipe("bsean-plus")).content_words
    texts = {
        each.post.text for split in (Split.TRAIN, Split.VALIDATION) for each in pick_per_photo(dataset.split(split), 2)
    }
    counts = Counter(word for text in texts for word in {each.text for each in encoder.words_of(text)})
    words = sorted(word for word, count in counts.items() if count > 1)
    vectors = DiskCache(cache_folder()).pooled(encoder.text, [Post(word) for word in words])
    about = {"author": encoder.author, "words": " ".join(words)}
    (assets() / COMMON_WORDS).write_bytes(save({"vectors": vectors.half()}, about))
