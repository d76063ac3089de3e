"""Many viewers at once, on loopback, for a bounded time."""

import random
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import fmean, median, quantiles
from typing import Any

import psutil
from playwright.sync_api import Page

from benchmarks import report
from benchmarks.browser import PAGES, open_page, places, press_track
from benchmarks.harness import Server, chromium, serving
from benchmarks.viewer import viewing

VIEWERS, TRAINING, PAUSE = 100, 10, 5.0
LARGEST = {"width": 256, "layers": 8, "heads": 16, "context": 128, "batch": 32}


def peak_megabytes(server: Server, viewers: Sequence[Future[Any]]) -> float:
    process, peak = psutil.Process(server.process.pid), 0
    while not all(viewer.done() for viewer in viewers):
        peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(True))))
        time.sleep(0.05)
    return peak / 2**20


def largest() -> None:
    """Forty viewers at once on the largest settings, each with a seed of their own."""

    def visit(url: str, page: str, view: str, seed: int) -> float:
        with viewing(url, page, view=view, seed=seed, **LARGEST) as viewer:
            waits = [viewer.look(context=context) for context in (127, 126)]
            viewer.watch(20)
            assert not viewer.screen["error"]
            return max(waits)

    views = ["shapes model", "shapes values", "model diagram", "predictions next"]
    views += ["causality edit", "attention text", "overfit curve"]
    with serving() as lab, ThreadPoolExecutor(40) as threads:
        for name in views:
            page, view = name.split()
            visits = [threads.submit(visit, lab.url, page, view, seed) for seed in range(40)]
            peak, worst = peak_megabytes(lab, visits), max(each.result() for each in visits)
            report.note(
                f"40 on {page}?view={view}: peak {peak:.0f} MB, longest wait {worst:.0f} ms"
            )


@dataclass
class _Lecture:
    url: str
    end: float
    waits: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    seen: dict[int, tuple[str, dict[str, object], str]] = field(default_factory=dict)
    runs_finished: int = 0

    def attend(self, number: int) -> None:
        """Trainers watch a run and start another when it ends; the rest move a slider."""
        rng, trains = random.Random(number), number < TRAINING
        page = ("overfit", "train")[number % 2] if trains else PAGES[number % len(PAGES)]
        sizes = {"width": rng.choice((32, 48, 64, 96, 128)), "layers": rng.randint(1, 4)}
        time.sleep(rng.uniform(0, PAUSE))
        with viewing(self.url, page, seed=number, **sizes) as viewer:
            if page == "train":
                viewer.press("Start training")
            while (next_action := time.monotonic() + PAUSE) < self.end:
                viewer.watch(PAUSE)
                time.sleep(max(0, next_action - time.monotonic()))
                if viewer.screen["error"] or viewer.screen["activity"]["action"] == "Retry":
                    self.errors.append(viewer.screen["error"] or viewer.screen["activity"]["text"])
                if not viewer.is_working:
                    self.seen[number] = (page, dict(viewer.settings), viewer.screen["figure"])
                    self.runs_finished += trains
                    self.waits.append(viewer.look(context=rng.randint(24, 128)))
                    if page == "train":
                        viewer.press("Start training")


def _figure_alone(url: str, page: str, settings: dict[str, object]) -> str:
    with viewing(url, page, **settings | {"run": ""}) as viewer:
        if page == "train":
            viewer.press("Start training")
        viewer.watch(300)
        return str(viewer.screen["figure"])


def _load_largest_text(page: Page) -> None:
    """10 MB and 5,000 distinct characters, through the real upload, then trained on."""
    rng = random.Random(0)
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 4990))) + "".join(
        rng.choices("abcdefgh \n", k=9_985_000)
    )
    page.get_by_role("button", name="Files").click()
    file = page.locator("input[type=file]").first
    file.set_input_files({"name": "large.txt", "mimeType": "text/plain", "buffer": text.encode()})
    page.get_by_role("button", name="Use this file").click()
    page.get_by_role("dialog").wait_for(state="hidden")
    page.get_by_role("link", name="Train").click()
    page.get_by_role("button", name="Start training").click()
    page.get_by_role("button", name="Stop").wait_for()
    page.get_by_role("link", name="Predictions").click()
    page.get_by_text("the model favours").wait_for()


def classroom(seconds: float = 90, largest_text: bool = False) -> None:
    """100 viewers with settings of their own, ten of them training, and one real browser."""
    with ThreadPoolExecutor(VIEWERS + 1) as threads, chromium() as browser:
        with serving() as lab, open_page(browser, f"{lab.url}/predictions") as page:
            if largest_text:
                _load_largest_text(page)
            lecture = _Lecture(lab.url, time.monotonic() + seconds)
            viewers = [threads.submit(lecture.attend, number) for number in range(VIEWERS)]
            peak, watched = threads.submit(peak_megabytes, lab, viewers), list[float]()
            while not peak.done():
                time.sleep(PAUSE)
                watched.append(press_track(page, places(40, 0.08, 0.88)[len(watched) % 40])[0])
            lecture.errors += [repr(error) for v in viewers if (error := v.exception())]
            lecture.errors += ["traceback in the log"] * ("Traceback" in lab.log.read_text())
        with serving() as fresh:
            seen = lecture.seen.values()
            unlike = sum(_figure_alone(fresh.url, *each[:2]) != each[2] for each in seen)

    waits = lecture.waits
    for line in (
        f"{len(waits)} slider moves: median {median(waits):.0f} ms, "
        f"95th percentile {quantiles(waits, n=20)[-1]:.0f} ms",
        f"the real browser: median {median(watched):.0f} ms, worst {max(watched):.0f} ms",
        f"{lecture.runs_finished} training runs finished; peak memory {peak.result():.0f} MB",
        f"{unlike} of {len(seen)} figures unlike the same view alone; {len(lecture.errors)} errors",
        *lecture.errors[:3],
    ):
        report.note(line)


def trainers() -> None:
    """Thirty viewers press Start training at once, while a lecturer moves a slider."""

    def wait_for_run(url: str, seed: int) -> float:
        with viewing(url, "train", seed=seed) as viewer:
            began = time.monotonic()
            viewer.press("Start training")
            viewer.watch(600)
            assert viewer.screen["finding"].startswith("After 420 steps")
            return time.monotonic() - began

    def slider_ms(page: Page, shares: Sequence[float]) -> float:
        times = []
        for share in shares:
            time.sleep(1)
            times.append(press_track(page, share)[0])
        return median(times)

    shares = places(24, 0.08, 0.88)
    with serving() as lab, chromium() as browser, ThreadPoolExecutor(30) as threads:
        page = open_page(browser, f"{lab.url}/predictions")
        time.sleep(5)  # for the workers to start
        idle, alone = slider_ms(page, shares[:12]), wait_for_run(lab.url, 100)
        waiting = [threads.submit(wait_for_run, lab.url, seed) for seed in range(30)]
        time.sleep(10)
        busy, waits = slider_ms(page, shares[12:]), [each.result() for each in waiting]
    report.note(
        f"a run alone {alone:.1f} s; of thirty, the first {min(waits):.1f} s, "
        f"the mean {fmean(waits):.0f} s, the last {max(waits):.0f} s"
    )
    report.note(f"the lecturer's slider: {idle:.0f} ms idle, {busy:.0f} ms meanwhile")


def soak() -> None:
    """The class for ten minutes, while the browser trains on the largest text allowed."""
    classroom(600, largest_text=True)
