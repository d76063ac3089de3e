"""The shipped lectures and the worksheet quote only what their views show."""

import html
import json
import re

import pytest

from gptcore.assets import ASSETS
from pages.decks.deck import read
from pages.decks.shelf import SHIPPED, shipped

NUMBER = re.compile(r"(?<![\w.])−?\d(?:[\d,.]*\d)?%?")
TIMING = re.compile(r"^(\d) min\. ")
WORKSHEET = (ASSETS / "decks" / "worksheet.html").read_text("utf-8")
TASKS = re.findall(r'(?s)<li><a href="\.\./(.*?)">(.*?)</li>', WORKSHEET)
SLIDES = [slide for name in SHIPPED for slide in shipped(name).slides.values()]
QUOTING = [
    *((slide.link, f"{slide.title} {TIMING.sub('', slide.notes)}") for slide in SLIDES),
    *((html.unescape(link), words) for link, words in TASKS),
]


def labels_in(figure):
    if figure.startswith("<svg"):
        return [re.sub("<.*?>", "", text) for text in re.findall("<text.*?</text>", figure)]
    spec = json.loads(figure)
    axes = [axis for name, axis in spec["layout"].items() if "axis" in name]
    named = [trace.get("name", "") for trace in spec["data"]]
    return named + [label for axis in axes for label in axis.get("ticktext", ())]


@pytest.mark.screens
@pytest.mark.parametrize(("link", "words"), sorted(set(QUOTING)), ids=lambda text: text[:30])
def test_every_number_and_quotation_is_on_the_screen(visit, link, words):
    screen = visit(link).finished().screen
    assert not screen["corrections"]
    facts = [f"{fact['label']} {fact['value']}" for fact in screen["facts"]]
    stated = " ".join([screen["finding"], *facts])
    assert set(NUMBER.findall(words)) <= set(NUMBER.findall(stated))
    shown = " ".join([stated, *labels_in(screen["figure"])]).replace("␣", " ")
    assert [q for q in re.findall("“(.*?)”", words.replace("␣", " ")) if q not in shown] == []


@pytest.mark.parametrize(("name", "minutes"), [("short", 25), ("long", 50)])
def test_a_lecture_is_whole_and_takes_its_time(name, minutes):
    deck, problems = read((ASSETS / "decks" / f"{name}.toml").read_bytes(), name)
    notes = [slide.notes for slide in deck.slides.values()]
    assert (problems, sum(int(TIMING.match(each)[1]) for each in notes)) == ([], minutes)
    assert all("Ask: " in each and "The class sees: " in each for each in notes)
    assert len(TASKS) == WORKSHEET.count("<li>")


def test_the_mystery_is_the_fault_that_the_notes_name(visit):
    *_, last = shipped("short").slides.values()
    (answer,) = visit(last.link).choose("Name the fault", "Mask off by one").screen["facts"]
    assert answer["tone"] == "pass"
    assert "mask is off by one" in last.notes
