"""What belongs to one viewer and to nobody else: their text, their model file and their run."""

import threading
import time
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from gptcore import Corpus, pretrained
from gptcore.describe import describe
from gptcore.jobs import Ticket
from gptcore.training import Progress
from gptcore.views import ModelSettings, Training, Weights
from gptcore.views.tasks import Task

BUDGET_BYTES = 500 * 2**20
ABSENT_AFTER = 90  # seconds; a browser lets a hidden tab call in only once a minute
KEPT = "kept"
PRIVATE_WEIGHTS = {"mine": "My run", "file": "Uploaded file", KEPT: "Pinned weights"}
RUN_FILE = "my-run.safetensors"


@dataclass(frozen=True, eq=False)
class Run:
    view: Training
    ticket: Ticket[Progress]
    key: str = field(default_factory=lambda: uuid4().hex)

    @property
    def weights(self) -> Weights | None:
        if not (progress := self.ticket.latest):
            return None
        step, model = progress.val_steps[-1], self.view.model
        label, code = f"My run, step {step:,}", f"views.Weights.from_file({RUN_FILE!r})"
        key = f"{self.key} {step}"
        return Weights(progress.model, model.vocabulary, label, "mine", code, model.seed, key)


@dataclass(eq=False)
class Present:
    last_seen: float = field(default_factory=time.monotonic, kw_only=True)

    def is_present(self) -> bool:
        return time.monotonic() - self.last_seen < ABSENT_AFTER


@dataclass(eq=False)
class Tab(Present):
    tickets: dict[str, dict[Task, Ticket[Any]]] = field(default_factory=dict)  # by page


@dataclass(eq=False)
class Workspace(Present):
    text: Corpus | None = None
    upload: Weights | None = None
    run: Run | None = None
    kept: Weights | None = None
    checked: ModelSettings | None = None  # the model whose overfit check was asked for
    tabs: dict[str, Tab] = field(default_factory=dict)

    def weights(self) -> dict[str, Weights]:
        """Those on offer, by their names in a link."""
        own = (self.run and self.run.weights, self.upload, self.kept)
        return {w.name: w for w in (*map(Weights.shipped, pretrained.STAGES), *own) if w}

    @property
    def held_bytes(self) -> int:
        texts = {self.text, self.run and self.run.view.model.corpus} - {Corpus.tiny_shakespeare()}
        configs = [each.model.config for each in (self.upload, self.kept) if each]
        configs += [self.run.view.model.config] if self.run else []
        models = sum(4 * describe(config).n_parameters for config in configs)
        return models + sum(text.ids.nbytes for text in texts if text)


_workspaces: dict[str, Workspace] = {}
_lock = threading.Lock()


def enter(viewer: str, tab: str) -> tuple[Workspace, Tab]:
    """A viewer's workspace and one of their tabs, both marked as present."""
    with _lock:
        if viewer not in _workspaces:
            for other in [
                n for n, w in _workspaces.items() if not (w.is_present() or w.held_bytes)
            ]:
                del _workspaces[other]
        workspace = _workspaces.setdefault(viewer, Workspace())
        workspace.tabs = {name: each for name, each in workspace.tabs.items() if each.is_present()}
        here = workspace.tabs.setdefault(tab, Tab())
        workspace.last_seen = here.last_seen = time.monotonic()
        return workspace, here


def make_room(needed: int) -> None:
    """Drop the work of those who left longest ago, but never of anyone still here."""
    with _lock:
        excess = needed + sum(w.held_bytes for w in _workspaces.values()) - BUDGET_BYTES
        for name, workspace in sorted(_workspaces.items(), key=lambda item: item[1].last_seen):
            if excess > 0 and not workspace.is_present():
                excess -= _workspaces.pop(name).held_bytes
    if excess > 0:
        raise ValueError(
            "The server has no room for more texts and models just now. Try again later."
        )
