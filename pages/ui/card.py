"""One viewer's request for one page: all that the browser draws, exports or asks to have done."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from gptcore import checkpoint
from gptcore.figures import Chart
from gptcore.figures.chart import to_json
from gptcore.figures.theme import DARK
from gptcore.library import Library, file_name
from gptcore.text import visible
from gptcore.views import ModelSettings
from gptcore.workers.queue import Status
from pages.ui import link, runs, sidebar, workspace
from pages.ui.page import Asked, page_named
from pages.ui.widgets import Changes, Widget, button, for_settings

_HEAVY = 10**8  # parameters × context: about 10 ms for a forward pass
_NOT_COMPARED = "A model is pinned, but this view draws one model at a time."


class Card:
    def __init__(self, page: str, query: Mapping[str, str], viewer: str, tab: str) -> None:
        self.workspace, here = workspace.enter(viewer, tab)
        self.page, self.library = page_named(page), Library(self.workspace.store)
        runs.carry_on(self.library, self.workspace)
        self.link = link.read(self.page, query, self.library)
        self.additions = self.page.additions(
            Asked(self.link.view, query, self.library, self.workspace)
        )
        self.view, self.error = self.additions.instead or self.link.view, ""
        try:
            tasks = [] if self.additions.kept else self.view.tasks()
        except ValueError as error:
            tasks, self.error = [], str(error)
        followed = runs.Followed(tasks, page, self.workspace, here, self.page.keeps_running)
        self.work = self.additions.kept or followed

    @property
    def subject(self) -> ModelSettings:
        """The model on screen, which Pin and Save take."""
        return self.additions.subject or self.view.model

    @property
    def is_heavy(self) -> bool:
        models = filter(None, (self.view.model, self.view.pinned))
        return any(model.n_parameters * model.context > _HEAVY for model in models)

    @property
    def is_starting(self) -> bool:
        """Whether a moment's wait should give a first result, or all of a short one."""
        if not isinstance(self.work, runs.Followed):
            return False
        awaited = zip(
            self.work.tasks[: max(1, self.view.needs)], self.work.statuses(), strict=False
        )
        return any(
            status.active and (status.latest is None or (not task.windows and task.seconds < 0.3))
            for task, status in awaited
        )

    def _chart(self, statuses: Sequence[Status]) -> Chart | None:
        if self.error:
            raise ValueError(self.error)
        results: Sequence[Any] = [status.latest for status in statuses]
        if self.additions.results:
            results = self.additions.results(statuses)
        elif isinstance(self.work, runs.Followed):
            results = [
                task.halted(status.latest)
                if status.state == "stopped" and status.latest
                else status.latest
                for task, status in zip(self.work.tasks, statuses, strict=True)
            ]
        return None if None in results[: self.view.needs] else self.view.figure(*results)

    def screen(self, arriving: bool) -> dict[str, Any]:
        """Corrections are for links from elsewhere: our own controls just move with each other."""
        view, asked, added, statuses = self.view, self.link, self.additions, self.work.statuses()
        chart, error = None, ""
        try:
            chart = self._chart(statuses)
        except ValueError as problem:
            error = str(problem)
        strip, query = chart.strip if chart else None, asked.query(self.page) | dict(added.link)
        return {
            "query": query,
            "unlinked": [name for name, control, _ in asked.view.controls() if not control.linked],
            "private": bool(added.kept and added.kept.runs)
            or any(item in "".join(query.values()) for item in self.library.items),
            "subject": self.subject.link(),
            "corrections": asked.losses + asked.corrections * arriving,
            "display": asdict(asked.display),
            "header": self._header(),
            "controls": [*for_settings(asked.view, "popover"), *added.widgets],
            "sidebar": sidebar.widgets(asked, self.library, self.subject),
            "below": added.below,
            "error": error,
            "finding": chart.finding if chart else "",
            "figure": chart and (chart.svg or to_json(chart.spec())),
            "minSize": chart and chart.min_size,
            "dark": DARK,
            "facts": [asdict(fact) for fact in chart.facts] if chart else [],
            "strip": strip and asdict(strip) | {"text": list(visible(strip.text))},
            "caption": view.caption + added.caption,
            "pinned": view.comparison or _NOT_COMPARED * bool(asked.pinned),
            "notes": [*view.notes, *added.notes],
            "activity": asdict(runs.activity(self.work, statuses)),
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
            *for_settings(self.link.display, "popover"),
            button(
                "Exit" if presenting else "Present", {"present": not presenting}, name="present"
            ),
        ]

    def export(self, kind: str) -> tuple[str, str | bytes]:
        """A kept item's file, or the figure's. For a picture, that is a slide to be drawn."""
        if item := self.library.items.get(kind):
            if item.kind == "text":
                corpus = self.library.corpus(item.id)
                return file_name(item), corpus.decode(corpus.ids)
            weights = self.library.weights(item)
            data = checkpoint.model_to_bytes(weights.model, weights.vocabulary, weights.origin)
            return file_name(item), data
        if kind not in ("png", "svg", "csv"):
            raise ValueError("That has been deleted.")
        if not (chart := self._chart(self.work.statuses())):
            raise ValueError("There is no figure to export yet.")
        footer = self.view.footer + self.additions.caption
        contents = chart.csv() if kind == "csv" else to_json(chart.slide(footer))
        return f"{self.view.file_name(chart)}.{kind}", contents

    def act(self, action: str, *arguments: Any) -> Changes:
        """Do what a button or a click on the figure asks, and return the settings it changes."""
        actions: dict[str, Callable[..., Changes | None]] = {
            "pick": self.view.picked,
            sidebar.PIN: lambda: {"pin": link.pin_of(self.subject), **self.view.pinning()},
            "Stop": self.work.stop,
            "Continue": self.work.resume,
            "Retry": self.work.resume,
            **({"Run again": self.work.again} if isinstance(self.work, runs.Followed) else {}),
            **self.additions.actions,
        }
        if action not in actions:
            raise ValueError(f"“{action}” was not done: the page had changed.")
        return actions[action](*arguments) or {}
