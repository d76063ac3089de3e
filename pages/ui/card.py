"""One viewer's request for one page: all that the browser draws, exports or asks to have done."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from gptcore import checkpoint
from gptcore.figures import Chart
from gptcore.figures.chart import to_json
from gptcore.figures.theme import DARK
from gptcore.library import Library, file_name
from gptcore.published import fetching
from gptcore.text import symbols_of
from gptcore.views import ModelSettings
from gptcore.workers.queue import Status
from pages.decks.main_control import main_control
from pages.decks.presenting import Presentation
from pages.decks.shelf import SHIPPED, Shelf
from pages.ui import link, runs, sidebar, workspace
from pages.ui.downloads import DOWNLOAD, Missing
from pages.ui.page import Asked, page_named
from pages.ui.widgets import Changes, Widget, for_settings

_HEAVY = 10**8  # parameters × context: about 10 ms for a forward pass
_NOT_COMPARED = "A model is pinned, but this view draws one model at a time."


class Card:
    def __init__(
        self,
        page: str,
        query: Mapping[str, str],
        viewer: str,
        tab: str,
        is_host: bool = False,
        is_export: bool = False,  # worked out beside what the tab shows, which must go on
    ) -> None:
        self.name, self.query, self.is_export = page, query, is_export
        self.workspace, here = workspace.enter(viewer, tab)
        self.page, self.library = page_named(page), Library(self.workspace.store)
        runs.carry_on(self.library, self.workspace)
        self.link = link.read(self.page, query, self.library)
        self.presentation = Presentation(page, self.link, query, self.library)
        unattended = is_export and bool(self.presentation.slide) and not self.link.display.present
        self.additions = self.page.additions(
            Asked(self.link.view, query, self.library, self.workspace, unattended)
        )
        self.view, self.error = self.additions.instead or self.link.view, self.presentation.lacking
        self.missing = self._missing(is_host)
        try:
            tasks = [] if self.additions.kept or self.missing or self.error else self.view.tasks()
        except ValueError as error:
            tasks, self.error = [], str(error)
        place, lasts = ("export", False) if is_export else (page, self.page.keeps_running)
        followed = runs.Followed(tasks, place, self.workspace, here, lasts)
        self.work = self.additions.kept or followed

    def _missing(self, is_host: bool) -> Missing | None:
        view = self.view
        if view.needs_download and not fetching.at_hand(view.needs_download):
            return Missing(view.needs_download, is_host)
        is_needed = self.link.awaited and view.reads == "weights" and not view.keeps_small
        return Missing(self.link.awaited, is_host) if is_needed else None

    @property
    def _why_small(self) -> list[str]:
        model, shown = self.link.model, self.view
        if not model.is_published or shown.model.is_published or shown.reads in ("text", "nothing"):
            return []
        name, times = model.weights_label, model.n_parameters // shown.model.n_parameters
        why = f"the view builds or trains models, and {name} is {times:,} times as large as it"
        return [f"This is a small model, not {name}: {why}."]

    @property
    def subject(self) -> ModelSettings:
        """The model on screen, which Pin and Save take."""
        return self.additions.subject or self.view.model

    @property
    def is_heavy(self) -> bool:
        models = filter(None, (self.view.model, self.view.pinned))
        return self.view.is_slow or any(
            model.n_parameters * model.context > _HEAVY for model in models
        )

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
        if self.missing:
            return None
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
        strip, query = chart.strip if chart else None, self._fitted
        missing, is_lacking = self.missing, bool(self.presentation.lacking)
        corrections = self.presentation.losses + asked.losses + asked.corrections * arriving
        facts = missing.facts if missing else chart.facts if chart else []
        return {
            "query": query,
            "unlinked": [name for name, control, _ in asked.view.controls() if not control.linked],
            "private": bool(added.kept and added.kept.runs)
            or asked.display.deck not in ("", *SHIPPED)
            or any(item in "".join(query.values()) for item in self.library.items),
            "subject": self.subject.link(),
            "corrections": [] if is_lacking else corrections,
            "display": asdict(asked.display),
            "presentation": self.presentation.described(),
            "header": self._header(),
            "controls": [*for_settings(asked.view, "popover"), *added.widgets],
            "sidebar": sidebar.widgets(asked, self.library, self.subject),
            "below": added.below,
            "error": error,
            "finding": missing.finding if missing else chart.finding if chart else "",
            "figure": chart and (chart.svg or to_json(chart.spec())),
            "minSize": chart and chart.min_size,
            "dark": DARK,
            "facts": [asdict(fact) for fact in facts],
            "strip": strip and asdict(strip) | {"text": symbols_of(strip.text)},
            "caption": "" if missing or is_lacking else view.caption + added.caption,
            "pinned": view.comparison or _NOT_COMPARED * bool(asked.pinned),
            "notes": [] if missing or is_lacking else [*self._why_small, *view.notes, *added.notes],
            "activity": asdict(missing.activity if missing else runs.activity(self.work, statuses)),
            "code": view.code(),
        } | (self._for_export(chart) if self.is_export and chart else {})

    @property
    def _fitted(self) -> dict[str, str]:
        if self.presentation.lacking:  # nothing may stand in for what a slide shows
            return dict(self.query)
        return self.link.query(self.page) | dict(self.additions.link)

    def _for_export(self, chart: Chart) -> dict[str, Any]:
        tasks = self.work.tasks if isinstance(self.work, runs.Followed) else []
        main = main_control(self.view, [task.seconds for task in tasks])
        return {
            "main": None if self.additions.is_fixed else main,
            "footer": self.view.footer + self.additions.caption,
            "file": self.view.file_name(chart),
        }

    def _header(self) -> list[Widget]:
        options = [(kind.title, {"view": name}) for name, kind in self.page.views.items()]
        views = {"kind": "segments", "name": "view", "label": "View", "options": options}
        return self.presentation.header(views | {"value": self.link.view.title})

    def export(self, kind: str) -> tuple[str, str | bytes]:
        """A kept item's file, or the figure's. For a picture, that is a slide to be drawn."""
        if item := self.library.items.get(kind):
            if item.kind == "text":
                corpus = self.library.corpus(item.id)
                return file_name(item), corpus.decode(corpus.ids)
            weights = self.library.weights(item)
            data = checkpoint.model_to_bytes(weights.model, weights.vocabulary, weights.origin)
            return file_name(item), data
        if kind not in ("png", "svg", "csv", "picture"):
            raise ValueError("That has been deleted.")
        if not (chart := self._chart(self.work.statuses())):
            raise ValueError("There is no figure to export yet.")
        footer = self.view.footer + self.additions.caption
        name, is_titled = self.view.file_name(chart), self.query.get("title") != "false"
        if kind == "csv":
            return f"{name}.csv", chart.csv()
        spec = chart.picture() if kind == "picture" else chart.slide(footer, is_titled)
        return f"{name}{'-untitled' * (not is_titled)}.{kind}", to_json(spec)

    def _add_to_deck(self, deck: str) -> Changes:
        settings = self._fitted | dict(self.additions.slide)
        name, added = Shelf(self.library).add(deck, self.name, settings)
        return {"deck": name, "title": added.title, "slides": len(added.slides)}

    def act(self, action: str, *arguments: Any) -> Changes:
        """Do what a button or a click on the figure asks, and return the settings it changes."""
        actions: dict[str, Callable[..., Changes | None]] = {
            "pick": self.view.picked,
            sidebar.PIN: lambda: {"pin": link.pin_of(self.subject), **self.view.pinning()},
            "Add to deck": self._add_to_deck,
            "Stop": self.work.stop,
            "Continue": self.work.resume,
            "Retry": self.work.resume,
            **({"Run again": self.work.again} if isinstance(self.work, runs.Followed) else {}),
            **self.additions.actions,
            **(dict.fromkeys((DOWNLOAD, "Retry"), self.missing.start) if self.missing else {}),
        }
        if action not in actions:
            raise ValueError(f"“{action}” was not done: the page had changed.")
        return actions[action](*arguments) or {}
