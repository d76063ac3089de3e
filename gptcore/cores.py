"""Use a second core where torch is set to one thread, as it is in the dashboard.

Whole pieces of work go to each core. Torch's own threads wait for each other after every
operation, which stalls whenever a browser or another viewer needs the same cores.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")
_helpers = ThreadPoolExecutor(thread_name_prefix="second-core")


def cores_for(multiplications: int) -> int:
    """Small jobs lose more in the hand-over than they gain."""
    return 2 if torch.get_num_threads() == 1 and multiplications >= 40_000_000 else 1


def spread(function: Callable[[T], R], pieces: Iterable[T], cores: int) -> Iterator[R]:
    """Like `map`, `cores` pieces at a time. The function must set its own grad mode."""
    remaining = iter(pieces)
    while group := list(islice(remaining, cores)):
        helped = [_helpers.submit(function, piece) for piece in group[1:]]
        yield from [function(group[0]), *(future.result() for future in helped)]
