"""Decks: their file, keeping them, and what their slides show."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pages.decks.deck import Deck, Slide, read
from pages.decks.main_control import spread
from pages.decks.requests import answer
from pages.decks.shelf import Shelf
from pages.ui import workspace
from pages.ui.card import Card
from tests.pages.test_pages import TINY, VIEWS

FIRST_VERSION = Path(__file__).with_name("deck-1.toml").read_text("utf-8")
SLIDES = [
    Slide("predictions?view=loss", "What loss?", True, 'Two lines,\nwith a \\ and "quotes".'),
    Slide("flow?weights=run-0123abcd&text=to+be", names={"run-0123abcd": "Run 1"}),
]
FIXED, SLOW = ("curves", "runs", "families", "layers"), ("grid", "leak", "compare")
WORDS = st.text(max_size=30) | st.sampled_from(["\n[[slides]]\nlink = 'x'\n", '"""', "\\\n"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_version_1_opens_however_it_was_saved(encoding, line_end):
    deck, problems = read(FIRST_VERSION.replace("\n", line_end).encode(encoding), "deck")
    assert (deck.title, [*deck.slides.values()], problems) == ("Week 3: “attention”", SLIDES, [])


@given(WORDS, st.lists(st.builds(Slide, st.just("flow"), WORDS, st.booleans(), WORDS), max_size=3))
def test_a_file_gives_the_deck_back(title, slides):
    deck = Deck(title, {str(n): slide for n, slide in enumerate([*slides, *SLIDES], 1)})
    assert read(deck.to_toml().encode(), "deck") == (deck, [])


def test_a_pasted_address_becomes_a_link_of_ours():
    assert Slide("https://example.org/lab/Flow?present=true&text=a+b").link == "flow?text=a+b"
    assert Slide("http://localhost:8501/flow/").link == "flow"
    assert Slide("http://localhost:8501/?width=96").link == "model?width=96"


@pytest.mark.parametrize(
    ("was", "now", "cause"),
    [
        ('"What loss?"', '"What loss?', "line 7"),
        ("predictions", "guesses", "no page: “guesses”"),
        ("ask_first = true", "ask_first = 1", "true or false"),
        ("ask_first", "askfirst", "“askfirst”"),
        ('"What loss?"', "3", "title must be text"),
        ('link = "predictions?view=loss"', "", "no link"),
        ("Two", "x" * 4000, "4,000 characters"),
    ],
    ids=lambda text: text[:12],
)
def test_a_damaged_slide_is_named_and_the_others_open(was, now, cause):
    deck, (problem,) = read(FIRST_VERSION.replace(was, now).encode(), "week3.toml")
    assert [*deck.slides.values()] == SLIDES[1:]
    assert problem.startswith("Slide 1 of week3.toml")
    assert cause in problem


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "begins with format"),
        (b"\x89PNG\0", "not UTF-8"),
        (FIRST_VERSION.replace("[slides", "[slide").encode(), "“slide”"),
        (b"a = " + b"[" * 5000, "cannot be opened"),
        (FIRST_VERSION.replace("version = 1", "version = 2").encode(), "newer"),
        ((FIRST_VERSION + '[[slides]]\nlink = "flow"\n' * 99).encode(), "100 slides"),
        (b"#" * (8 * 2**20 + 1), "8 MB"),
    ],
    ids=["empty", "binary", "misspelt", "deep", "newer", "too many", "too large"],
)
def test_a_file_that_is_no_deck_is_refused_by_name(data, cause):
    with pytest.raises(ValueError, match=f"^week3.toml.*{cause}"):
        read(data, "week3.toml")


def edit(page, action, name, *details):
    return answer(action, json.dumps(details).encode(), name, page.who)


def test_a_deck_is_kept_for_its_owner_alone(visit):
    page, other = visit("causality?mask=false&present=true"), visit("")
    name = page.card.act("Add to deck", "")["deck"]
    page.go("shapes").card.act("Add to deck", name)
    first, second = Shelf(page.library).get(name).slides
    edit(page, "move", name, second, 0)
    edit(page, "write", name, first, "title", "Still this slide", "")
    workspace._workspaces.clear()  # as a restart does
    kept = [Slide("shapes"), Slide("causality?mask=false", "Still this slide")]
    assert [*Shelf(page.library).get(name).slides.values()] == kept

    edit(other, "delete", name)
    for action in (("save",), ("copy",), ("remove", first)):
        with pytest.raises(ValueError, match="stays with the browser"):
            edit(other, action[0], name, *action[1:])
    assert "deck stays with" in other.set(deck=name, present="true").screen["corrections"][0]
    with pytest.raises(ValueError, match="Make a copy"):
        edit(page, "remove", "short", "1")
    edit(page, "remove", name, first)
    with pytest.raises(ValueError, match="another tab"):
        edit(page, "write", name, first, "notes", "late", "")
    assert not page.go("experiments").set(view="runs").screen["below"]


def test_a_slide_keeps_to_its_run_and_names_it_once_it_is_gone(visit):
    page = visit(f"train?{TINY}&steps=20").act("Start training").finished()
    run, shown = page.asked["run"], page.screen["finding"]
    name = page.set(run=None).card.act("Add to deck", "")["deck"]
    page.set(seed=1).act("Start training").finished()
    (slide,) = Shelf(page.library).get(name).slides.values()
    link = f"{slide.link}&present=true&deck={name}"
    assert visit(link, page.who[0]).screen["finding"] == shown

    page.library.delete(page.library.items[run])
    screen = visit(link, page.who[0]).screen
    assert "the run “Run 1”" in screen["error"]
    assert (screen["figure"], screen["query"]["run"]) == (None, run)


def test_words_from_two_tabs_are_both_kept(visit):
    name = (page := visit("")).card.act("Add to deck", "")["deck"]
    (key,) = Shelf(page.library).get(name).slides
    for new, was in (("first", ""), ("first, edited", "first"), ("first!", "first")):
        edit(page, "write", name, key, "notes", new, was)
    assert Shelf(page.library).get(name).slides[key].notes == "first, edited\nfirst!"


def test_a_slide_shows_no_stray_run_and_its_title_stays_with_its_view(visit):
    page = visit(f"train?{TINY}&steps=20").act("Start training").finished()
    slide = visit("train?deck=short&slide=8&present=true", page.who[0])
    assert slide.screen["finding"].startswith("Before training")
    assert "fresh batch" in slide.screen["presentation"]["title"]
    assert not slide.go("flow").screen["presentation"]["title"]


def test_an_export_leaves_the_work_on_screen_going(visit):
    page = visit(f"overfit?{TINY}&steps=1000&seed=5")
    Card("overfit", {"steps": "10"}, *page.who, is_export=True)
    (ticket,) = workspace.enter(*page.who)[1].tickets["overfit"].values()
    assert ticket.status().state != "stopped"
    page.act("Stop")


@pytest.mark.screens
@pytest.mark.parametrize("link", [view for view in VIEWS if not view.endswith(FIXED + SLOW)])
def test_the_main_control_changes_the_figure(visit, link):
    page = visit(f"{link}&width=16&layers=2&heads=2&context=16" if "sweep" not in link else link)
    page.is_export = True
    first = page.look().finished().screen
    name, (own, other, *_) = first["main"]["name"], first["main"]["values"]
    assert page.set(**{name: own["text"]}).finished().screen["figure"] == first["figure"]
    second = page.set(**{name: other["text"]}).finished().screen
    assert (second["figure"], second["facts"]) != (first["figure"], first["facts"])
    assert second["figure"] and not second["corrections"]


@given(st.integers(3, 500), st.data())
def test_the_first_few_values_of_a_control_cover_its_range(count, data):
    order = spread(count, first := data.draw(st.integers(0, count - 1)))
    assert (order[0], len(set(order))) == (first, min(count, 65))
    gaps = [min(abs(place - other) for other in order[:5]) for place in range(count)]
    assert max(gaps) <= count / 4
