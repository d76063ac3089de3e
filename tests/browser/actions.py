import tempfile
from pathlib import Path

from playwright.sync_api import expect

DOWNLOADS = tempfile.TemporaryDirectory()  # Firefox's


def finding(page):
    return page.locator(".lab-finding")


def caption(page):
    return page.locator(".lab-caption")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def retype(box, text):
    """In Firefox, `fill` adds to a number, and is not taken for a change."""
    box.press("ControlOrMeta+a")
    box.press_sequentially(text)


def go(page, title):
    page.get_by_role("link", name=title, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(title)


def slide(page, label, value):
    page.get_by_role("slider", name=label).fill(str(value))
    expect(caption(page)).to_contain_text(f"{label.lower()} {value},")


def drawn(page):
    page.locator(".lab-card[data-drawn][aria-busy=false]").wait_for()
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def settle(page):
    drawn(page)
    expect(page.get_by_role("button", name="Stop")).to_have_count(0, timeout=180_000)
    drawn(page)


def show(page, link):
    """Go to a view as Back and Forward do, which is far quicker than loading it."""
    path = link.partition("?")[0]
    page.evaluate("(url) => history.pushState(null, '', url)", f"/{link}")
    page.evaluate("dispatchEvent(new PopStateEvent('popstate'))")
    expect(page).to_have_title(f"{(path or 'model').capitalize()} · Transformer Lab")
    settle(page)


def start_a_run(page):
    show(page, "train?width=16&layers=1&steps=20")
    press(page, "Start training")
    expect(finding(page)).to_contain_text("After 20 steps")


def download(page, button):
    button = page.get_by_role("button", name=button, exact=True).first
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as started:
            button.click()
        return started.value.suggested_filename, started.value.path().read_bytes()
    button.click()
    for _ in range(600):  # Playwright does not hear of a blob that Firefox saves
        page.wait_for_timeout(100)
        files = list(Path(DOWNLOADS.name).iterdir())
        if len(files) == 1 and files[0].suffix != ".part" and (data := files[0].read_bytes()):
            files[0].unlink()
            return files[0].name, data
    raise TimeoutError("Nothing was downloaded.")


def upload(page, data, name="text.txt", tab="Upload a text"):
    press(page, "Files")
    page.get_by_role("tab", name=tab).click()
    box = page.get_by_role("tabpanel", name=tab).locator("input[type=file]")
    box.set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})
