import re

import pytest
from playwright.sync_api import expect

from tests.browser.actions import caption, download, drawn, finding, go, press, slide

LIT = """() => [...document.querySelectorAll('[data-feeds]')]
    .filter((node) => getComputedStyle(node).opacity > 0.5).map((node) => node.dataset.lane)"""


def test_it_opens_trained_until_the_viewer_chooses_and_the_link_says_which(viewer):
    page = viewer("flow")
    expect(caption(page)).to_contain_text("Trained 10,000 steps")
    slide(page, "Layers", 8)
    slide(page, "Layers", 3)
    expect(page).to_have_url(re.compile(r"flow\?weights=untrained$"))
    page.reload()
    expect(caption(page)).to_contain_text("Untrained")
    page = viewer("flow")
    go(page, "Predictions")
    expect(caption(page)).to_contain_text("Untrained")


def test_pointing_or_focusing_lights_what_feeds_a_token_without_the_server(viewer):
    page, requests = viewer("flow"), []
    drawn(page)
    page.on("request", lambda request: requests.append(request))
    lane = page.get_by_role("button", name="m at position 2")
    lane.hover(position={"x": 4, "y": 4})
    assert page.evaluate(LIT) == ["0", "1", "2", "2"]
    expect(page.locator("[data-only='2']")).to_be_visible()
    expect(page.locator("[data-only='6']")).to_be_hidden()
    page.mouse.move(0, 0)
    lane.focus()
    page.keyboard.press("ArrowUp")
    assert page.evaluate(LIT) == ["0", "1", "1"]
    assert not [request for request in requests if "presence" not in request.url]
    page.keyboard.press("Enter")
    expect(finding(page)).to_contain_text("After “O␣”")
    expect(page.get_by_role("button", name="␣ at position 1")).to_be_focused()


@pytest.mark.parametrize(
    "motion", ["no-preference", pytest.param("reduce", marks=pytest.mark.chromium)]
)
def test_next_token_appends_one_and_plays_the_pass(viewer, motion):
    page = viewer("flow?text=ROMEO:%0A", reduced_motion=motion)
    page.evaluate("addEventListener('animationstart', (e) => (window[e.animationName] = true))")
    press(page, "Next token")
    expect(page.get_by_role("textbox", name="Text")).to_have_value(re.compile("^ROMEO:↵.$"))
    drawn(page)
    page.wait_for_timeout(200)
    assert page.evaluate("Boolean(window.arrive)") == (motion != "reduce")
    page.go_back()
    expect(page.get_by_role("textbox", name="Text")).to_have_value("ROMEO:↵")


def test_from_the_diagram_down_to_one_weight_and_back(viewer):
    page = viewer("?text=thee")
    press(page, "Open Block 2 in Flow")
    expect(finding(page)).to_contain_text("In block 2")
    page.locator("[data-shows='2 weights 0'] path").click(position={"x": 60, "y": 10})
    expect(finding(page)).to_contain_text("“t” at 0 looks at “t” at 0")
    name, contents = download(page, "SVG")
    assert name.startswith("attention-weight-text-thee-block-2")
    assert b"attention weight" in contents
    page.go_back()
    expect(finding(page)).to_contain_text("In block 2")
    page.go_back()
    expect(finding(page)).to_contain_text("162,561 parameters")


def test_attention_offers_trained_weights_and_names_a_head(viewer):
    page = viewer("attention")
    press(page, "Show trained")
    expect(page.locator(".lab-facts")).to_contain_text("layer 1, head 2")
    expect(page.get_by_role("button", name="Show trained")).to_have_count(0)


def test_every_page_is_in_sight_in_its_group(viewer):
    page = viewer("")
    room = page.get_by_role("navigation", name="App pages").bounding_box()
    last = page.get_by_role("link", name="Debug", exact=True).bounding_box()
    assert last["x"] + last["width"] <= room["x"] + room["width"] + 1
