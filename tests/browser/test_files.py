"""Files in and out."""

import io
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from gptcore.checkpoint import model_from_bytes
from tests.browser.actions import caption, download, finding, go, press, show, start_a_run, upload
from tests.browser.test_layout import PROBLEMS
from tests.pages.test_pages import TINY, VIEWS

MARKUP = "<b>é</b> **1** $x$ =A1 ![a](b)"
TEXT = f"{MARKUP} and then some words, which it’s plain are English.\r\n" * 20


@pytest.mark.screens
def test_every_figure_exports_on_white_from_a_dark_page(viewer):
    page = viewer("", color_scheme="dark")
    start_a_run(page)
    for view in VIEWS:
        show(page, f"{view}&{TINY * ('sweep' not in view)}")
        assert not page.evaluate(PROBLEMS, True), view
        name, png = download(page, "PNG")
        image = Image.open(io.BytesIO(png)).convert("RGB")
        assert (image.size, name[-4:]) == ((1920, 1080), ".png"), view
        edges = [(0, 0, 1920, 8), (0, 1072, 1920, 1080), (0, 0, 8, 1080), (1912, 0, 1920, 1080)]
        assert all(image.crop(edge).getextrema() == ((255, 255),) * 3 for edge in edges), view
        assert image.crop((0, 300, 1920, 950)).getextrema() != ((255, 255),) * 3, view

        drawing = ElementTree.fromstring(download(page, "SVG")[1])
        words = "".join("".join(drawing.itertext()).split())
        for shown in (
            finding(page),
            caption(page),
            *page.locator(".lab-diagram:visible text").all()[:3],
        ):
            assert "".join(shown.text_content().split()) in words, view
        assert len(pd.read_csv(io.BytesIO(download(page, "CSV")[1]))), view


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_your_own_text_stays_text_and_stays_yours(viewer, encoding):
    page = viewer("predictions")
    upload(page, TEXT.encode(encoding), "<i>mine.txt")
    if encoding == "cp1252":
        expect(page.get_by_role("dialog")).to_contain_text("not UTF-8")
    expect(page.locator(".lab-preview")).to_contain_text(MARKUP)
    press(page, "Use this file")
    expect(caption(page)).to_contain_text("<i>mine.txt")
    page.get_by_label("Text", exact=True).fill(MARKUP[:16])
    expect(finding(page)).to_contain_text("“<b>é</b>␣**1**␣$”")
    go(page, "Attention")
    expect(page.locator(".lab-plot .x2tick text")).to_have_text(list("<b>é</b>␣**1**␣$"))
    expect(page).to_have_url(re.compile("corpus=text-"))
    page.reload()
    expect(caption(page)).to_contain_text("<i>mine.txt")
    expect(caption(viewer("?corpus=own"))).to_contain_text("Tiny Shakespeare")


def test_saving_and_opening_a_model(viewer):
    page = viewer(f"train?{TINY}&tied=true&steps=50")
    press(page, "Start training")
    expect(finding(page)).to_contain_text("After 50 steps")
    _, saved = download(page, "Save")
    assert model_from_bytes(saved)[0].config.tie_weights

    page = viewer("?weights=final")
    upload(page, saved[:-9], "cut.safetensors", "Save or open a model")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("damaged")
    expect(caption(page)).to_contain_text("Trained 10,000 steps")
    page.keyboard.press("Escape")
    upload(page, saved, "run.safetensors", "Save or open a model")
    expect(caption(page)).to_contain_text(
        "File run.safetensors, step 50 · width 16, layers 1, heads 2, context 8, tied"
    )


@pytest.mark.chromium
def test_a_figure_is_copied_or_saved_without_its_title(viewer):
    page = viewer("predictions", permissions=["clipboard-read", "clipboard-write"])
    press(page, "More exports")
    press(page, "Copy image")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    size = """async () => {
        const [item] = await navigator.clipboard.read();
        const { width, height } = await createImageBitmap(await item.getType("image/png"));
        return [width, height];
    }"""
    assert page.evaluate(size) == [1920, 1080]
    page.get_by_label("Title in pictures").uncheck()
    name, drawing = download(page, "SVG")
    assert "untitled" in name
    assert (b"favours" in drawing, b"Tiny Shakespeare" in drawing) == (False, True)
