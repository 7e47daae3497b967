import threading

import pytest

from ruletree.threads import map_threads, stop_if_cancelled, thread_count


def test_results_keep_the_order_of_their_items_and_nested_work_stays_on_its_thread():
    all_started = threading.Barrier(3, timeout=30)

    def work(item):
        all_started.wait()
        return item, thread_count(4)

    assert map_threads(work, range(6), 3) == [(item, 1) for item in range(6)]
    assert thread_count(4) == 4


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("fails_in_caller", [True, False])
def test_a_failure_on_any_thread_stops_the_others_and_reaches_the_caller(error, fails_in_caller):
    caller, both_started, started = threading.current_thread(), threading.Barrier(2, timeout=30), []

    def work(item):
        started.append(item)
        both_started.wait()
        if (threading.current_thread() is caller) == fails_in_caller:
            raise error
        while True:
            stop_if_cancelled()

    with pytest.raises(error):
        map_threads(work, range(10), 2)
    assert sorted(started) == [0, 1]
