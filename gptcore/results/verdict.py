"""What every check returns: a verdict and a sentence."""

from abc import ABC, abstractmethod
from enum import Enum
from typing import ClassVar


class Verdict(Enum):
    PASS = "✓ Pass"
    FAIL = "✗ Fail"
    WARNING = "⚠ Warning"
    INCONCLUSIVE = "? Inconclusive"
    RUNNING = "… Running"


class CheckResult(ABC):
    name: ClassVar[str]

    @property
    @abstractmethod
    def verdict(self) -> Verdict: ...

    @property
    @abstractmethod
    def summary(self) -> str:
        """The finding, in a sentence or two."""

    @property
    def passed(self) -> bool:
        return self.verdict is Verdict.PASS

    def __repr__(self) -> str:
        return f"{self.name}: {self.verdict.name}. {self.summary}"
