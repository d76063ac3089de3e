"""The view and its link: Back, reloads, slow replies and lost connections."""

import re
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from benchmarks.harness import serving
from tests.browser.actions import caption, drawn, finding, go, press, retype, slide

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}


def hold_screens(page):
    """Returns the list that requests for a screen now wait in."""
    held = []
    page.route("**/lab/screen/**", lambda route: held.append(route))
    return held


def test_back_returns_to_the_view_that_was_left(viewer, server):
    page = viewer("causality?width=96&position=21&mask=false")
    left = finding(page).inner_text()
    go(page, "Shapes")
    expect(finding(page)).to_contain_text("(4, 64, 96)")
    slide(page, "Context", 32)
    expect(page).to_have_url(f"{server.url}/shapes?width=96&context=32")
    page.go_back()
    expect(finding(page)).to_contain_text("(4, 64, 96)")
    page.go_back()
    expect(finding(page)).to_have_text(left)
    expect(page).to_have_url(f"{server.url}/causality?width=96&position=21&mask=false")
    expect(page).to_have_title("Causality · Transformer Lab")
    page.go_forward()
    expect(finding(page)).to_contain_text("(4, 64, 96)")
    go(page, "Causality")
    expect(finding(page)).to_have_text(left)


def test_a_page_link_clicked_before_the_first_figure_keeps_the_settings(viewer, server):
    page, held = viewer(""), []
    page.route("**/lab/main.js", lambda route: held.append(route))
    page.goto(f"{server.url}/?weights=final")
    page.get_by_role("link", name="Attention", exact=True).click()
    expect(page).to_have_title("Attention · Transformer Lab")
    page.wait_for_function("true")
    page.unroute_all()
    for route in held:
        with suppress(Error):
            route.continue_()
    expect(caption(page)).to_contain_text("Trained 10,000 steps")
    expect(page).to_have_url(f"{server.url}/attention?weights=final")


def test_a_clicker_walks_the_views_one_entry_each_and_keeps_count_when_hurried(viewer):
    page = viewer("?view=scale&present=true&width=96")
    page.keyboard.press("PageDown")
    expect(page).to_have_title("Flow · Transformer Lab")
    page.go_back()
    expect(page).to_have_url(re.compile(r"/\?view=scale&width=96&present=true"))
    # Some pauses let Streamlit's reply for one page arrive while the clicker is on another.
    for count, key in enumerate(["PageDown"] * 17 + ["PageUp"] * 3):
        page.keyboard.press(key)
        page.wait_for_timeout(160 * (count % 3 == 0))
    expect(finding(page)).to_contain_text("Block 1 cuts width 96")
    expect(page).to_have_title("Shapes · Transformer Lab")
    expect(page).to_have_url(re.compile(r"/shapes\?view=block&width=96&present=true"))
    press(page, "Exit")
    go(page, "Causality")


def test_typing_is_one_step_back_and_raises_no_note(viewer):
    page = viewer("predictions?position=50")
    entries, box = page.evaluate("history.length"), page.get_by_label("Text", exact=True)
    box.press_sequentially("To be, or not to be, a", delay=40)
    expect(page).to_have_url(re.compile("be%2C\\+a$"))
    expect(page.locator(".lab-notes p")).to_have_count(0)
    assert page.evaluate("history.length") == entries + 1
    page.go_back()
    expect(box).to_have_value("")
    expect(caption(page)).to_contain_text("position 50")


def test_a_bad_link_is_explained_until_the_next_change(viewer, server):
    page = viewer("overfit?width=70&steps=10&unknown=1")
    expect(finding(page)).to_contain_text("at step 10")
    expect(page.locator(".lab-notes")).to_contain_text("“70” does not work for Width")
    expect(page).to_have_url(f"{server.url}/overfit?steps=10")
    slide(page, "Layers", 1)
    expect(page.locator(".lab-notes p")).to_have_count(0)


def test_copy_link_and_pin_take_what_was_just_typed(viewer):
    page = viewer("", **CLIPBOARD)
    held = hold_screens(page)
    retype(page.get_by_role("spinbutton", name="Seed"), "77")
    press(page, "Copy link")
    assert page.evaluate("navigator.clipboard.readText()").endswith("?seed=77")
    press(page, "Pin")
    expect(page).to_have_url(re.compile("pin=64_3_4_64_false_77_untrained"))
    assert held
    page.unroute_all(behavior="ignoreErrors")


def test_a_late_reply_is_never_drawn(viewer):
    page = viewer("")
    held = hold_screens(page)
    for width in ("96", "128"):
        with page.expect_request(re.compile(f"width={width}")):
            page.get_by_role("slider", name="Width").fill(width)
    page.wait_for_function("true")
    older, newer = held
    newer.continue_()
    expect(caption(page)).to_contain_text("width 128")
    older.fulfill(response=older.fetch())
    drawn(page)
    expect(caption(page)).to_contain_text("width 128")
    expect(page.get_by_role("slider", name="Width")).to_have_value("128")


def test_dark_holds_on_every_page_after_a_reload(viewer):
    page = viewer("")
    page.get_by_test_id("stMainMenu").get_by_role("button").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    page.keyboard.press("Escape")
    expect(page.locator(".lab-diagram text").first).to_have_attribute("fill", "#eaeef4")
    go(page, "Shapes")
    page.reload()
    expect(page.locator(".lab-diagram text").first).to_have_attribute("fill", "#eaeef4")


def test_a_live_run_carries_on_after_a_lost_connection(viewer):
    page = viewer("train?width=32&layers=1&steps=10000")
    press(page, "Start training")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    page.context.set_offline(True)
    expect(page.locator(".lab-status")).to_contain_text("No connection")
    page.context.set_offline(False)
    expect(page.locator(".lab-status")).to_contain_text("of 10,000 steps")
    press(page, "Stop")
    expect(page.locator(".lab-status")).to_contain_text("Stopped")


@pytest.mark.deployment
def test_an_open_tab_and_a_copied_link_outlive_a_restart(viewer):
    with serving() as first:
        page = viewer("attention?weights=final", first.url, **CLIPBOARD)
        page.get_by_label("Text", exact=True).fill("To be & not, $3")
        page.locator(".lab-strip button").get_by_text("&").click()
    with serving(port=first.port):
        page.get_by_role("slider", name="Head").press("ArrowRight")
        expect(finding(page)).to_contain_text("head 2, “&” at 6")
        press(page, "Copy link")
        link, seen = page.evaluate("navigator.clipboard.readText()"), finding(page).inner_text()
        press(page, "Files")
        expect(page.get_by_role("dialog", name="Files")).to_be_visible()
        page.close()
        page = viewer(link.removeprefix(f"{first.url}/"), first.url)
        expect(finding(page)).to_have_text(seen)
        expect(page.get_by_label("Text", exact=True)).to_have_value("To be & not, $3")
