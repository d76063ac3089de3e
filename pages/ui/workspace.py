"""What the server remembers about a viewer between requests. Their work itself is in the store."""

import hashlib
import threading
import time
from dataclasses import dataclass, field

from gptcore.store import Store
from gptcore.views import ModelSettings
from gptcore.views.tasks import Task
from gptcore.workers.queue import Ticket

ABSENT_AFTER = 90  # seconds; a browser lets a hidden tab call in only once a minute


@dataclass(eq=False)
class Tab:
    tickets: dict[str, dict[Task, Ticket]] = field(default_factory=dict)  # by page
    last_seen: float = 0.0

    def is_present(self) -> bool:
        return time.monotonic() - self.last_seen < ABSENT_AFTER


@dataclass(eq=False)
class Workspace:
    store: Store
    tabs: dict[str, Tab] = field(default_factory=dict)
    runs: dict[str, Ticket] = field(default_factory=dict)  # kept runs in the queue, by id
    checked: ModelSettings | None = None  # the model whose overfit check was asked for

    @property
    def is_needed(self) -> bool:
        present = any(tab.is_present() for tab in self.tabs.values())
        return present or any(ticket.status().active for ticket in tuple(self.runs.values()))


_workspaces: dict[str, Workspace] = {}
_lock = threading.Lock()


def enter(viewer: str, tab: str) -> tuple[Workspace, Tab]:
    """A viewer's workspace and one of their tabs, which is marked as present."""
    with _lock:
        if viewer not in _workspaces:
            for other in [name for name, each in _workspaces.items() if not each.is_needed]:
                del _workspaces[other]
            # The store holds a digest, so that a copy of it gives nobody's cookie away.
            _workspaces[viewer] = Workspace(Store(hashlib.sha256(viewer.encode()).hexdigest()))
        workspace = _workspaces[viewer]
        here = workspace.tabs.get(tab) or Tab()
        here.last_seen = time.monotonic()
        workspace.tabs = {n: t for n, t in workspace.tabs.items() if t.is_present()} | {tab: here}
        return workspace, here
