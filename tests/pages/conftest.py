import json
import time
import uuid
from urllib.parse import parse_qsl

import pytest

from gptcore.library import Library
from pages import SHARED
from pages.ui import workspace
from pages.ui.card import Card


class Visit:
    """A page opened from a link, without a browser."""

    def __init__(self, link, viewer=None, is_host=False):
        self.is_host, self.is_export = is_host, False
        path, _, query = link.partition("?")
        self.who = (viewer or uuid.uuid4().hex, uuid.uuid4().hex)
        self.page, self.asked = path or "model", dict(parse_qsl(query, keep_blank_values=True))
        self.look(arriving=True)

    @property
    def card(self):
        return Card(self.page, self.asked, *self.who, self.is_host, self.is_export)

    @property
    def library(self):
        return Library(workspace.enter(*self.who)[0].store)

    def look(self, arriving=False):
        self.screen = json.loads(json.dumps(self.card.screen(arriving)))
        return self

    def go(self, page):
        self.page = page
        self.asked = {name: v for name, v in self.asked.items() if name in SHARED}
        return self.look()

    def set(self, **changes):
        self.asked = {name: str(v) for name, v in (self.asked | changes).items() if v is not None}
        return self.look()

    def widget(self, label):
        widgets = [w for part in ("header", "controls", "sidebar") for w in self.screen[part]]
        widgets += [inner for w in widgets for inner in w.get("inside", ())]
        return next(widget for widget in widgets if widget.get("label") == label)

    def choose(self, label, option):
        return self.set(**dict(self.widget(label)["options"])[option])

    def press(self, label):
        return self.set(**self.widget(label)["changes"])

    def act(self, *action):
        return self.set(**self.card.act(*action))

    def chosen(self, label):
        menu = self.widget(label)
        return menu["options"][menu["value"]][0] if menu["value"] >= 0 else menu["otherwise"]

    def finished(self):
        deadline = time.monotonic() + 180
        while self.screen["activity"]["poll_ms"]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
            self.look()
        return self


@pytest.fixture
def visit():
    return Visit
