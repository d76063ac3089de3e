import json
import time
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash


def entry():
    from app import main

    main()


class Visit:
    """A page opened from a link, without a browser."""

    def __init__(self, link):
        path, _, query = link.partition("?")
        self.app = AppTest.from_function(entry, default_timeout=60)
        self.app.query_params.update(parse_qsl(query, keep_blank_values=True))
        self.go(path)

    def go(self, path):
        self.app._page_hash = calc_hash(path) if path else ""
        return self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception
        return self

    def set(self, name, value):
        key = f"{name}-setting"
        kinds = (
            "slider",
            "select_slider",
            "selectbox",
            "toggle",
            "text_input",
            "number_input",
            "button_group",
        )
        next(w for kind in kinds for w in self.app.get(kind) if w.key == key).set_value(value)
        return self.run()

    def press(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    def finished(self):
        deadline = time.monotonic() + 180
        while self.frame["poll"]:
            assert time.monotonic() < deadline
            time.sleep(0.3)
            self.run()
        return self

    @property
    def frame(self):
        return json.loads(self.app.get("bidi_component")[0].proto.bytes)

    @property
    def html(self):
        return " ".join(element.proto.body for element in self.app.get("html"))


@pytest.fixture
def visit():
    return Visit
