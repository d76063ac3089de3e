"""A lecturer's moves."""

import re

from playwright.sync_api import expect

from benchmarks.harness import serving
from tests.browser.actions import caption, finding, go, press, settle, slide


def test_settings_follow_the_viewer_and_the_back_button(viewer):
    page = viewer("")
    expect(finding(page)).to_contain_text("162,561")
    slide(page, "Width", 128)
    go(page, "Shapes")
    expect(finding(page)).to_contain_text("(4, 64, 128)")
    expect(page).to_have_url(re.compile("/shapes.*width=128"))
    slide(page, "Context", 32)
    page.go_back()
    expect(caption(page)).to_contain_text("width 128, layers 3, heads 4, context 64")


def test_a_copied_link_restores_the_view_on_a_restarted_server(viewer):
    with serving() as first:
        page = viewer(
            "attention?weights=final", first.url, permissions=["clipboard-read", "clipboard-write"]
        )
        page.get_by_label("Text", exact=True).fill("To be & not, $3")
        page.locator(".lab-strip button").get_by_text("&").click()
        page.get_by_role("slider", name="Head").press("ArrowRight")
        expect(finding(page)).to_contain_text("head 2, “&” at 6")
        expect(page).to_have_url(re.compile("head=2"))
        press(page, "Copy link")
        link, seen = page.evaluate("navigator.clipboard.readText()"), finding(page).inner_text()
        page.close()
    with serving(port=first.port):
        page = viewer(link.removeprefix(f"{first.url}/"), first.url)
        expect(finding(page)).to_have_text(seen)
        expect(page.get_by_label("Text", exact=True)).to_have_value("To be & not, $3")


def test_characters_by_mouse_and_keyboard(viewer):
    page = viewer("predictions")
    expect(finding(page)).to_contain_text("“h” (0.052)")
    page.locator(".lab-strip button").nth(4).click()
    expect(finding(page)).to_contain_text("After “t,␣fo”")
    page.keyboard.press("ArrowRight")
    expect(finding(page)).to_contain_text("After “t,␣for”")
    expect(page.get_by_role("slider", name="Position")).to_have_value("5")


def test_typing_loses_no_letters(viewer):
    page = viewer("predictions")
    for delay in (15, 260):
        page.get_by_label("Text", exact=True).fill("")
        page.get_by_label("Text", exact=True).press_sequentially(
            f"hello {'a' * (delay // 100)}", delay=delay
        )
        expect(finding(page)).to_contain_text(f"After “hello␣{'a' * (delay // 100)}”")


def click_on(page, locator):
    box = locator.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)


def test_clicks_on_figures(viewer):
    page = viewer("causality?present=true")
    settle(page)
    click_on(page, page.locator(".lab-plot .point").nth(7))
    expect(finding(page)).to_contain_text("Editing position 7 ")
    page.get_by_text("Causal mask").click()
    expect(finding(page)).to_contain_text("sees the future")

    page = viewer("attention")
    settle(page)
    click_on(page, page.locator(".lab-plot .hm image").first)
    expect(finding(page)).to_contain_text("In layer 2")

    page = viewer("shapes")
    settle(page)
    click_on(page, page.locator(".lab-plot .bars .point").last)
    expect(finding(page)).to_contain_text("Logits (4, 64, 65)")


def test_a_figure_follows_a_held_slider_and_changes_nothing_until_it_is_let_go(viewer):
    page = viewer("attention?width=96&heads=6&head=6")
    settle(page)
    link, thumb = page.url, page.get_by_role("slider", name="Width")
    box = thumb.locator("xpath=../..").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    for place, width in ((1, 16), (600, 256), (x, 96), (1, 16)):
        page.mouse.move(place, y)
        expect(caption(page)).to_contain_text(f"width {width},")
    page.mouse.move(x, y)
    page.mouse.up()
    expect(caption(page)).to_contain_text("width 96, layers 3, heads 6")
    expect(finding(page)).to_contain_text("head 6")
    assert page.url == link


def test_presenting(viewer):
    page = viewer("?width=96")
    press(page, "Present")
    expect(page.get_by_text("How it works")).to_have_count(0)
    page.get_by_text("Settings").click()
    page.get_by_role("slider", name="Width").focus()
    page.keyboard.press("PageDown")
    expect(finding(page)).to_contain_text("(4, 64, 96)")
    expect(page).to_have_url(re.compile("/shapes.*present=true"))
    settle(page)
    slide(page, "Width", 128)
    press(page, "Exit")
    expect(page.get_by_test_id("stSidebar").get_by_role("slider", name="Width")).to_have_value(
        "128"
    )


def test_overfit_streams_stops_and_survives_a_page_change(viewer):
    page = viewer("overfit?seed=11&steps=1000")
    expect(finding(page)).to_contain_text("Memorised by step")
    expect(page.locator(".lab-status")).to_contain_text("s left")
    press(page, "Stop")
    expect(page.locator(".lab-status")).to_contain_text("Stopped at")
    stopped = finding(page).inner_text()
    go(page, "Model")
    go(page, "Overfit")
    expect(finding(page)).to_have_text(stopped)
    press(page, "Continue")
    expect(finding(page)).to_contain_text("at step 1000")


def test_the_model_page_runs_overfit_on_request(viewer):
    page = viewer("")
    press(page, "Run")
    expect(page.locator(".lab-facts")).to_contain_text("Pass: 0.007 at step 300")


def test_training_survives_a_reload(viewer):
    page = viewer("train?seed=12")
    press(page, "Start training")
    expect(finding(page)).to_contain_text("At step")
    page.reload()
    expect(finding(page)).to_contain_text("After 350 steps the validation loss is 1.8")
    press(page, "Use on every page")
    expect(page).to_have_url(re.compile("weights=mine"))
    go(page, "Attention")
    expect(caption(page)).to_contain_text("My run, step 350")


def test_building_a_sentence(viewer):
    page = viewer("cross-attention")
    expect(finding(page)).to_contain_text("“chat” looks most at “cat”")
    page.get_by_role("button", name="Build").click()
    page.get_by_role("combobox", name="Subject noun").click()
    page.get_by_role("option", name="cow").click()
    expect(finding(page)).to_contain_text("la vache noire s'est assise")
