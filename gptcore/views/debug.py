"""Plant a fault, and see which check catches it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from gptcore import faults, figures
from gptcore.faults import FAULTS, HEALTHY, Fault
from gptcore.figures.chart import Chart, Fact
from gptcore.figures.debugging import CHECKS
from gptcore.results import Examination
from gptcore.training import Plan, Recipe
from gptcore.views.cache import remembered
from gptcore.views.controls import Menu, Number, Switch
from gptcore.views.settings import setting
from gptcore.views.tasks import Memorise, Task, Train
from gptcore.views.view import View

TITLES = {key: fault.title for key, fault in FAULTS.items()}
CASES = range(10_000)
LEAK_STEPS = 200


class _Examining(View):
    reads, needs = "architecture", 0

    @property
    @abstractmethod
    def suspects(self) -> Sequence[Fault]: ...

    def tasks(self) -> Sequence[Task]:
        return [Memorise.fair(self.model, fault.key) for fault in self.suspects]

    def examinations(self, runs: Sequence[Any]) -> list[Examination]:
        return [replace(self._quick(f), overfit=run) for f, run in zip_longest(self.suspects, runs)]

    def reasoning(self, fault: Fault) -> str:
        """It was written for the reference model, and other settings may behave otherwise."""
        return "On the default settings: " * bool(self.model.link()) + fault.reasoning

    def _quick(self, fault: Fault) -> Examination:
        model = self.model
        return remembered(
            ("quick checks", model.key, fault.key),
            lambda: faults.quick_checks(fault, fault.plant(model.config, model.seed), model.text),
        )


@dataclass(frozen=True)
class PlantedFault(_Examining):
    fault: str = setting(Menu("Fault", TITLES, default="no-mask"))
    title = "Plant a fault"

    @property
    def suspects(self) -> Sequence[Fault]:
        return list(dict.fromkeys([FAULTS[self.fault], HEALTHY]))

    def figure(self, *runs: Any) -> Chart:
        found, marks = self.examinations(runs), (("✗ Wrong", "fail"), ("✓ Right", "pass"))
        facts = [
            Fact(f"{mark} line, in {place}", line, tone, is_code=True)
            for (mark, tone), (place, line) in zip(marks, FAULTS[self.fault].lines, strict=False)
        ]
        return replace(figures.fault_checks(found[0], found[-1]), facts=facts)


class FaultGrid(_Examining):
    title = "Faults by checks"

    @property
    def suspects(self) -> Sequence[Fault]:
        return list(FAULTS.values())

    def figure(self, *runs: Any) -> Chart:
        return figures.fault_grid(self.examinations(runs))

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        return {"view": "plant", "fault": point["pick"]} if point.get("pick") else {}

    @property
    def caption(self) -> str:
        run = Memorise.fair(self.model)
        settings = f"batch {run.batch}, learning rate {run.lr:g}, {run.total} steps"
        return f"{self.model.caption} · {settings}"


class Leak(View):
    title, reads, needs = "Why a leak matters", "architecture", 2

    def tasks(self) -> Sequence[Task]:
        plan = Plan(self.model.config, Recipe(steps=LEAK_STEPS), self.model.seed)
        return [
            Train(self.model, LEAK_STEPS, replace(plan, causal=causal)) for causal in (True, False)
        ]

    def figure(self, *runs: Any) -> Chart:
        return figures.leak_comparison(*runs)

    @property
    def caption(self) -> str:
        return f"{self.model.caption} · then {LEAK_STEPS} steps of the default recipe"


@dataclass(frozen=True)
class Mystery(_Examining):
    case: int = setting(Number("Case", CASES, default=1, drawn=False))
    check1: bool = setting(Switch(CHECKS[0], default=True))
    check2: bool = setting(Switch(CHECKS[1], default=False))
    check3: bool = setting(Switch(CHECKS[2], default=False))
    # A shared link must not give the answer away.
    guess: str = setting(
        Menu("Name the fault", {"": "Not sure yet"} | TITLES, default="", linked=False)
    )
    title = "Mystery"

    @property
    def suspects(self) -> Sequence[Fault]:
        return list(dict.fromkeys([faults.mystery(self.case), HEALTHY]))

    def tasks(self) -> Sequence[Task]:
        return super().tasks() if self.check3 else []

    def figure(self, *runs: Any) -> Chart:
        switches = zip(CHECKS, (self.check1, self.check2, self.check3), strict=True)
        found, shown = self.examinations(runs), [check for check, on in switches if on]
        chart = figures.fault_checks(found[0], found[-1], shown, f"Mystery {self.case}")
        if not self.guess:
            return chart
        fault = self.suspects[0]
        mark, tone = ("✓ Right", "pass") if self.guess == fault.key else ("✗ Not that one", "fail")
        answer = Fact(f"{mark}. The answer: {fault.title}", self.reasoning(fault), tone)
        return replace(chart, facts=[answer])
