"""What belongs to one viewer and to nobody else: their text, their model file and their run."""

import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gptcore import GPT, Corpus, GPTConfig, Vocabulary
from gptcore.jobs import Ticket
from gptcore.training import Progress
from pages.ui.server import VIEWER_COOKIE

if TYPE_CHECKING:
    from pages.ui.lab import Weights

BUDGET_BYTES = 500 * 2**20
GRACE_SECONDS = 30  # long enough for a reload or a dropped connection


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    model: GPT
    vocabulary: Vocabulary
    fingerprint: str


@dataclass(frozen=True, eq=False)
class Run:
    ticket: Ticket[Progress]
    config: GPTConfig
    seed: int
    steps: int
    corpus: Corpus


@dataclass(eq=False)
class Workspace:
    text: Corpus | None = None
    upload: Upload | None = None
    run: Run | None = None
    kept: "Weights | None" = None
    sessions: set[str] = field(default_factory=set)
    last_seen: float = field(default_factory=time.monotonic)

    def present(self) -> bool:
        if any(map(_is_connected, tuple(self.sessions))):
            self.last_seen = time.monotonic()
        return time.monotonic() - self.last_seen < GRACE_SECONDS

    @property
    def held_bytes(self) -> int:
        texts = {self.text, self.run and self.run.corpus} - {Corpus.tiny_shakespeare()}
        configs = [each.model.config for each in (self.upload, self.kept) if each]
        configs += [self.run.config] if self.run else []
        return sum(t.ids.nbytes for t in texts if t) + sum(4 * c.n_parameters for c in configs)


_workspaces: dict[str, Workspace] = {}
_lock = threading.Lock()


def _is_connected(session: str) -> bool:
    return runtime.exists() and bool(runtime.get_instance().is_active_session(session))


def _session() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""


def while_connected() -> Callable[[], bool]:
    session = _session()
    return lambda: _is_connected(session)


def current() -> Workspace:
    """Found by the browser's cookie, so it outlives a reload. Without one it lasts for the tab."""
    if "workspace" not in st.session_state:
        cookie = st.context.cookies.get(VIEWER_COOKIE)
        st.session_state["workspace"] = (
            cookie if isinstance(cookie, str) and cookie else uuid.uuid4().hex
        )
    with _lock:
        if (name := st.session_state["workspace"]) not in _workspaces:
            for other in [n for n, w in _workspaces.items() if not (w.held_bytes or w.present())]:
                del _workspaces[other]
            _workspaces[name] = Workspace()
        workspace = _workspaces[name]
    workspace.sessions = {*filter(_is_connected, workspace.sessions), _session()}
    workspace.last_seen = time.monotonic()
    return workspace


def make_room(needed: int) -> None:
    """Drop the work of those who left longest ago, but never of anyone still here."""
    with _lock:
        excess = needed + sum(w.held_bytes for w in _workspaces.values()) - BUDGET_BYTES
        for name, workspace in sorted(_workspaces.items(), key=lambda item: item[1].last_seen):
            if excess > 0 and not workspace.present():
                excess -= _workspaces.pop(name).held_bytes
    if excess > 0:
        raise ValueError(
            "The server has no room for more texts and models just now. Try again later."
        )
