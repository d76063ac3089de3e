"""How a forward pass shows its insides: it calls `record(name, tensor)` as it goes."""

from collections.abc import Callable

from torch import Tensor

Record = Callable[[str, Tensor], None]


def ignore(name: str, tensor: Tensor) -> None:
    """The recorder of an ordinary forward pass."""
