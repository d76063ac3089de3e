"""What every check returns: a verdict, a sentence and a figure."""

from abc import ABC, abstractmethod
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from gptcore.figures import Chart


class Verdict(Enum):
    PASS = "✓ Pass"
    FAIL = "✗ Fail"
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

    def chart(self) -> "Chart":
        """The dashboard's figure for this result."""
        from gptcore import figures  # which imports the results

        chart: Chart = getattr(figures, self.name.lower().replace(" ", "_"))(self)
        return chart

    def __repr__(self) -> str:
        return f"{self.name}: {self.verdict.name}. {self.summary}"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return self.chart()._repr_mimebundle_(**options) | {"text/plain": repr(self)}
