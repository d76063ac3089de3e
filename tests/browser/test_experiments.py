"""A student's homework."""

import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from gptcore import questions
from gptcore.checkpoint import model_from_bytes
from tests.browser.actions import (
    caption,
    download,
    drawn,
    finding,
    go,
    press,
    retype,
    start_a_run,
    upload,
)
from tests.browser.test_layout import PROBLEMS
from tests.pages.test_pages import TINY


@pytest.mark.parametrize("present", ["false", "true"])
def test_every_ready_question_fits(viewer, present):
    page = viewer(f"experiments?present={present}")
    for question in questions.QUESTIONS:
        page.get_by_role("combobox", name="Ready questions").select_option(question)
        drawn(page)
        expect(caption(page)).to_contain_text("recorded")
        assert not page.evaluate(PROBLEMS, True), question


def test_a_sweep_from_start_to_export(viewer):
    page = viewer(f"experiments?{TINY}&steps=20&seeds=2")
    page.get_by_role("combobox", name="Vary").select_option("Tie weights")
    page.get_by_role("button", name=re.compile("Start: 4 runs")).dblclick()
    expect(finding(page)).to_have_text(re.compile("^The loss is lowest with (un)?tied weights"))
    table = pd.read_csv(io.BytesIO(download(page, "CSV")[1]))
    press(page, "Validation loss")
    shown = page.locator(".lab-table tbody td:nth-child(5)")
    expect(shown).to_have_text([f"{loss:.3f}" for loss in sorted(table.val_loss)])
    page.get_by_role("radio", name="Runs").click()
    expect(page.get_by_role("button", name="Delete", exact=True)).to_have_count(4)
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Delete every sweep's runs")
    expect(page.get_by_role("alert")).to_contain_text("Nothing to draw yet")
    expect(page.get_by_role("table")).to_have_count(0)


def test_work_outlives_the_browser_and_can_be_renamed_downloaded_and_deleted(viewer):
    page = viewer("")
    upload(page, b"the quick brown fox\n" * 100)
    press(page, "Use this file")
    expect(caption(page)).to_contain_text("text.txt")
    start_a_run(page)
    lasting = [cookie for cookie in page.context.cookies() if cookie["expires"] > 0]

    page = viewer("experiments?view=runs", storage_state={"cookies": lasting, "origins": []})
    name = page.get_by_role("textbox", name="Name").first
    retype(name, "<i>tiny</i>")
    name.press("Enter")
    expect(finding(page)).to_contain_text("<i>tiny</i> ends at")
    assert model_from_bytes(download(page, "Download")[1])[2].steps == 20
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").first.click()
    expect(page.get_by_role("textbox", name="Name")).to_have_count(1)
    expect(page.get_by_role("textbox", name="Name")).to_have_value("text.txt")


def test_a_model_stays_chosen_when_its_own_text_is_loaded(viewer):
    page, text = viewer(f"train?{TINY}&steps=20"), b"the quick brown fox\n" * 100
    upload(page, text)
    press(page, "Use this file")
    expect(caption(page)).to_contain_text("text.txt")
    press(page, "Start training")
    expect(finding(page)).to_contain_text("After 20 steps")
    press(page, "Files")
    page.get_by_role("tab", name="Save or open a model").click()
    _, saved = download(page, "Save the current model")

    page = viewer("")
    upload(page, saved, "m.safetensors", "Save or open a model")
    expect(page.locator(".lab-notes")).to_contain_text("another text")
    upload(page, text)
    press(page, "Use this file")
    expect(caption(page)).to_have_text(re.compile("^File m.safetensors, step 20.*text.txt$"))


def test_the_switches_follow_the_viewer(viewer):
    page = viewer("")
    page.get_by_text("Take the model apart").click()
    page.get_by_role("combobox", name="Norm", exact=True).select_option("Post-norm")
    page.get_by_role("switch", name="Residuals").uncheck()
    go(page, "Causality")
    expect(caption(page)).to_contain_text("post-norm, no residuals")
