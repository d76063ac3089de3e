"""Real worker processes, on work whose pace the test decides through files."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from gptcore.workers.queue import Queue, Urgency
from tests.processes import eventually


@dataclass(frozen=True)
class Counting:
    """Counts until its file says `end`, and logs each start."""

    file: Path
    level: Urgency = Urgency.SINGLE
    total, seconds, held_bytes, kept_bytes, keeps_its_place = 10**9, 10.0, 1, 1, False

    def steps(self):
        with open(self.file.with_suffix(".starts"), "a") as starts:
            print(os.getpid(), file=starts)
        for number in range(1, self.total):
            yield number
            order = self.file.read_text() if self.file.exists() else ""
            if order == "end":
                return
            if order == "die":
                os._exit(1)
            if order == "fail":
                raise ValueError("The loss is NaN.")
            time.sleep(0.002)

    def done(self, result):
        return result

    def urgency(self, served):
        return self.level

    @property
    def starts(self):
        return self.file.with_suffix(".starts").read_text().split()


@pytest.fixture(scope="module")
def one_worker():
    queue = Queue(workers=1)
    yield queue
    queue.close()


@pytest.fixture
def start(one_worker, tmp_path):
    def submit(name, owner="a", level=Urgency.SINGLE, keep_alive=lambda: True):
        work = Counting(tmp_path / name, level)
        tickets.append(one_worker.submit(work, owner, keep_alive))
        return work, tickets[-1]

    tickets, one_worker.patience, one_worker.max_waiting = [], 600, 1000
    yield submit
    for ticket in tickets:
        ticket.stop()


def until(ticket, state):
    return eventually(lambda: (status := ticket.status()).state == state and status)


def count(ticket):
    return ticket.status().latest or 0


def test_runs_finish_in_turn_and_those_waiting_see_their_place_and_wait(start):
    first, running = start("first")
    eventually(lambda: count(running))
    (_, second), (_, newcomer) = start("second"), start("other", "b")
    waiting = [newcomer.status(), second.status()]  # everyone's first run before anyone's second
    assert [(s.state, s.place, s.latest) for s in waiting] == [("waiting", n, None) for n in (1, 2)]
    assert running.status().seconds_left < waiting[0].seconds_left < waiting[1].seconds_left
    first.file.write_text("end")
    until(running, "done")
    eventually(lambda: count(second) or count(newcomer))
    assert len(first.starts) == 1


def test_short_work_and_single_runs_do_not_wait_behind_a_sweep(start):
    sweep, sweeping = start("sweep", level=Urgency.SWEEP)
    eventually(lambda: count(sweeping))
    single, alone = start("single", "b")
    eventually(lambda: count(alone))
    short, brief = start("short", "c", Urgency.SHORT)
    short.file.write_text("end")
    until(brief, "done")
    paused = count(sweeping)
    assert sweeping.status().state == "waiting"
    single.file.write_text("end")
    eventually(lambda: count(sweeping) > paused)
    assert len(sweep.starts) == 1


def test_equal_work_is_shared_and_stop_is_only_for_the_viewer_who_pressed_it(start):
    (work, mine), (_, theirs) = start("same"), start("same", "b")
    eventually(lambda: count(mine))
    mine.stop()
    frozen = count(mine)
    eventually(lambda: count(theirs) > frozen + 20)
    assert (mine.status().state, count(mine)) == ("stopped", frozen)
    mine.resume()
    work.file.write_text("end")
    assert until(mine, "done").latest == until(theirs, "done").latest
    assert start("same", "c")[1].status().state == "done"
    assert len(work.starts) == 1


def test_work_that_nobody_watches_pauses(start, one_worker):
    here = [True]
    start("a", keep_alive=None)
    start("b", keep_alive=lambda: here[0])
    one_worker.patience = 0
    eventually(lambda: [job.work.file.name for job in one_worker.line] == ["b"])
    here[0] = False
    eventually(lambda: not one_worker.line)


def test_a_dead_worker_costs_one_retry(start):
    work, ticket = start("unlucky")
    reached = eventually(lambda: count(ticket))
    os.kill(int(work.starts[0]), 9)
    seen = [reached]
    eventually(
        lambda: seen.append(count(ticket)) or len(work.starts) == 2 and seen[-1] > reached + 200
    )
    assert seen == sorted(seen)
    work.file.write_text("die")
    assert "died twice" in until(ticket, "failed").error


def test_a_failure_has_a_message_and_can_be_retried(start, tmp_path):
    (tmp_path / "flaky").write_text("fail")
    work, ticket = start("flaky")
    assert until(ticket, "failed").error == "The loss is NaN."
    work.file.write_text("end")
    ticket.resume()
    until(ticket, "done")


def test_a_full_queue_refuses(start, one_worker):
    one_worker.max_waiting = 2
    statuses = [start(name, name)[1].status() for name in "abc"]
    assert [status.active for status in statuses] == [True, True, False]
    assert "full" in statuses[-1].error
