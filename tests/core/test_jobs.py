import itertools
import threading
import time

import pytest

from gptcore.jobs import RUNNING_AT_ONCE, JobQueue, Request


@pytest.fixture
def queue():
    queue = JobQueue(patience=60)
    yield queue
    queue.close()


def counting(key, limit=None, starts=None, **options):
    def start():
        if starts is not None:
            starts.append(key)
        for number in itertools.islice(itertools.count(1), limit):
            time.sleep(0.001)
            yield number

    return Request(key, start, **options)


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_identical_requests_share_one_run(queue):
    starts = []
    tickets = [queue.submit(counting("same", 50, starts), viewer) for viewer in "ab"]
    assert [t.status(20, until_done=True).latest for t in tickets] == [50, 50]
    assert queue.submit(counting("same", 50, starts), "c").status().state == "done"
    assert starts == ["same"]


def test_stop_ends_a_run_only_for_the_viewer_who_pressed_it(queue):
    mine, theirs = (queue.submit(counting("same"), viewer) for viewer in "ab")
    mine.status(20)
    mine.stop()
    frozen = mine.status().latest
    eventually(lambda: theirs.status().latest > frozen + 50)
    assert (mine.status().state, mine.status().latest) == ("stopped", frozen)
    theirs.stop()
    assert queue.viewers_served == 0
    mine.resume()
    eventually(lambda: mine.status().latest > theirs.status().latest + 50)


def test_waiting_viewers_see_their_place_and_first_runs_go_first(queue):
    running = [queue.submit(counting(i, lane="large"), i) for i in range(RUNNING_AT_ONCE["large"])]
    second = queue.submit(counting("second", lane="large"), 1)
    newcomers = [queue.submit(counting(name, lane="large"), name) for name in "ab"]
    assert [t.status().place for t in (*newcomers, second)] == [1, 2, 3]
    running[0].stop()
    assert [t.status().place for t in (*newcomers, second)] == [0, 1, 2]


def test_a_long_run_does_not_hold_up_a_short_one(queue):
    blocked = threading.Event()
    large = queue.submit(Request("large", lambda: iter([blocked.wait(30)]), "large"), "a")
    endless = queue.submit(counting("endless", lane="small"), "b")
    short = queue.submit(counting("short", 100, lane="small"), "c")
    states = short.status(20, until_done=True).state, large.status().state, endless.status().state
    blocked.set()
    assert states == ("done", "running", "running")


def test_abandoned_runs_end_unless_kept_alive(queue):
    here = [True]
    abandoned = queue.submit(counting("abandoned"), "a")
    kept = queue.submit(counting("kept"), "b", keep_alive=lambda: here[0])
    queue.patience = 0
    eventually(lambda: queue.viewers_served == 1)
    left_at, kept_at = abandoned.latest, kept.latest or 0
    eventually(lambda: (kept.latest or 0) > kept_at + 100)
    assert abandoned.latest == left_at
    here[0] = False
    eventually(lambda: queue.viewers_served == 0)


def test_a_run_dropped_for_memory_continues_without_going_backwards(queue):
    queue.idle_bytes, starts = 0, []
    ticket = queue.submit(counting("run", 400, starts), "a")
    eventually(lambda: (ticket.status().latest or 0) > 100)
    ticket.stop()
    seen = [ticket.latest]
    time.sleep(0.1)
    ticket.resume()
    eventually(lambda: seen.append(ticket.latest) or ticket.status().state == "done")
    assert (seen, ticket.latest, len(starts)) == (sorted(seen), 400, 2)


def test_a_failure_has_a_message_and_can_be_retried(queue):
    problems = [ValueError("The loss is NaN."), MemoryError()]

    def start():
        if problems:
            raise problems.pop()
        yield "result"

    ticket = queue.submit(Request("flaky", start), "a")
    for message in ("The run failed (MemoryError).", "The loss is NaN."):
        assert ticket.status(20, until_done=True).error == message
        ticket.resume()
    assert ticket.status(20, until_done=True).latest == "result"


def test_a_full_queue_refuses(queue):
    queue.max_waiting = 2
    tickets = [
        queue.submit(counting(i, lane="large"), i) for i in range(RUNNING_AT_ONCE["large"] + 3)
    ]
    assert [t.status().state for t in tickets[-3:]] == ["waiting", "waiting", "failed"]
    assert "full" in tickets[-1].status().error
