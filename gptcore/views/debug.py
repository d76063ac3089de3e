"""Plant a fault, and see which check catches it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gptcore import faults, figures
from gptcore.faults import CASES, FAULTS, HEALTHY, Fault
from gptcore.figures.chart import Chart, Fact
from gptcore.figures.debugging import PROBES
from gptcore.results import CHECKS, Examination
from gptcore.training import Plan, Recipe
from gptcore.views.cache import remembered
from gptcore.views.controls import Menu, Number, Switch
from gptcore.views.settings import setting
from gptcore.views.tasks import Memorise, RunProbes, Task, Train
from gptcore.views.view import View

LEAK_STEPS = 200


class _Examining(View):
    reads, needs = "architecture", 0

    @property
    def plantable(self) -> dict[str, str]:
        """Titles of the faults whose line this model runs."""
        return {key: fault.title for key, fault in FAULTS.items() if fault.fits(self.model.config)}

    @property
    @abstractmethod
    def suspects(self) -> Sequence[Fault]: ...

    def memorising(self) -> list[Memorise]:
        return [Memorise.fair(self.model, fault.key) for fault in self.suspects]

    def probing(self) -> list[RunProbes]:
        return [RunProbes(self.model, 1, fault.key) for fault in self.suspects]

    def tasks(self) -> Sequence[Task]:
        return [*self.memorising(), *self.probing()]

    def examinations(self, runs: Sequence[Any]) -> list[Examination]:
        found = dict(zip(self.tasks(), runs, strict=False))
        return [
            replace(self._quick(fault), overfit=found.get(run), probes=found.get(probes))
            for fault, run, probes in zip(
                self.suspects, self.memorising(), self.probing(), strict=True
            )
        ]

    def _quick(self, fault: Fault) -> Examination:
        model = self.model
        return remembered(
            ("quick checks", model.key, fault.key),
            lambda: faults.quick_checks(fault, fault.plant(model.config, model.seed), model.text),
        )


@dataclass(frozen=True)
class PlantedFault(_Examining):
    fault: str = setting(lambda s: Menu("Fault", s.plantable, default="no-mask"))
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
        return [FAULTS[key] for key in self.plantable]

    def memorising(self) -> list[Memorise]:
        return [replace(run, until_verdict=True) for run in super().memorising()]

    def figure(self, *runs: Any) -> Chart:
        return figures.fault_grid(self.examinations(runs))

    def picked(self, point: Mapping[str, Any]) -> Mapping[str, object]:
        return {"view": "plant", "fault": point["pick"]} if point.get("pick") else {}

    @property
    def notes(self) -> Sequence[str]:
        absent = [fault.title for key, fault in FAULTS.items() if key not in self.plantable]
        return [f"This model has no line for: {', '.join(absent).lower()}."] * bool(absent)

    @property
    def caption(self) -> str:
        run = Memorise.fair(self.model)
        settings = f"batch {run.batch}, learning rate {run.lr:g}"
        until = f"until a verdict or step {run.total}"
        return f"{self.model.caption} · {settings}, {until} · the checks switch dropout off"


class Leak(View):
    title, reads, needs = "Future leakage", "architecture", 2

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
    check4: bool = setting(Switch(PROBES, default=False))
    # A shared link must not give the answer away.
    guess: str = setting(
        lambda s: Menu(
            "Name the fault", {"": "Not sure yet"} | s.plantable, default="", linked=False
        )
    )
    title, main = "Mystery", "guess"

    @property
    def suspects(self) -> Sequence[Fault]:
        """Always two, or the count of steps would give a healthy case away."""
        fault = faults.mystery(self.case)
        return [fault if fault.key in self.plantable else HEALTHY, HEALTHY]

    def tasks(self) -> Sequence[Task]:
        return [*self.memorising() * self.check3, *self.probing() * self.check4]

    def figure(self, *runs: Any) -> Chart:
        switches = (self.check1, self.check2, self.check3, self.check4)
        shown = [check for check, on in zip((*CHECKS, PROBES), switches, strict=True) if on]
        suspect, healthy = self.examinations(runs)
        chart = figures.fault_checks(
            replace(suspect, key=""), healthy, shown, f"Mystery {self.case}"
        )
        if not self.guess:
            return chart
        fault = self.suspects[0]
        mark, tone = ("✓ Right", "pass") if self.guess == fault.key else ("✗ Not that one", "fail")
        return replace(
            chart, facts=[Fact(f"{mark}. The answer: {fault.title}", fault.effect, tone)]
        )
