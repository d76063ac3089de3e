"""A worker process: how it is started, and what runs inside it."""

import contextlib
import gc
import math
import os
import pickle
import signal
import threading
import time
from collections.abc import Collection, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import loky
import psutil

CORES: int = loky.cpu_count()
# Without these, glibc hands each large tensor back to the system and faults it in again.
_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": str(2**24), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
_live: dict[int, Generator[tuple[int, Any], None, None]] = {}


def pool(size: int, polite: bool = False) -> loky.ProcessPoolExecutor:
    """`polite` workers give way to whatever else needs the cores."""
    return loky.ProcessPoolExecutor(
        size, initializer=_prepare, initargs=(os.getpid(), polite), env=_ENVIRONMENT
    )


class Here(ThreadPoolExecutor):
    """In place of a process, for work on a model too large to copy into one."""

    def __init__(self) -> None:
        super().__init__(1)

    def shutdown(self, wait: bool = True, **options: bool) -> None:
        super().shutdown(wait=False, cancel_futures=True)


def _prepare(parent: int, polite: bool) -> None:
    def end_with_parent() -> None:
        while os.getppid() == started_by and psutil.pid_exists(parent):
            time.sleep(0.2)
        os._exit(1)

    started_by = os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()
    if polite:
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    import torch

    torch.set_num_threads(1)  # whole runs on each core beat one run spread over them all


def warm_up(example: bytes) -> None:
    """Pay for the imports, and for the first optimiser's, before anyone is waiting."""
    advance(-1, example, math.inf)
    gc.freeze()


def _numbered(task: Any) -> Generator[tuple[int, Any], None, None]:
    with contextlib.closing(task.steps()) as steps:
        yield from enumerate(steps, 1)


def advance(job: int, task: bytes | None, seconds: float) -> tuple[int, Any, bool]:
    """Work on a job for a while. Returns how far it has got, its result so far, and if it ended."""
    steps = _numbered(pickle.loads(task)) if task else _live.pop(job)
    until, latest = time.monotonic() + seconds, (0, None)
    for latest in steps:
        if time.monotonic() >= until:
            _live[job] = steps
            return *latest, False
    return *latest, True


def put_down(jobs: Collection[int]) -> None:
    for job in jobs:
        _live.pop(job).close()
