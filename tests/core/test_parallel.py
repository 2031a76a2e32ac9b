import threading

import pytest

from tuijian.core.errors import InputError
from tuijian.core.runtime.parallel import map_ranges, sharing, thread_count


def test_results_come_in_order_on_any_number_of_threads():
    for threads in (1, 3):
        with sharing(threads):
            assert list(map_ranges(lambda *rows: rows, 7, 3)) == [(0, 3), (3, 6), (6, 7)]


def test_threads_do_not_run_far_ahead_of_the_reader():
    started = []
    with sharing(2):
        for read, _ in enumerate(map_ranges(lambda start, _: started.append(start), 500, 1)):
            assert len(started) - read <= 10


def test_ranges_inside_a_range_start_no_more_threads():
    def outer(*_):
        return set(map_ranges(lambda *_: threading.get_ident(), 9, 1))

    with sharing(2):
        assert len(set().union(*map_ranges(outer, 9, 1))) <= 2


def test_an_error_in_a_range_reaches_the_caller():
    with sharing(2), pytest.raises(ZeroDivisionError):
        list(map_ranges(lambda start, _: 1 / (start - 5), 50, 1))


def test_the_default_respects_a_containers_quota(monkeypatch):
    monkeypatch.delenv("TUIJIAN_THREADS", raising=False)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 1)
    assert thread_count() == 1


def test_a_count_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("TUIJIAN_THREADS", "all")
    with pytest.raises(InputError, match="TUIJIAN_THREADS"):
        thread_count()
