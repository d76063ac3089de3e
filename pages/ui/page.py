"""What a page is: its views, and whatever it adds to them for one viewer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from gptcore.jobs import Ticket
from gptcore.views import ModelSettings, View
from pages.ui.widgets import Changes, Widget
from pages.ui.workspace import Workspace


@dataclass(frozen=True)
class Additions:
    instead: View | None = None  # to draw in place of the view that the controls describe
    widgets: Sequence[Widget] = ()
    actions: Mapping[str, Callable[[], Changes | None]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    table: str = ""  # HTML of our own, for under the figure
    tickets: Sequence[Ticket[Any]] = ()  # for the tasks of `instead`, if the page holds them itself


@dataclass(frozen=True)
class Page:
    views: Mapping[str, type[View]]  # by their names in a link
    additions: Callable[[View, Workspace], Additions] = lambda view, workspace: Additions()
    model_for: Callable[[type[View], ModelSettings, Workspace], ModelSettings] | None = None
    keeps_running: bool = False  # while the tab shows another page


def page_named(name: str) -> Page:
    page: Page = import_module(f"pages.{name.replace('-', '_')}").PAGE
    return page
