"""What a page is: its views, and whatever it adds to them for one viewer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from gptcore.library import Library
from gptcore.views import ModelSettings, View
from gptcore.workers.queue import Status
from pages.ui.runs import Kept
from pages.ui.widgets import Changes, Widget
from pages.ui.workspace import Workspace


@dataclass(frozen=True)
class Asked:
    view: View
    query: Mapping[str, str]
    library: Library
    workspace: Workspace
    unattended: bool = False  # for a deck's export, with nobody to press a button


@dataclass(frozen=True)
class Additions:
    instead: View | None = None  # to draw in place of the view that the controls describe
    widgets: Sequence[Widget] = ()
    below: Sequence[Widget] = ()  # under the figure, where they take none of its room
    actions: Mapping[str, Callable[..., Changes | None]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    caption: str = ""  # added to the view's, in exports too
    link: Mapping[str, str] = field(default_factory=dict)
    slide: Mapping[str, str] = field(default_factory=dict)  # what a deck must add to see the same
    subject: ModelSettings | None = None  # what Pin and Save take, if not the view's model
    is_fixed: bool = False  # the figure does not follow the controls, which set up a run
    kept: Kept | None = None  # these runs stand in for the view's tasks
    results: Callable[[Sequence[Status]], Sequence[Any]] | None = None  # if not one for each task


@dataclass(frozen=True)
class Page:
    views: Mapping[str, type[View]]  # by their names in a link
    additions: Callable[[Asked], Additions] = lambda asked: Additions()
    model_for: Callable[[type[View], ModelSettings, Mapping[str, str], Library], ModelSettings] = (
        lambda kind, model, query, library: model
    )
    keeps_running: bool = False  # while the tab shows another page
    opens_on: str = ""  # shipped weights to show until the viewer chooses a model


def page_named(name: str) -> Page:
    page: Page = import_module(f"pages.{name.replace('-', '_')}").PAGE
    return page
