from playwright.sync_api import expect

from benchmarks.browser import drag


# While a page changes, Streamlit keeps the old frame for a moment beside the new one.
def finding(page):
    return page.locator(".lab-finding").first


def caption(page):
    return page.locator(".lab-caption").first


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, title):
    page.get_by_role("link", name=title, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(title)


def slide(page, label, value):
    drag(page, label, value, [f"{label.lower()} {value},"], rest=0.2)


def settle(page):
    page.locator(".lab-frame[data-drawn]").first.wait_for()
    expect(page.get_by_role("button", name="Stop")).to_have_count(0, timeout=180_000)
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    page.wait_for_timeout(250)


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value.suggested_filename, started.value.path().read_bytes()


def upload(page, data, name="text.txt", tab="Upload a text"):
    press(page, "Files")
    page.get_by_role("tab", name=tab).click()
    box = page.get_by_role("tabpanel", name=tab).locator("input[type=file]")
    box.set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})
