"""What the deck editor asks of the server."""

import json
from collections.abc import Callable
from typing import Any

from gptcore.library import Library
from pages.decks import deck as files
from pages.decks.shelf import Shelf
from pages.ui import workspace


def answer(action: str, body: bytes, name: str, who: tuple[str, str]) -> dict[str, Any] | bytes:
    """A file, or the decks as they are after the action. `name` is that of a deck or a file."""
    if action == "powerpoint":
        from pages.decks.powerpoint import Sheet, powerpoint  # slow to import

        return powerpoint(name, [Sheet(**sheet) for sheet in json.loads(body)])
    shelf = Shelf(Library(workspace.enter(*who)[0].store))
    if action == "save":
        return shelf.require(name).to_toml().encode()
    edits: dict[str, Callable[..., str | None]] = {
        "list": lambda name: None,
        "new": lambda name: shelf.new(),
        "copy": shelf.copy,
        "retitle": shelf.retitle,
        "delete": shelf.delete,
        "write": shelf.write,
        "move": shelf.move,
        "remove": shelf.remove,
    }
    made: str | None
    if action == "open":
        deck, problems = files.read(body, name)
        made = shelf.create(deck)
    elif action in edits:
        made, problems = edits[action](name, *json.loads(body)), []
    else:
        raise ValueError(f"“{action}” is not something to do to a deck.")
    return {"made": made, "problems": problems, "decks": shelf.listing()}
