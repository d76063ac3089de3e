"""Kept work on disk: a SQLite index, and a safetensors file for each item that has data."""

import json
import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

import platformdirs

from gptcore.checkpoint import write_atomically

VERSION = 1
MAX_BYTES, MAX_BYTES_EACH, MAX_ITEMS_EACH = 4 * 2**30, 2**30, 1000
Kind = Literal["text", "file", "run", "deck"]
_SCHEMA = """
CREATE TABLE IF NOT EXISTS items (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
    kind TEXT NOT NULL, name TEXT NOT NULL, about TEXT NOT NULL, bytes INTEGER NOT NULL,
    key TEXT NOT NULL, state TEXT NOT NULL, step INTEGER NOT NULL DEFAULT 0, curves TEXT
);
CREATE INDEX IF NOT EXISTS by_owner ON items (owner, kind);
"""
_connections = threading.local()


@dataclass(frozen=True)
class Item:
    id: str  # also its name in a link
    kind: Kind
    name: str
    key: str  # equal for equal contents
    state: str  # of a run: running, stopped or done
    step: int  # that its file was written at
    about_json: str

    @cached_property
    def about(self) -> dict[str, Any]:
        return json.loads(self.about_json)


def _home() -> Path:
    return Path(os.environ.get("GPTCORE_HOME") or platformdirs.user_data_dir("transformer-lab"))


@dataclass(frozen=True)
class Store:
    """One owner's part of the store. Nothing of anyone else's can be reached through it."""

    owner: str
    home: Path = field(default_factory=lambda: _home().resolve())

    @contextmanager
    def _index(self) -> Iterator[sqlite3.Connection]:
        """A transaction. If the disk fails it, what was kept before stays as it was."""
        try:
            opened = vars(_connections)
            if (name := str(self.home)) not in opened:
                opened[name] = self._open()
            with opened[name] as index:
                yield index
        except (sqlite3.DatabaseError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise ValueError(
                f"The store of runs and texts could not be used: {cause}. What it held is unharmed."
            ) from error

    def _open(self) -> sqlite3.Connection:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        index = sqlite3.connect(self.home / "store.sqlite", timeout=30)
        (version,) = index.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise sqlite3.DatabaseError(f"it has version {version}, from a newer Transformer Lab")
        if not version:
            index.executescript(f"PRAGMA journal_mode=WAL;{_SCHEMA}PRAGMA user_version={VERSION};")
        return index

    def _file(self, item: str) -> Path:
        return self.home / f"{item}.safetensors"

    def items(self, *kinds: Kind) -> list[Item]:
        """Of these kinds or of all, newest first."""
        kinds = kinds or get_args(Kind)
        listed = "SELECT id, kind, name, key, state, step, about FROM items WHERE owner = ?"
        listed += f" AND kind IN ({', '.join('?' * len(kinds))}) ORDER BY serial DESC"
        with self._index() as index:
            rows = index.execute(listed, (self.owner, *kinds))
            return [Item(*row) for row in rows]

    def require_room(self, items: int, size: int) -> None:
        totals = "SELECT total(bytes), total(bytes * (owner = ?1)), total(owner = ?1) FROM items"
        with self._index() as index:
            everyone, own, count = index.execute(totals, (self.owner,)).fetchone()
        if own + size > MAX_BYTES_EACH or count + items > MAX_ITEMS_EACH:
            raise ValueError(
                f"There is no room for this: each viewer can keep {MAX_BYTES_EACH >> 20:,} MB, in "
                f"{MAX_ITEMS_EACH:,} items. Delete some under Experiments, Runs."
            )
        if everyone + size > MAX_BYTES:
            raise ValueError(
                f"The store is full: it holds {MAX_BYTES >> 20:,} MB for all viewers together. "
                "Delete some of yours under Experiments, Runs."
            )

    def add(
        self, kind: Kind, name: str, key: str, about: Any, data: bytes = b"", room: int = 0
    ) -> str:
        """For an item that has no data, or none yet, `room` is set aside."""
        item, size = f"{kind}-{secrets.token_hex(4)}", len(data) or room
        self.require_room(1, size)
        state = "running" * (kind == "run")
        row = (item, self.owner, kind, name, json.dumps(about), size, key, state)
        columns = "id, owner, kind, name, about, bytes, key, state"
        with self._index() as index:
            index.execute(f"INSERT INTO items ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
            if data:
                write_atomically(self._file(item), data)
        return item

    def update(self, item: str, data: bytes = b"", **columns: object) -> None:
        """An item that has been deleted stays deleted."""
        changes = ", ".join(f"{name} = :{name}" for name in columns)
        with self._index() as index:
            found = index.execute(
                f"UPDATE items SET {changes} WHERE id = :id AND owner = :owner",
                columns | {"id": item, "owner": self.owner},
            ).rowcount
            if found and data:
                write_atomically(self._file(item), data)

    def switch(self, item: str, state: str, new_state: str) -> None:
        """Only from that state, since a worker may just have finished the run."""
        with self._index() as index:
            change = "UPDATE items SET state = ? WHERE state = ? AND id = ? AND owner = ?"
            index.execute(change, (new_state, state, item, self.owner))

    def _column(self, item: str, name: str) -> Any:
        with self._index() as index:
            asked = f"SELECT {name} FROM items WHERE id = ? AND owner = ?"
            if not (row := index.execute(asked, (item, self.owner)).fetchone()):
                raise ValueError("That has been deleted.")
        return row[0]

    def curves(self, item: str) -> Any:
        return json.loads(self._column(item, "curves") or "null")

    def data(self, item: str) -> bytes:
        """Empty for a run that has not been written yet."""
        file = self._file(self._column(item, "id"))
        return file.read_bytes() if file.exists() else b""

    def delete(self, item: str) -> None:
        with self._index() as index:
            gone = index.execute("DELETE FROM items WHERE id = ? AND owner = ?", (item, self.owner))
        if gone.rowcount:
            self._file(item).unlink(missing_ok=True)
