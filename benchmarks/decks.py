"""Presenting and exporting the shipped lectures, timed in Chromium."""

import time
from statistics import median

from benchmarks import report
from benchmarks.browser import open_page
from benchmarks.harness import chromium, serving

_TURN = """() => new Promise((resolve) => {
    const card = document.querySelector('.lab-card'), began = performance.now();
    new MutationObserver((_, observer) => {
        observer.disconnect();
        document.body.offsetHeight;
        resolve(performance.now() - began);
    }).observe(card, {attributeFilter: ['data-drawn']});
    document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'PageUp', bubbles: true}));
})"""


def decks() -> None:
    """Each export of each lecture on a new server, and then a clicker's turns."""
    with chromium() as browser:
        for deck in ("short", "long"):
            for kind in ("PowerPoint", "HTML page"):
                with serving() as lab, open_page(browser, lab.url) as page:
                    page.get_by_role("button", name="Decks").click()
                    page.get_by_label("Deck", exact=True).select_option(deck)
                    began = time.perf_counter()
                    with page.expect_download(timeout=600_000) as saved:
                        page.get_by_role("button", name=kind).click()
                    taken, size = time.perf_counter() - began, saved.value.path().stat().st_size
                    report.note(f"{kind}, {deck} lecture: {taken:.0f} s, {size / 1e6:.1f} MB")
                    if (deck, kind) != ("long", "HTML page"):
                        continue
                    page.get_by_role("button", name="Present from slide 24").click()
                    turns = []
                    for _ in range(23):
                        time.sleep(1)
                        turns.append(page.evaluate(_TURN))
                    report.note(f"A turn: median {median(turns):.0f} ms, worst {max(turns):.0f} ms")
