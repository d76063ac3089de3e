"""One cache for all viewers, bounded by memory. What it holds is never changed."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar

from cachetools import LRUCache

T = TypeVar("T")
BUDGET_BYTES = 160 * 2**20

_entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(BUDGET_BYTES, lambda entry: entry[1])
_lock = threading.Lock()


def remembered(key: Hashable, make: Callable[[], T], size: int | Callable[[T], int] = 200_000) -> T:
    with _lock:
        if key in _entries:
            return _entries[key][0]
    value = make()
    with _lock, suppress(ValueError):  # raised for a value larger than the whole budget
        _entries[key] = (value, size(value) if callable(size) else size)
    return value
