import threading

import pytest

from osteoshape.tasks import Task, Workers


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_maps_within_maps_finish_in_order_and_do_each_item_once(threads):
    done = []

    def cell(pair):
        done.append(pair)
        return pair

    with Workers(threads) as workers:
        rows = workers.map(lambda i: workers.map(cell, [(i, j) for j in range(7)]), range(9))
    assert rows == [[(i, j) for j in range(7)] for i in range(9)]
    assert len(done) == 63


def test_as_many_items_run_at_once_as_there_are_threads():
    together = threading.Barrier(4, timeout=30)
    with Workers(4) as workers:
        assert sorted(workers.map(lambda _: together.wait(), range(4))) == [0, 1, 2, 3]


def test_with_one_thread_the_caller_does_the_work_and_only_if_it_is_needed():
    with Workers(1) as workers:
        done = []
        workers.offer(Task(lambda: done.append("unasked")))
        assert workers.map(lambda _: threading.get_ident(), range(3)) == [threading.get_ident()] * 3
    assert not done


def test_an_error_reaches_whoever_needs_the_result():
    with Workers(3) as workers, pytest.raises(ZeroDivisionError):
        workers.map(lambda n: 1 / n, [3, 2, 1, 0, 4])


def test_a_task_that_was_withdrawn_is_not_started_but_still_has_its_result():
    done = []
    task = Task(lambda: done.append(1) or "result")
    task.is_offered = True
    task.withdraw()
    task.attempt()
    assert not done and task.result() == "result"
