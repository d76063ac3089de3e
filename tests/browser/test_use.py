"""A lecturer's moves."""

import re

from playwright.sync_api import expect

from gptcore import views
from tests.browser.actions import caption, finding, go, press, retype, settle, slide

FINAL = views.ModelSettings(weights=views.Weights.shipped("final"))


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
    click_on(page, page.locator(".lab-diagram [data-pick]").last)
    expect(finding(page)).to_contain_text("Logits (4, 64, 65)")


def test_a_figure_follows_a_held_slider_and_a_drag_is_one_step_back(viewer):
    page = viewer("attention?width=96&heads=6&head=6")
    box = page.get_by_role("slider", name="Width").bounding_box()
    x, y = box["x"] + box["width"] / 3 + 3, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    for place, width in ((1, 16), (600, 256), (x, 96)):
        page.mouse.move(place, y, steps=5)
        expect(caption(page)).to_contain_text(f"width {width},")
    expect(finding(page)).to_contain_text("head 6")  # though width 16 has no six heads
    page.mouse.move(600, y)
    page.mouse.up()
    expect(page).to_have_url(re.compile("width=256"))
    page.go_back()
    expect(caption(page)).to_contain_text("width 96, layers 3, heads 6")


def test_a_figure_follows_held_arrow_keys(viewer):
    page = viewer("predictions")
    (slider := page.get_by_role("slider", name="Temperature")).focus()
    for temperature in ("1.1", "1.2", "1.3"):
        page.keyboard.down("ArrowRight")
        expect(caption(page)).to_contain_text(f"temperature {temperature}")
    page.keyboard.up("ArrowRight")
    expect(slider).to_have_attribute("aria-valuetext", "1.3")
    expect(page).to_have_url(re.compile("temperature=1.3"))


def test_every_line_of_generated_text_is_drawn(viewer):
    page = viewer("train?view=generate&weights=final&length=200")
    for sample in (1, 2, 3, 4, 3, 2):
        retype(page.get_by_role("spinbutton", name="Sample"), str(sample))
        expect(caption(page)).to_contain_text(f"sample {sample},")
        settle(page)
        written = views.Generate(FINAL, length=200, sample=sample).tasks()[0].result()
        on_screen = "".join(page.locator(".lab-plot .textpoint").all_text_contents())
        assert "".join(on_screen.split()) == "".join(f"ROMEO:{FINAL.text.decode(written)}".split())


def test_presenting(viewer):
    page = viewer("?view=scale&width=96")
    press(page, "Present")
    expect(page.get_by_text("How it works")).to_be_hidden()
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    assert page.locator(".lab-card").bounding_box()["width"] > 1200
    page.get_by_role("switch", name="Settings").click()
    page.get_by_role("slider", name="Width").focus()
    page.keyboard.press("PageDown")
    expect(finding(page)).to_contain_text("the model favours")
    expect(page).to_have_url(re.compile("/flow.*width=96.*present=true"))
    settle(page)
    slide(page, "Width", 128)
    press(page, "Exit")
    expect(page.get_by_test_id("stSidebar").get_by_role("slider", name="Width")).to_have_value(
        "128"
    )


def test_overfit_streams_stops_and_survives_a_page_change(viewer):
    page = viewer("overfit?seed=11&steps=1000&batch=16")
    expect(finding(page)).to_contain_text("Memorised by step")
    press(page, "Stop")
    expect(page.locator(".lab-status")).to_contain_text("Stopped at")
    stopped = finding(page).inner_text()
    go(page, "Model")
    go(page, "Overfit")
    expect(finding(page)).to_have_text(stopped)
    press(page, "Continue")
    expect(finding(page)).not_to_have_text(stopped)
    press(page, "Stop")


def test_the_model_page_runs_overfit_on_request(viewer):
    page = viewer("")
    press(page, "Run")
    expect(page.locator(".lab-facts")).to_contain_text("Pass: 0.007 at step 300")


def test_training_survives_a_reload(viewer):
    page = viewer("train?seed=12&width=32&layers=1")
    press(page, "Start training")
    expect(page).to_have_url(re.compile("run=run-"))
    page.reload()
    expect(finding(page)).to_contain_text("After 420 steps the validation loss is")
    press(page, "Use on every page")
    expect(page).to_have_url(re.compile("weights=run-"))
    go(page, "Attention")
    expect(caption(page)).to_contain_text("Run 1, step 420")


def test_building_a_sentence(viewer):
    page = viewer("cross-attention")
    expect(finding(page)).to_contain_text("“chat” looks most at “cat”")
    page.get_by_role("button", name="Build").click()
    page.get_by_role("combobox", name="Subject noun").select_option("cow")
    expect(finding(page)).to_contain_text("la vache noire s'est assise")
