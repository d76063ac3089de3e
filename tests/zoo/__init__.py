"""Students' models, right and wrong. Each entry makes one for 65 tokens and 64 positions."""

from tests.zoo.buggy import BUGGY
from tests.zoo.correct import CORRECT

__all__ = ["BUGGY", "CORRECT"]
