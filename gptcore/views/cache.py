"""One cache for all viewers, bounded by memory. What it holds is never changed."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")
BUDGET_BYTES = 160 * 2**20
LARGE_BYTES, LARGE_BUDGET_BYTES = 40 * 2**20, 200 * 2**20  # only a published model's are so large

_Shelf = LRUCache[Hashable, tuple[Any, int]]
_entries, _large = (_Shelf(size, lambda e: e[1]) for size in (BUDGET_BYTES, LARGE_BUDGET_BYTES))
_lock = threading.Lock()


def remembered(key: Hashable, make: Callable[[], T], size: int | Callable[[T], int] = 200_000) -> T:
    with _lock:
        if entry := _entries.get(key) or _large.get(key):
            return entry[0]
    value = make()
    size = size(value) if callable(size) else size
    with _lock, suppress(ValueError):  # raised for a value larger than the whole budget
        (_large if size > LARGE_BYTES else _entries)[key] = (value, size)
    return value
