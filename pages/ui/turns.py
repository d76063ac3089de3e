"""Reruns go one at a time, in order, and training steps aside for them.

Threads that run together hand the interpreter back and forth at every torch call, so each
takes far longer than all of them would in turn.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_TURN = 0.08  # seconds; a slower rerun is doing arithmetic, and the next may start
LONGEST_PAUSE = 0.2  # training never waits longer than this for its next step

_changed = threading.Condition()
_waiting: deque[int] = deque()
_began: dict[int, float] = {}


def _free() -> bool:
    return all(time.monotonic() - began > LONGEST_TURN for began in _began.values())


@contextmanager
def turn() -> Iterator[None]:
    me = threading.get_ident()
    if me in _began:  # a fragment inside a full run
        yield
        return
    with _changed:
        _waiting.append(me)
        while not (_waiting[0] == me and _free()):
            _changed.wait(LONGEST_TURN / 2)
        _began[_waiting.popleft()] = time.monotonic()
    try:
        yield
    finally:
        _end(me)


@contextmanager
def aside() -> Iterator[None]:
    """Give up the turn while waiting for something else."""
    me = threading.get_ident()
    _end(me)
    try:
        yield
    finally:
        with _changed:
            _began[me] = time.monotonic()


def _end(thread: int) -> None:
    with _changed:
        _began.pop(thread, None)
        _changed.notify_all()


def let_reruns_pass() -> None:
    with _changed:
        _changed.wait_for(lambda: not _waiting and _free(), LONGEST_PAUSE)
