"""The view as a link. Every setting is kept as the text it has in the URL."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

T = TypeVar("T")

MODEL_SETTINGS = ("width", "layers", "heads", "context", "tied", "seed")
# These follow the viewer from page to page; every other setting belongs to one page.
SHARED = (*MODEL_SETTINGS, "weights", "corpus", "pin", "present", "settings", "text", "window")


@dataclass
class Link:
    page: str | None = None
    values: dict[tuple[str | None, str], str] = field(default_factory=dict)
    shown: dict[str, str] = field(default_factory=dict)  # what this run puts in the URL
    notes: list[str] = field(default_factory=list)
    widgets: dict[str, object] = field(default_factory=dict)  # those drawn in this run
    last_widgets: dict[str, object] = field(default_factory=dict)
    secret: str = field(default_factory=secrets.token_hex)  # names this tab to express.py
    dragged: dict[str, str] = field(default_factory=dict)  # a slider still in the viewer's hand
    is_preview: bool = False
    queues_work: bool = False  # too costly to preview
    changed: bool = False  # since the last full run began

    def begin(self, page: str) -> None:
        context = get_script_run_ctx()
        went_back = bool(context and context.is_history_navigation and st.query_params)
        arriving = self.page is None or went_back
        self.last_widgets, self.widgets = self.widgets if page == self.page else {}, {}
        self.page = page
        if arriving:
            self.values = {k: v for k, v in self.values.items() if k[0] not in (None, page)}
            self.values |= {self._key(name): text for name, text in st.query_params.items()}
        self.shown, self.notes, self.changed, self.queues_work = {}, [], False, False

    def _key(self, name: str) -> tuple[str | None, str]:
        return (None if name in SHARED else self.page, name)

    def read(self, name: str, default: T, parse: Callable[[str], T]) -> T:
        """A value that `parse` refuses is explained to the viewer and replaced."""
        value = default
        if (text := self.values.get(self._key(name))) is not None:
            try:
                value = parse(text)
            except ValueError as problem:
                value = problem.nearest if isinstance(problem, Unfit) else default
                quoted = _shortened(text)
                used = _shortened(as_text(value)) or "none"
                self.notes.append(f"“{quoted}” does not work for {name}: {problem}. Using {used}.")
                self.values[self._key(name)] = as_text(value)
        if value != default or name in MODEL_SETTINGS:
            self.shown[name] = as_text(value)
        return value

    def set(self, **settings: object) -> None:
        """None puts a setting back to its default."""
        self.changed = True
        for name, value in settings.items():
            if value is None:
                self.values.pop(self._key(name), None)
            else:
                self.values[self._key(name)] = as_text(value)

    def forget(self, *names: str) -> None:
        """Put settings back to their defaults on every page."""
        self.values = {key: text for key, text in self.values.items() if key[1] not in names}

    @contextmanager
    def previewing(self) -> Iterator["Link"]:
        """For this thread, a throwaway copy with the dragged slider's value in it."""
        trying = {self._key(name): text for name, text in self.dragged.items()}
        copy = replace(
            self, values=self.values | trying, shown=dict(self.shown), notes=[], is_preview=True
        )
        token = _preview.set(copy)
        try:
            yield copy
        finally:
            _preview.reset(token)

    def publish(self) -> None:
        if self.shown != st.query_params.to_dict():
            st.query_params.from_dict(self.shown)


_preview: ContextVar[Link | None] = ContextVar("preview", default=None)


class Unfit(ValueError):
    """A value that is wrong, but near one that works."""

    def __init__(self, reason: str, nearest: object) -> None:
        super().__init__(reason)
        self.nearest: Any = nearest


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)


def current() -> Link:
    # Reading the session first lets Streamlit stop a run that a newer one has replaced.
    stored = st.session_state.setdefault("link", Link())
    return _preview.get() or stored


def _shortened(text: str) -> str:
    return text if len(text) <= 32 else "…" + text[-32:]
