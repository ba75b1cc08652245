from concurrent.futures import ThreadPoolExecutor, wait

from postlens.app.server.queue import PriorityGate


def test_slow_work_waits_for_a_verdict_and_then_goes_on():
    traffic = PriorityGate()
    with ThreadPoolExecutor() as pool:
        with traffic.verdict():
            slow = pool.submit(traffic.yield_to_verdicts)
            assert not wait([slow], timeout=0.3).done
        assert wait([slow], timeout=20).done
