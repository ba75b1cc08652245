import platform

import psutil
import pytest

from postlens.app.server.hosting import trim_heap


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc keeps freed memory this way")
def test_memory_that_was_freed_between_live_objects_goes_back_to_the_system():
    blocks = [bytearray(50_000) for _ in range(4000)]
    del blocks[::2]
    before = psutil.Process().memory_info().rss
    trim_heap()
    assert before - psutil.Process().memory_info().rss > 50e6
