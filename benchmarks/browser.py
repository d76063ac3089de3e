"""What a viewer waits for, timed inside Chromium."""

import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page

from benchmarks import report
from benchmarks.harness import LAB, PLAIN, chromium, serving

PAGES = ("predictions", "model", "shapes", "causality", "attention")
SIZES = {
    "reference": "",
    "small": "width=32&layers=1&heads=2",
    "largest": "width=256&layers=8&heads=16&context=128",
}
# Both apps are read the same way: the context that the drawn chart says it shows.
_SHOWN = r"""() => (document.querySelector('.lab-card')?.dataset.drawn
    ?? document.querySelector('.gtitle')?.textContent ?? '').match(/context (\d+),/)?.[1]"""
_TIMER = f"""() => {{
    const shown = {_SHOWN}, before = shown();
    window.timing = new Promise((resolve) => addEventListener('pointerdown', (event) => {{
        const observer = new MutationObserver(() => {{
            if (!shown() || shown() === before) return;
            observer.disconnect();
            document.body.offsetHeight;  // so that laying out the new chart counts too
            resolve([performance.now() - event.timeStamp, Number(shown())]);
        }});
        const all = {{subtree: true, childList: true, attributes: true, characterData: true}};
        observer.observe(document.body, all);
    }}, {{capture: true, once: true}}));
}}"""


def open_page(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(url)
    page.wait_for_function(_SHOWN, timeout=120_000, polling=20)
    return page


def press_track(page: Page, share: float) -> tuple[float, int]:
    """Click the Context slider's track. Returns the ms until the chart changed, and its value."""
    slider = page.get_by_role("slider", name="Context")
    ours = page.locator(".lab-card").count()
    track = (slider if ours else slider.locator("xpath=../../..")).bounding_box()
    assert track
    page.evaluate(_TIMER)
    page.mouse.click(track["x"] + track["width"] * share, track["y"] + track["height"] / 2)
    late = "new Promise((_, no) => setTimeout(no, 60000, 'no redraw'))"
    taken, value = page.evaluate(f"Promise.race([timing, {late}])")
    return taken, value


def places(count: int, low: float, high: float) -> list[float]:
    """Distinct places along a track, each well away from the last, where the thumb then is."""
    step = (high - low) / count
    return [low + step * (i // 2 + count // 2 * (i % 2)) for i in range(count)]


def sliders() -> None:
    """From pressing a slider's track to the redrawn chart, on values not seen before."""
    with serving(LAB) as lab, serving(PLAIN) as plain, chromium() as browser:
        for size, settings in SIZES.items():
            shares = places(16, 0.55, 0.93) if size == "largest" else places(16, 0.08, 0.88)
            for seed, name in enumerate(PAGES):
                # The lab's cache is shared by all pages, so each has a seed of its own.
                own = f"{lab.url}/{name.removeprefix('model')}?{settings}&seed={seed}"
                with (
                    open_page(browser, own) as ours,
                    open_page(browser, f"{plain.url}/?page={name}&{settings}") as theirs,
                ):
                    presses: dict[Page, list[tuple[float, int]]] = {ours: [], theirs: []}
                    for share in shares:
                        for page, done in presses.items():
                            time.sleep(0.3)
                            done.append(press_track(page, share))
                assert all(len({v for _, v in done}) == len(shares) for done in presses.values())
                lab_ms, plain_ms = (median(ms for ms, _ in done) for done in presses.values())
                report.compare(f"Redraw, {size}: {name}", lab_ms, plain_ms)


def launch() -> None:
    """From starting the process to the first chart, in a browser with an empty cache."""
    times: dict[Path, list[float]] = {LAB: [], PLAIN: []}
    with chromium() as browser:
        for script in [LAB, PLAIN] * 3:
            began = time.perf_counter()
            with serving(script) as server, open_page(browser, server.url):
                times[script].append(1000 * (time.perf_counter() - began))
    report.compare("Launch to first chart", median(times[LAB]), median(times[PLAIN]))


def grid() -> None:
    """From choosing Debug's grid, on a model not seen before, to its last verdict."""
    with serving(LAB) as lab, chromium() as browser:
        for settings in ("seed=0", "seed=1", "seed=2", SIZES["small"], "width=128"):
            with open_page(browser, f"{lab.url}/debug?view=mystery&{settings}") as page:
                time.sleep(5)  # the workers start with the server
                began = time.perf_counter()
                page.get_by_role("radio", name="Faults by checks").click()
                last = "document.querySelector('.lab-card').dataset.drawn.includes('probes find')"
                page.wait_for_function(last, timeout=300_000, polling=50)
                report.note(f"Debug's grid, {settings}: {time.perf_counter() - began:.1f} s")
