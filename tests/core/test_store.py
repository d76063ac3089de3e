import shutil
import sqlite3
from pathlib import Path

import pytest

from gptcore import Corpus, checkpoint, store
from gptcore.library import Library
from gptcore.store import Store

TEXT = Corpus.from_text("the quick brown fox\n" * 50, "fox.txt")


def test_one_owner_cannot_reach_anothers_items():
    mine, theirs = Store("me"), Store("them")
    item = mine.add("file", "secret", "key", {}, b"data")
    theirs.update(item, b"changed", name="taken")
    theirs.delete(item)
    with pytest.raises(ValueError, match="deleted"):
        theirs.data(item)
    assert (theirs.items(), mine.items()[0].name, mine.data(item)) == ([], "secret", b"data")


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_BYTES_EACH", "each viewer can keep"), ("MAX_BYTES", "is full")]
)
def test_a_full_store_refuses_and_loses_nothing(limit, message, monkeypatch):
    monkeypatch.setattr(store, limit, 150)
    kept = Store("me").add("file", "first", "1", {}, bytes(100))
    with pytest.raises(ValueError, match=message):
        Store("me").add("file", "second", "2", {}, bytes(100))
    assert Store("me").data(kept) == bytes(100)
    Store("me").delete(kept)
    Store("me").add("file", "second", "2", {}, bytes(100))


def test_a_full_disk_is_named_and_loses_nothing(home, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    mine = Store("me")
    item = mine.add("run", "first", "1", {}, b"old")
    monkeypatch.setattr(checkpoint.os, "fsync", disk_full)
    for attempt in (
        lambda: mine.update(item, b"new", step=9),
        lambda: mine.add("file", "b", "2", {}, b"x"),
    ):
        with pytest.raises(ValueError, match="No space left on device"):
            attempt()
    assert [(each.name, each.step) for each in mine.items()] == [("first", 0)]
    assert [file.read_bytes() for file in home.iterdir() if "sqlite" not in file.name] == [b"old"]


def test_a_deleted_run_is_not_written_again(home):
    item = (mine := Store("me")).add("run", "first", "1", {}, room=10)
    mine.delete(item)
    mine.update(item, b"late", step=5)
    assert not list(home.glob("*.safetensors"))


def test_a_newer_store_is_left_alone(home):
    sqlite3.connect(home / "store.sqlite").execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="version 2, from a newer"):
        Store("me").items()


def test_a_text_is_kept_once_and_comes_back_whole():
    item = Library(Store("me")).add_text(TEXT)
    assert Library(Store("me")).add_text(TEXT) == item
    corpus = Library(Store("me")).corpus(item)
    assert (corpus.name, corpus.decode(corpus.ids)) == ("fox.txt", "the quick brown fox\n" * 50)


def test_version_1_stores_still_open(home):
    """Never regenerate that folder: it stands for all the work that users have kept."""
    shutil.copytree(Path(__file__).with_name("store-1"), home, dirs_exist_ok=True)
    library = Library(Store("me"))
    stopped, done, file, text = library.items.values()
    assert [item.name for item in (stopped, done, file, text)] == ["Half", "Whole", "m", "fox.txt"]
    assert library.corpus(text.id).fingerprint == TEXT.fingerprint
    assert library.weights(file).model.config.tie_weights
    assert [library.weights(run).label for run in (stopped, done)] == [
        "Half, step 8",
        "Whole, step 20",
    ]
    *_, continued = library.task(stopped).steps()
    assert continued.losses == pytest.approx(library.curves(done).losses, abs=1e-3)
    assert continued.final_loss == pytest.approx(library.curves(done).final_loss, abs=1e-3)
