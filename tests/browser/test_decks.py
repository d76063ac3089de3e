"""Making a deck, presenting it, and taking it away."""

import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect
from pptx import Presentation

from gptcore import views
from pages.decks.deck import Deck, Slide
from tests.browser.actions import caption, download, finding, press, show, slide
from tests.browser.test_layout import PROBLEMS

MARKUP = "</script><img src=x onerror=alert(1)> <b>é</b> /*script*/ $& <!--"


def heading(page):
    return page.get_by_role("heading", level=1)


def open_deck(page, *slides, title="A deck", ending=""):
    text = Deck(title, dict(enumerate(slides))).to_toml() + ending
    press(page, "Decks")
    file = {"name": "mine.toml", "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_label("Deck file").set_input_files(file)
    expect(page.get_by_label("Deck title")).to_have_value(title)


def test_a_deck_is_made_kept_and_presented(viewer):
    page = viewer("predictions?view=loss")
    press(page, "Add to deck")
    expect(page.locator(".lab-notes")).to_contain_text("“My deck”, as slide 1")
    show(page, "shapes?width=96")
    press(page, "Add to deck")
    press(page, "Decks")
    page.get_by_label("Slide 1 title").press_sequentially("What loss?")
    page.get_by_label("Slide 1 notes").fill(MARKUP)
    page.get_by_label("Ask first").first.check()
    press(page, "Move up slide 2")
    expect(page.get_by_label("Slide 2 title")).to_have_value("What loss?")

    page.reload()
    press(page, "Decks")
    press(page, "Present deck")
    expect(finding(page)).to_contain_text("(4, 64, 96)")
    page.get_by_role("switch", name="Settings").click()
    slide(page, "Width", 32)
    press(page, "Reset")
    expect(caption(page)).to_contain_text("width 96")
    page.get_by_role("switch", name="Notes").click()
    page.keyboard.press("PageDown")
    expect(heading(page)).to_have_text("What loss?")
    for part in (finding(page), page.locator(".lab-script")):
        expect(part).to_be_hidden()
    page.keyboard.press("PageDown")
    expect(finding(page)).to_be_visible()
    expect(finding(page)).to_contain_text("4.301")
    expect(page.locator(".lab-script")).to_have_text(MARKUP)
    expect(page).to_have_url(re.compile("/predictions.*slide=2&notes"))
    page.reload()
    expect(finding(page)).to_be_visible()
    page.keyboard.press("PageUp")
    expect(finding(page)).to_contain_text("(4, 64, 96)")
    press(page, "Exit")
    expect(page).to_have_url(re.compile(r"/shapes\?width=96$"))


def test_a_double_click_removes_one_slide_and_a_presentation_follows_its_slide(viewer):
    page = viewer("")
    open_deck(
        page, *(Slide(name, name * (name != "model")) for name in ("model", "flow", "shapes"))
    )
    page.get_by_role("button", name="Remove slide 1").dblclick(delay=150)
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_count(2)
    press(page, "Present from slide 2")
    page.get_by_role("switch", name="Settings").click()
    press(page, "Decks")
    press(page, "Move up slide 2")
    expect(page.get_by_label("Slide 1 title")).to_have_value("shapes")
    press(page, "Close")
    page.get_by_role("switch", name="Notes").click()
    expect(page).to_have_url(re.compile("/shapes(?!.*slide=2)"))
    expect(heading(page)).to_have_text("shapes")


def test_a_first_visit_offers_the_tour_and_a_hurried_clicker_keeps_count(viewer):
    page = viewer("")
    press(page, "New here? Take the tour")
    expect(heading(page)).to_contain_text("parameters live")
    for key in ["PageDown"] * 8 + ["PageUp"] * 2:
        page.keyboard.press(key)
    expect(finding(page)).to_contain_text("Loss 4.301")
    expect(finding(page)).to_be_visible()
    expect(page).to_have_title("Predictions · Transformer Lab")
    assert not page.evaluate(PROBLEMS, True)
    page.goto(page.url.partition("predictions")[0])
    expect(finding(page)).to_contain_text("162,561")
    expect(page.get_by_role("button", name="tour")).to_be_hidden()


def test_powerpoint_has_every_slide_and_names_those_that_failed(viewer):
    page = viewer("")
    lost = Slide("flow?weights=run-0123abcd", names={"run-0123abcd": "My best run"})
    slides = Slide("causality", MARKUP, True, f"{MARKUP}\nTwo\x01"), lost, Slide("flow")
    open_deck(page, *slides, ending='\n[[slides]]\nlink = "fl')
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Slide 4 of mine.toml")
    name, data = download(page, "PowerPoint")
    expect(page.get_by_role("dialog", name="Export")).to_contain_text("the run “My best run”")

    deck = Presentation(io.BytesIO(data))
    first, second, third = deck.slides
    assert (name, deck.slide_width * 9) == ("a-deck.pptx", deck.slide_height * 16)
    assert first.shapes.title.text == f"{MARKUP}\n{views.OneEdit().chart().finding}"
    notes = first.notes_slide.notes_text_frame.text
    assert re.fullmatch(re.escape(MARKUP) + r"\nTwo.\nLive: http://[\d.:]+/causality", notes)
    assert "My best run" in second.shapes.title.text
    assert [bool(s.element.xpath(".//p:timing")) for s in (first, third)] == [True, False]
    for each in (first, third):
        (picture,) = (shape for shape in each.shapes if shape.name == "Figure")
        image = Image.open(io.BytesIO(picture.image.blob)).convert("L")
        assert (image.width, image.getextrema()[0] < 60) == (2760, True)
        assert each.shapes.title.text[-30:] in picture.element.xpath(".//@descr")[0]


def test_an_exported_page_works_from_disk(viewer, browser, tmp_path):
    page = viewer("")
    text = Slide("tokens?text=</script><img src=x>&merges=0", MARKUP, notes="Only for me")
    open_deck(
        page, Slide("causality?text=to be", ask_first=True), Slide("flow"), text, title=MARKUP
    )
    (path := tmp_path / "deck.html").write_bytes(download(page, "HTML page")[1])
    assert b"Only for me" not in path.read_bytes()

    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda to: to.url.startswith("http") and problems.append(to.url))
        page.goto(path.as_uri())
        expect(page).to_have_title(MARKUP)
        expect(caption(page)).to_contain_text("Untrained")
        expect(finding(page)).to_be_hidden()
        page.keyboard.press("PageDown")
        page.get_by_role("slider", name="Position").fill("1")
        expect(finding(page)).to_have_text(views.OneEdit(text="to be", position=1).chart().finding)
        page.locator(".lab-plot .point").first.hover(force=True)
        expect(page.locator(".hovertext")).to_have_text("position 0: 0")
        press(page, "Next")
        page.get_by_role("slider", name="Block").fill("2")
        expect(finding(page)).to_contain_text("In block 3")
        page.locator(".lab-diagram [role=button][data-lane='2']").hover(position={"x": 9, "y": 9})
        expect(page.locator(".lab-diagram.lit")).to_be_visible()
        assert not page.evaluate(PROBLEMS, True)
        press(page, "Next")
        expect(heading(page)).to_have_text(MARKUP)
        expect(page.locator(".lab-diagram")).to_contain_text("<")
        assert (problems, page.locator("img").count()) == ([], 0)


def test_a_view_exports_as_it_is_set(viewer, browser):
    page = viewer("?view=parameters&width=96&heads=6")
    shown = finding(page).inner_text()
    press(page, "More exports")
    name, data = download(page, "HTML")
    with browser.new_context() as context:
        (page := context.new_page()).set_content(data.decode())
        expect(finding(page)).to_have_text(shown)
        page.get_by_role("slider", name="Width").press("ArrowRight")
        expect(caption(page)).to_contain_text("width 144, layers 3, heads 6")
    assert name == "parameters-width-96-heads-6.html"


@pytest.mark.chromium
def test_typing_outlasts_a_lost_connection_and_the_worksheet_is_one_page(viewer):
    page = viewer("")
    open_deck(page, Slide("flow"))
    page.context.set_offline(True)
    page.get_by_label("Slide 1 notes").fill("Do not lose this")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("No connection")
    page.context.set_offline(False)
    expect(page.get_by_role("dialog").get_by_role("alert")).to_be_hidden()
    assert b"Do not lose this" in download(page, "Save file")[1]

    page.goto(page.get_by_role("link", name="Student worksheet").get_attribute("href"))
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
