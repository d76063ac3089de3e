"""Where a presentation stands, and where its clicker can go."""

from collections.abc import Mapping
from typing import Any

from gptcore.library import Library
from pages import NAMES
from pages.decks.shelf import Shelf, view_of
from pages.ui.link import LOST, Display, Link
from pages.ui.page import page_named
from pages.ui.widgets import Widget, button, for_settings

_EXIT = button("Exit", dict.fromkeys(Display().by_name()), name="present")


class Presentation:
    def __init__(self, page: str, link: Link, query: Mapping[str, str], library: Library) -> None:
        shelf, display = Shelf(library), link.display
        self.display, self.shown = display, (page, link.view_name)
        self.deck = shelf.get(display.deck) if display.deck else None
        self.slides = list(self.deck.slides.values()) if self.deck else []
        self.slide = next(iter(self.slides[display.slide - 1 :]), None)
        self.lacking = shelf.lacking(self.slide, query) if self.slide else ""

    @property
    def losses(self) -> list[str]:
        if not self.display.deck or self.slide:
            return []
        return [f"This deck has no slide {self.display.slide}." if self.deck else f"A deck {LOST}."]

    def header(self, views: Widget) -> list[Widget]:
        if not self.display.present:
            return [views, button("Present", {"present": True}, name="present")]
        turns = [button("Previous", does="previous"), button("Next", does="next")]
        switches = for_settings(self.display, "popover")
        if not self.slide:
            return [views, *turns, *switches, _EXIT]
        count = f"{self.display.slide} / {len(self.slides)}"
        reset = button("Reset", does="reset", hint="Back to this slide's own settings")
        place = {"kind": "remark", "name": "place", "value": count}
        return [place, *turns, reset, *switches, _EXIT]

    def described(self) -> dict[str, Any]:
        """The browser has every stop beforehand, so a hurried clicker never waits for a reply."""
        if not self.slide:
            pages = NAMES * self.display.present
            return {"stops": [(page, view) for page in pages for view in page_named(page).views]}
        slides = [{"link": slide.link, "ask_first": slide.ask_first} for slide in self.slides]
        # A click may have led to another view, which the title does not describe.
        title = self.slide.title * (self.shown == (self.slide.page, view_of(self.slide)))
        return {"slides": slides, "title": title, "notes": self.slide.notes}
