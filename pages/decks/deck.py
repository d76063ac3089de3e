"""A deck, and its file: TOML that a person can read and edit."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import tomli_w

from gptcore.text import UnknownEncoding, decode, shortened
from pages import DISPLAY, NAMES

FORMAT, VERSION = "transformer-lab-deck", 1
MAX_SLIDES, MAX_FILE_BYTES = 100, 8 * 2**20  # room for the fullest deck
MAX_CHARACTERS = {"link": 30_000, "title": 120, "notes": 4000}
_HEADING = re.compile(r"(?m)^(?=\[\[slides\]\])")


def checked_text(name: str, text: object) -> str:
    if not isinstance(text, str):
        raise ValueError(f"Its {name} must be text, in quotes.")
    if len(text) > MAX_CHARACTERS[name]:
        raise ValueError(f"Its {name} can have up to {MAX_CHARACTERS[name]:,} characters.")
    return text.replace("\r\n", "\n").encode(errors="replace").decode()  # no lone surrogates


def _require_known(table: Mapping[str, Any], known: Sequence[str]) -> None:
    if unknown := [shortened(name) for name in table if name not in known]:
        raise ValueError(f"It has “{unknown[0]}”, which is not one of {', '.join(known)}.")


def link_to(page: str, settings: Mapping[str, str]) -> str:
    """How a view is presented is no part of a slide."""
    query = urlencode({name: text for name, text in settings.items() if name not in DISPLAY})
    return f"{page}?{query}".removesuffix("?")


@dataclass(frozen=True)
class Slide:
    link: str  # of a whole address, only the page and its settings are kept
    title: str = ""
    ask_first: bool = False
    notes: str = ""
    names: dict[str, str] = field(default_factory=dict)  # of the runs, texts and files it uses

    def __post_init__(self) -> None:
        for name in MAX_CHARACTERS:
            object.__setattr__(self, name, checked_text(name, getattr(self, name)))
        if self.page not in NAMES:
            raise ValueError(f"Its link names no page: “{shortened(self.page)}”.")
        if "deck" in self.settings and "present" not in self.settings:
            raise ValueError("Its link names a deck, not a view.")
        if not isinstance(self.ask_first, bool):
            raise ValueError("Its ask_first must be true or false.")
        if not isinstance(self.names, dict) or {*map(type, self.names.values())} - {str}:
            raise ValueError("Its names must be a table of texts.")
        object.__setattr__(self, "link", link_to(self.page, self.settings))

    @property
    def page(self) -> str:
        *folders, last = urlsplit(self.link).path.lower().split("/")
        return last or next((name for name in folders[-1:] if name in NAMES), NAMES[0])

    @property
    def settings(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.link).query, keep_blank_values=True))

    @classmethod
    def of(cls, entry: object) -> "Slide":
        if not isinstance(entry, dict) or "link" not in entry:
            raise ValueError("It has no link.")
        _require_known(entry, [each.name for each in fields(cls)])
        return cls(**entry)

    @property
    def entry(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}


@dataclass(frozen=True)
class Deck:
    title: str
    slides: Mapping[str, Slide]  # in order, each by a key that stays the same as it moves

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", checked_text("title", self.title))
        if len(self.slides) > MAX_SLIDES:
            raise ValueError(f"A deck can have up to {MAX_SLIDES} slides.")

    def to_toml(self) -> str:
        head = tomli_w.dumps({"format": FORMAT, "version": VERSION, "title": self.title})
        # One at a time, or short slides would be run together as inline tables.
        return head + "".join(
            "\n[[slides]]\n"
            + tomli_w.dumps({"slides": slide.entry}, multiline_strings=True).partition("\n")[2]
            for slide in self.slides.values()
        )


def read(data: bytes, name: str) -> tuple[Deck, list[str]]:
    """The slides that can be read, and what is wrong with each of the others."""
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{name} is larger than a deck can be, {MAX_FILE_BYTES >> 20} MB.")
    try:
        head, entries = _parse(decode(data).removeprefix("\ufeff"))
        if head.get("format") != FORMAT or not isinstance(head.get("version"), int):
            raise ValueError(f'A deck begins with format = "{FORMAT}" and a version.')
        if head["version"] > VERSION:
            raise ValueError(f"It has version {head['version']}, from a newer Transformer Lab.")
        _require_known(head, ("format", "version", "title", "slides"))
        slides, problems = {}, []
        for number, entry in enumerate(entries, 1):
            try:
                if isinstance(entry, ValueError):
                    raise entry
                slides[str(number)] = Slide.of(entry)
            except ValueError as error:
                problems.append(f"Slide {number} of {name} is damaged, so it is left out. {error}")
        return Deck(head.get("title", name), slides), problems
    except UnknownEncoding:
        raise ValueError(f"{name} cannot be opened as a deck. It is not UTF-8 text.") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} cannot be opened as a deck. {error}") from None


def _parse(text: str) -> tuple[dict[str, Any], list[object]]:
    """If the whole does not parse, each slide is read alone, and a damaged one is its error."""
    try:
        whole = tomllib.loads(text)
        return whole, slides if isinstance(slides := whole.get("slides", []), list) else [slides]
    except tomllib.TOMLDecodeError:
        head, *parts = _HEADING.split(text, MAX_SLIDES + 1)
    entries, line = list[object](), head.count("\n")
    for part in parts:
        try:
            entries.append(tomllib.loads("\n" * line + part)["slides"][0])  # at its own line
        except tomllib.TOMLDecodeError as error:
            entries.append(ValueError(f"{error}."))
        line += part.count("\n")
    return tomllib.loads(head), entries
