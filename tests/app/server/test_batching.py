import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from postlens import Post, PostlensError
from postlens.app.server import queue


@pytest.fixture
def crowd(monkeypatch):
    """Sends `(text, detector)` pairs while the worker is busy. Gives their answers, and the batches."""
    batches, allowed, batcher = [], threading.Event(), queue.Batcher()

    def analyse_many(posts, detector, lookups):
        batches.append(texts := sorted(post.text for post in posts))
        assert allowed.wait(30)
        if "bad" in texts:
            raise PostlensError("It is bad.")
        return [f"{detector} on {post.text}" for post in posts]

    def wait_until(condition):
        assert any(condition() or time.sleep(0.01) for _ in range(3000))

    def crowd(*requests):
        with ThreadPoolExecutor(10) as pool:
            pool.submit(batcher.analyse, Post("early"), "plus", None)
            wait_until(lambda: batches)
            answers = [pool.submit(batcher.analyse, Post(text), detector, None) for text, detector in requests]
            wait_until(lambda: batcher.waiting_count == len(requests))
            allowed.set()
        return [str(each.exception() or each.result()) for each in answers], sorted(batches[1:])

    monkeypatch.setattr(queue, "analyse_many", analyse_many)
    return crowd


def test_posts_that_wait_for_one_detector_go_together_and_each_gets_its_own_answer(crowd):
    answers, batches = crowd(("a", "plus"), ("b", "weibo"), ("c", "plus"))
    assert (answers, batches) == (["plus on a", "weibo on b", "plus on c"], [["a", "c"], ["b"]])


def test_a_failure_reaches_only_the_visitor_whose_post_it_is(crowd):
    assert crowd(("a", "plus"), ("bad", "plus"), ("c", "plus"))[0] == ["plus on a", "It is bad.", "plus on c"]
