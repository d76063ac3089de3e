"""The decks that a viewer can present: their own, in the store, and the shipped lectures."""

import json
import re
import secrets
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from gptcore.assets import ASSETS
from gptcore.library import Library
from gptcore.store import Item
from pages import NAMES, TITLES
from pages.decks import deck as files
from pages.decks.deck import Deck, Slide, link_to
from pages.ui.link import LOST
from pages.ui.page import page_named

SHIPPED = ("short", "long")
_ITEM = re.compile(r"\b(?:run|text|file)-[0-9a-f]{8}\b")
_NAMING_ITEMS = ("weights", "corpus", "pin", "run", "ticked")
_editing = threading.RLock()


@cache
def shipped(name: str) -> Deck:
    return files.read((ASSETS / "decks" / f"{name}.toml").read_bytes(), name)[0]


def view_of(slide: Slide) -> str:
    views, asked = page_named(slide.page).views, slide.settings.get("view", "")
    return asked if asked in views else next(iter(views))


def _kept(item: Item) -> Deck:
    return Deck(item.name, {key: Slide(**entry) for key, entry in item.about.items()})


def _entries(deck: Deck) -> dict[str, Any]:
    return {key: slide.entry for key, slide in deck.slides.items()}


def _items_in(settings: Mapping[str, str]) -> list[str]:
    return _ITEM.findall(" ".join(settings.get(name, "") for name in _NAMING_ITEMS))


class Shelf:
    def __init__(self, library: Library) -> None:
        self.library, self.store = library, library.store

    def _own(self) -> dict[str, Item]:
        """Newest first, and as they are now: another tab may be editing."""
        return {item.id: item for item in self.store.items("deck")}

    def get(self, name: str) -> Deck | None:
        if name in SHIPPED:
            return shipped(name)
        return _kept(item) if (item := self._own().get(name)) else None

    def require(self, name: str) -> Deck:
        if not (deck := self.get(name)):
            raise ValueError(f"A deck {LOST}.")
        return deck

    def lacking(self, slide: Slide, settings: Mapping[str, str]) -> str:
        """A sentence on what these settings of a slide use, if this viewer does not have it."""
        lost = [item for item in _items_in(settings) if item not in self.library.items]
        named = [f"the {i.partition('-')[0]} “{slide.names.get(i, i)}”" for i in lost]
        return f"This slide needs {' and '.join(named)}, which {LOST}." * bool(lost)

    def listing(self) -> list[dict[str, Any]]:
        decks = {name: _kept(item) for name, item in self._own().items()}
        decks |= {name: shipped(name) for name in SHIPPED}
        return [
            {"name": name, "title": deck.title, "own": name not in SHIPPED}
            | {"slides": [self._listed(*each) for each in deck.slides.items()]}
            for name, deck in decks.items()
        ]

    def _listed(self, key: str, slide: Slide) -> dict[str, Any]:
        settings, view = slide.settings, page_named(slide.page).views[view_of(slide)]
        own = ", ".join(f"{n} {slide.names.get(v, v)}" for n, v in settings.items() if n != "view")
        label = f"{TITLES[NAMES.index(slide.page)]}: {view.title}"
        lacking = self.lacking(slide, settings)
        return vars(slide) | {"key": key, "label": label, "settings": own, "problem": lacking}

    def create(self, deck: Deck) -> str:
        about = _entries(deck)
        return self.store.add("deck", deck.title, "", about, room=len(json.dumps(about)))

    def _edit(self, name: str, change: Callable[[Deck], Deck]) -> Deck:
        if name in SHIPPED:
            raise ValueError("This lecture ships with the dashboard. Make a copy to change it.")
        with _editing:
            deck = change(before := self.require(name))
            about = json.dumps(_entries(deck))
            if (growth := len(about) - len(json.dumps(_entries(before)))) > 0:
                self.store.require_room(0, growth)
            self.store.update(name, name=deck.title, about=about, bytes=len(about))
        return deck

    def _edit_slides(self, name: str, key: str, change: Callable[[dict[str, Slide]], Any]) -> None:
        def edited(deck: Deck) -> Deck:
            if key not in (slides := dict(deck.slides)):
                raise ValueError("That slide has been removed, perhaps in another tab.")
            return replace(deck, slides=change(slides))

        self._edit(name, edited)

    def add(self, name: str, page: str, settings: Mapping[str, str]) -> tuple[str, Deck]:
        """To that deck of the viewer's, or else their newest, or else a new one."""
        items = self.library.items
        names = {item: items[item].name for item in _items_in(settings) if item in items}
        new = {secrets.token_hex(4): Slide(link_to(page, settings), names=names)}
        with _editing:
            own = self._own()
            name = name if name in own else next(iter(own), "") or self.new()
            return name, self._edit(name, lambda deck: replace(deck, slides={**deck.slides, **new}))

    def new(self) -> str:
        count = len(self._own())
        return self.create(Deck("My deck" + f" {count + 1}" * bool(count), {}))

    def copy(self, name: str) -> str:
        deck = self.require(name)
        return self.create(replace(deck, title=f"{deck.title[:110]} (copy)"))

    def retitle(self, name: str, title: str) -> None:
        self._edit(name, lambda deck: replace(deck, title=title))

    def delete(self, name: str) -> None:
        if name in self._own():
            self.store.delete(name)

    def write(self, name: str, key: str, part: str, new: Any, was: Any) -> None:
        """If another tab has changed the text since it `was` seen, both versions are kept."""

        def written(slides: dict[str, Slide]) -> dict[str, Slide]:
            kept, joint = slides[key].entry.get(part), "\n" if part == "notes" else " / "
            is_clash = isinstance(kept, str) and kept not in (was, new)
            entry = slides[key].entry | {part: f"{kept}{joint}{new}" if is_clash else new}
            return slides | {key: Slide.of(entry)}

        self._edit_slides(name, key, written)

    def move(self, name: str, key: str, place: int) -> None:
        def moved(slides: dict[str, Slide]) -> dict[str, Slide]:
            order = [other for other in slides if other != key]
            order.insert(max(0, place), key)
            return {each: slides[each] for each in order}

        self._edit_slides(name, key, moved)

    def remove(self, name: str, key: str) -> None:
        self._edit_slides(name, key, lambda slides: {k: s for k, s in slides.items() if k != key})
