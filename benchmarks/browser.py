"""What a viewer waits for, timed inside Chromium."""

import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import torch
from playwright.sync_api import Browser, Page

from benchmarks import report
from benchmarks.harness import LAB, PLAIN, chromium, serving
from benchmarks.plain.model import PlainGPT

PAGES = {
    "predictions": "predictions",
    "model": "",
    "shapes": "shapes",
    "causality": "causality",
    "train": "train",
    "attention": "attention",
    "cross-attention": "cross-attention?view=random",
    "debug": "debug",  # last: it leaves training runs going for a few seconds
}
AIM_MS = 200  # how long a hand rests on the value it wants before letting go
LARGEST = "width=256&layers=8&heads=16&context=128"
# Each page's own compute, in forward passes of the reference batch of 4. Model also edits a window.
FORWARD_PASSES = {"predictions": 1, "model": 1.5, "shapes": 1, "causality": 1, "attention": 1}

# Both apps are read the same way: the settings that the drawn chart says it shows.
_SHOWN = """() => document.querySelector('.lab-frame')?.dataset.drawn
    ?? document.querySelector('.gtitle')?.textContent ?? ''"""
_TIMER = f"""(patterns) => {{
    const shown = {_SHOWN};
    window.timings = new Promise((resolve) => addEventListener('pointerup', (event) => {{
        const times = [];
        const look = () => {{
            while (times.length < patterns.length && RegExp(patterns[times.length]).test(shown()))
                times.push(performance.now() - event.timeStamp);
            if (times.length == patterns.length) {{ observer.disconnect(); resolve(times); }}
        }};
        const observer = new MutationObserver(look);
        const all = {{subtree: true, childList: true, attributes: true, characterData: true}};
        observer.observe(document.body, all);
        requestAnimationFrame(look);
    }}, {{capture: true, once: true}}));
}}"""


def open_page(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.goto(url)
    page.wait_for_function(_SHOWN, timeout=120_000, polling=20)
    return page


def drag(
    page: Page, label: str, value: int, patterns: Sequence[str], rest: float = 0.4, aim_ms: int = 0
) -> list[float]:
    """Drag a slider; return the milliseconds from letting go until each pattern shows."""
    slider = page.get_by_test_id("stSlider").filter(has_text=label).first
    thumb = slider.get_by_role("slider")
    low, high = (float(thumb.get_attribute(end) or 0) for end in ("min", "max"))
    handle, track = (thumb.locator(f"xpath={up}").bounding_box() for up in ("../..", "../../.."))
    assert handle and track
    y = handle["y"] + handle["height"] / 2
    page.mouse.move(handle["x"] + handle["width"] / 2, y)
    page.mouse.down()
    page.evaluate(_TIMER, list(patterns))
    page.wait_for_timeout(100)
    page.mouse.move(track["x"] + track["width"] * (value - low) / (high - low), y)
    if aim_ms:
        page.wait_for_timeout(aim_ms)
    page.mouse.up()
    times: list[float] = page.evaluate(
        "Promise.race([timings, new Promise((_, no) => setTimeout(no, 60000, 'no redraw'))])"
    )
    page.wait_for_timeout(1000 * rest)
    return times


def redraw_time(page: Page, label: str, values: Sequence[int], aim_ms: int = 0) -> float:
    """The median over values never seen before. The first only warms up."""
    return median(
        [drag(page, label, v, [f"{label.lower()} {v},"], aim_ms=aim_ms)[0] for v in values][1:]
    )


def _forward_ms() -> float:
    model, ids = PlainGPT(256, 16, 8, 128), torch.zeros(4, 128, dtype=torch.long)
    times = []
    with torch.no_grad():
        for _ in range(9):
            began = time.perf_counter()
            model(ids)
            times.append(1000 * (time.perf_counter() - began))
    return median(times)


def controls() -> None:
    """Slider let go to chart redrawn, on every page."""
    with serving(LAB) as lab, serving(PLAIN) as plain, chromium() as browser:
        plain_ms = {}
        for index, (name, path) in enumerate(PAGES.items()):
            # The cache is shared by all pages, so each has a seed of its own.
            label, values = "Context", list(range(44, 88, 2))
            if name == "cross-attention":
                label, values = "Width", [48, 80, 32, 96, 112, 16, 128, 160, 144, 192, 176, 208]
            own = f"{lab.url}/{path}{'&' if '?' in path else '?'}seed={index}"
            times = []
            for url in (own, f"{plain.url}/?page={name}"):
                with open_page(browser, url) as page:
                    aimed = redraw_time(page, label, values[::2], AIM_MS)
                    times.append((aimed, redraw_time(page, label, values[1::2])))
            plain_ms[name], target = times[1][1], 4 if name == "predictions" else 2
            for way, ours, theirs in zip(("aimed", "flicked"), *times, strict=True):
                report.compare(f"Redraw, {way}: {name}", ours, theirs, target)

        time.sleep(6)
        forward = _forward_ms()
        report.note(f"the largest model's forward pass on a batch of 4 takes {forward:.0f} ms")
        for index, (name, passes) in enumerate(FORWARD_PASSES.items()):
            with open_page(browser, f"{lab.url}/{PAGES[name]}?{LARGEST}&seed={index}") as page:
                taken = redraw_time(page, "Context", range(126, 114, -2))
            allowed = 2 * passes * forward + plain_ms[name] / (4 if name == "predictions" else 2)
            report.within(f"Redraw, flicked, largest: {name}", taken, allowed)


def overfit() -> None:
    """A new run's first points, verdict and end, and a run that was already made."""
    contexts = (62, 66, 60)
    with serving(LAB) as lab, serving(PLAIN) as plain, chromium() as browser:
        with open_page(browser, f"{plain.url}/?page=overfit") as page:
            curve = redraw_time(page, "Context", (68, *contexts))
        with open_page(browser, f"{lab.url}/overfit") as page:
            page.get_by_text("at step 300").wait_for()
            stages = ("", "Pass.*", "Pass.*at step 300.*")
            runs = [
                drag(page, "Context", c, [f"{s}context {c}," for s in stages]) for c in contexts
            ]
            again = [drag(page, "Context", c, [f"{stages[2]}context {c},"])[0] for c in contexts]
    first, verdict, end = (median(times) for times in zip(*runs, strict=True))
    report.compare("Overfit: first points", first, curve, 10)
    report.compare("Overfit: verdict", verdict, curve, 4)
    report.compare("Overfit: a run already made", median(again), curve, 20)
    report.note(f"all 300 steps are on screen after {end:.0f} ms")


def launch() -> None:
    """From starting the process to the first chart, in a browser with an empty cache."""
    times: dict[Path, list[float]] = {LAB: [], PLAIN: []}
    with chromium() as browser:
        for script in [LAB, PLAIN] * 3:
            began = time.perf_counter()
            with serving(script) as server, open_page(browser, server.url):
                times[script].append(1000 * (time.perf_counter() - began))
    report.compare("Launch to first chart", median(times[LAB]), median(times[PLAIN]), 1)
