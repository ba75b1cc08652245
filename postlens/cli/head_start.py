"""What an answer needs besides its detector, loaded on another core while torch is imported."""

import sys
from concurrent.futures import ThreadPoolExecutor


def head_start(has_images: bool) -> None:
    from postlens.encoders.languages import identifier
    from postlens.photos.index import shipped_index

    # Both spend their time outside the interpreter's lock. A failure shows again when its result is asked for.
    sys.setswitchinterval(0.0002)  # They need the lock briefly, thousands of times.
    pool = ThreadPoolExecutor(1)
    if has_images:
        pool.submit(getattr, shipped_index(), "gallery")
    pool.submit(identifier)
    pool.shutdown(wait=False)
