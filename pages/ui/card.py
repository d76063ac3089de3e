"""One viewer's request for one page: all that the browser draws, exports or asks to have done."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from gptcore import checkpoint
from gptcore.figures import Chart
from gptcore.figures.chart import to_json
from gptcore.figures.theme import DARK
from gptcore.text import visible
from pages.ui import link, runs, sidebar, workspace
from pages.ui.page import page_named
from pages.ui.widgets import Changes, Widget, button, for_settings

_HEAVY = 10**8  # parameters × context: about 10 ms for a forward pass


class Card:
    def __init__(self, page: str, query: Mapping[str, str], viewer: str, tab: str) -> None:
        self.workspace, here = workspace.enter(viewer, tab)
        self.page = page_named(page)
        self.link = link.read(self.page, query, self.workspace)
        self.additions = self.page.additions(self.link.view, self.workspace)
        self.view = self.additions.instead or self.link.view
        self.error = ""
        try:
            self.tasks = self.view.tasks()
        except ValueError as error:
            self.tasks, self.error = [], str(error)
        self.tickets = self.additions.tickets or runs.follow(
            self.tasks, page, self.workspace, here, self.page.keeps_running
        )

    @property
    def is_heavy(self) -> bool:
        models = filter(None, (self.view.model, self.view.pinned))
        return any(model.n_parameters * model.context > _HEAVY for model in models)

    @property
    def is_starting(self) -> bool:
        """Whether a moment's wait should give a first result, or all of a short one."""
        awaited = zip(self.tasks, self.tickets[: max(1, self.view.needs)], strict=False)
        return any(
            (status := ticket.status()).state == "running"
            and (status.latest is None or (not task.windows and status.seconds < 0.2))
            for task, ticket in awaited
        )

    def _chart(self, results: list[Any]) -> Chart | None:
        if self.error:
            raise ValueError(self.error)
        return None if None in results[: self.view.needs] else self.view.figure(*results)

    def screen(self, arriving: bool) -> dict[str, Any]:
        """Corrections are for links from elsewhere: our own controls just move with each other."""
        view, asked, statuses = self.view, self.link, [t.status() for t in self.tickets]
        chart, error = None, ""
        try:
            chart = self._chart([status.latest for status in statuses])
        except ValueError as problem:
            error = str(problem)
        strip = chart.strip if chart else None
        return {
            "query": asked.query(self.page),
            "shared": link.SHARED,
            "unlinked": [name for name, control, _ in asked.view.controls() if not control.linked],
            "corrections": asked.losses + asked.corrections * arriving,
            "display": asdict(asked.display),
            "header": self._header(),
            "controls": [*for_settings(asked.view), *self.additions.widgets],
            "sidebar": sidebar.widgets(asked, self.workspace),
            "error": error,
            "finding": chart.finding if chart else "",
            "figure": chart and (chart.svg or to_json(chart.spec())),
            "minSize": chart and chart.min_size,
            "dark": DARK,
            "facts": [asdict(fact) for fact in chart.facts] if chart else [],
            "strip": strip and asdict(strip) | {"text": list(visible(strip.text))},
            "caption": view.caption,
            "pinned": view.comparison,
            "notes": [*view.notes, *self.additions.notes],
            "activity": asdict(runs.activity(self.tasks, statuses)),
            "table": self.additions.table,
            "code": view.code(),
        }

    def _header(self) -> list[Widget]:
        options = [(kind.title, {"view": name}) for name, kind in self.page.views.items()]
        views = {"kind": "segments", "name": "view", "label": "View", "options": options}
        presenting = self.link.display.present
        turns = [button("Previous", does="previous"), button("Next", does="next")]
        return [
            views | {"value": self.link.view.title},
            *(turns if presenting else []),
            *for_settings(self.link.display),
            button(
                "Exit" if presenting else "Present", {"present": not presenting}, name="present"
            ),
        ]

    def export(self, kind: str) -> tuple[str, str | bytes]:
        """A file's name and contents. For a picture, that is the figure for the browser to draw."""
        if kind == "safetensors":
            if not (weights := self.workspace.run and self.workspace.run.weights):
                raise ValueError("There is no run to save.")
            return workspace.RUN_FILE, checkpoint.model_to_bytes(weights.model, weights.vocabulary)
        if not (chart := self._chart([ticket.latest for ticket in self.tickets])):
            raise ValueError("There is no figure to export yet.")
        contents = chart.csv() if kind == "csv" else to_json(chart.slide(self.view.footer))
        return f"{self.view.file_name(chart)}.{kind}", contents

    def act(self, action: str, point: Mapping[str, Any] | None) -> Changes:
        """Do what a button or a click on the figure asks, and return the settings it changes."""
        if point:
            return self.view.picked(point)
        if action == sidebar.PIN:
            return sidebar.pin(self.link.model, self.workspace)
        if action in self.additions.actions:
            return self.additions.actions[action]() or {}
        for ticket in self.tickets:
            if action == "Stop":
                ticket.stop()
            elif action in ("Continue", "Retry"):
                ticket.resume()
        return {}
