"""A student's fingers. That every figure can be read on a phone is in test_layout.py."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import drawn, finding, settle

PHONE = {"size": (390, 844), "has_touch": True, "is_mobile": True}


@pytest.mark.parametrize(
    ("link", "panels"),
    [("overfit?steps=10", ".lab-plot .nsewdrag"), ("flow?view=map", ".lab-panel")],
)
def test_panels_stack(viewer, link, panels):
    page = viewer(link, size=PHONE["size"])
    settle(page)
    first, second = (panel.bounding_box() for panel in page.locator(panels).all())
    assert first["y"] + first["height"] <= second["y"]
    assert min(first["width"], second["width"]) > 250


@pytest.mark.chromium
@pytest.mark.parametrize(
    ("link", "target"),
    [("attention", ".lab-plot .hm image"), ("shapes", ".lab-diagram g[data-pick] >> nth=1")],
)
def test_a_tap_is_a_click_and_a_pinch_or_swipe_is_not(viewer, link, target):
    page = viewer(link, **PHONE)
    (aim := page.locator(target).first).scroll_into_view_if_needed()
    before, clicks, screen = finding(page).inner_text(), [], page.context.new_cdp_session(page)
    page.on("request", lambda request: "/lab/act/" in request.url and clicks.append(request))

    def touch(*moments):
        box = aim.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for place, fingers in enumerate(moments):
            points = [{"x": x + dx, "y": y + dy, "id": i} for i, (dx, dy) in enumerate(fingers)]
            kind = "touchMove" if place else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            page.wait_for_timeout(40)
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_timeout(500)
        drawn(page)

    touch([(0, 0)], [(15, 0)], [(40, 0)], [(40, 0)])
    touch([(0, 0)], [(0, -15)], [(0, -30)], [(0, -30)], [(0, -30)])
    touch([(-20, 0), (20, 0)], [(-10, 0), (10, 0)], [(-4, 0), (4, 0)])
    assert not clicks
    touch([(0, 0)])
    expect(finding(page)).not_to_have_text(before)


def test_a_presentation_has_its_settings_though_the_sidebar_is_folded(viewer):
    page = viewer("?deck=short", size=PHONE["size"])
    page.get_by_role("switch", name="Settings").click()
    expect(page.get_by_role("slider", name="Width")).to_be_in_viewport()
