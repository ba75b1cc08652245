"""What every answer needs besides its detector, loaded on another core while torch is imported."""

from concurrent.futures import ThreadPoolExecutor


def head_start() -> None:
    from postlens.encoders.languages import identifier

    # It spends its time outside the interpreter's lock. A failure shows again when its result is asked for.
    pool = ThreadPoolExecutor(1)
    pool.submit(identifier)
    pool.shutdown(wait=False)
