"""Many viewers at once, on loopback, for a bounded time."""

import asyncio
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import median, quantiles

import psutil
from playwright.sync_api import Page

from benchmarks import report
from benchmarks.browser import drag, open_page, redraw_time
from benchmarks.harness import LAB, PLAIN, Server, chromium, serving
from benchmarks.viewer import viewing

VIEWERS, TRAINING, PAUSE = 100, 10, 5.0
BROWSING = ("predictions", "", "shapes", "causality", "attention")


async def _actions_per_second(port: int, page: str, seconds: float = 10) -> float:
    async def act(seed: int) -> int:
        async with viewing(port, page, f"seed={seed}") as viewer:
            await ready.wait()
            count, end = 0, time.monotonic() + seconds
            while time.monotonic() < end:
                await viewer.slide("Context", 24 + count % 100)
                count += 1
            assert not viewer.errors, viewer.errors
            return count

    async with viewing(port, page, ""):  # one first: the plain port imports pandas on first use
        ready = asyncio.Barrier(9)
    counts = asyncio.gather(*map(act, range(8)))
    await asyncio.wait_for(ready.wait(), 120)
    began = time.monotonic()
    return sum(await counts) / (time.monotonic() - began)


def throughput() -> None:
    """Eight viewers who never pause."""
    rates = []
    for script, page in ((LAB, "predictions"), (PLAIN, "")):
        with serving(script) as server:
            rates.append(asyncio.run(_actions_per_second(server.port, page)))
    report.compare("Actions served", rates[0], rates[1], 5, "/s")


@dataclass
class _Lecture:
    port: int
    end: float
    waits: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    seen: list[tuple[str, str, str]] = field(default_factory=list)  # page, link, figure
    runs_finished: int = 0

    async def attend(self, number: int) -> None:
        """Trainers watch a run and start another when it ends; the rest move a slider."""
        rng, trains = random.Random(number), number < TRAINING
        page = ("overfit", "train")[number % 2] if trains else BROWSING[number % len(BROWSING)]
        query = (
            f"seed={number}&width={rng.choice((32, 48, 64, 96, 128))}&layers={rng.randint(1, 4)}"
        )
        await asyncio.sleep(rng.uniform(0, PAUSE))
        async with viewing(self.port, page, query) as viewer:
            finished = None
            if page == "train":
                await viewer.press("Start training")
            while (next_action := time.monotonic() + PAUSE) < self.end:
                await viewer.watch(next_action)
                await asyncio.sleep(max(0, next_action - time.monotonic()))
                if viewer.frame["poll"]:  # still training: a full rerun that keeps the run
                    self.waits.append(await viewer.rerun())
                    continue
                finished = (page, viewer.query, viewer.frame["figure"])
                self.runs_finished += trains
                self.waits.append(await viewer.slide("Context", rng.randint(24, 128)))
                if page == "train":
                    self.waits.append(await viewer.press("Replace my run"))
            self.seen += [finished] if finished else []
            self.errors += viewer.errors

    async def run(self) -> None:
        outcomes = await asyncio.gather(*map(self.attend, range(VIEWERS)), return_exceptions=True)
        self.errors += [repr(outcome) for outcome in outcomes if outcome]


async def _differences_from_alone(port: int, seen: list[tuple[str, str, str]]) -> int:
    differences = 0
    for page, query, figure in seen:
        async with viewing(port, page, query) as viewer:
            if page == "train":
                await viewer.press("Start training")
            await viewer.watch(time.monotonic() + 300)
            differences += viewer.frame["figure"] != figure
    return differences


def _megabytes(server: Server) -> float:
    return float(psutil.Process(server.process.pid).memory_info().rss / 2**20)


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
    with ThreadPoolExecutor(1) as clients, chromium() as browser:
        with serving(PLAIN) as plain, open_page(browser, plain.url) as page:
            one_viewer = redraw_time(page, "Context", range(52, 72, 2))
        with serving(LAB) as lab, open_page(browser, f"{lab.url}/predictions") as page:
            if largest_text:
                _load_largest_text(page)
            lecture = _Lecture(lab.port, time.monotonic() + seconds)
            going = clients.submit(asyncio.run, lecture.run())
            memory, watched = [], list[float]()
            while not going.done():
                context = 24 + 2 * (len(watched) % 50)
                watched += drag(page, "Context", context, [f"context {context},"], rest=PAUSE)
                memory.append(_megabytes(lab))
            going.result()
            lecture.errors += ["traceback in the log"] * ("Traceback" in lab.log.read_text())
        with serving(LAB) as fresh:
            replay = _differences_from_alone(fresh.port, lecture.seen)
            differences = clients.submit(asyncio.run, replay).result()

    report.within(
        "Class: 95th percentile of actions", quantiles(lecture.waits, n=20)[-1], 2 * one_viewer
    )
    report.within("Class: errors", len(lecture.errors), 0, "")
    report.within(f"Class: of {len(lecture.seen)} figures, unlike a run alone", differences, 0, "")
    report.within("Class: peak memory", max(memory), 2048, "MB")
    report.note(
        f"{len(lecture.waits)} actions, median {median(lecture.waits):.0f} ms; "
        f"{lecture.runs_finished} "
        f"training runs finished; "
        f"the real browser's median {median(watched):.0f} ms, worst {max(watched):.0f} ms"
    )
    tenths = [memory[(len(memory) - 1) * i // 10] for i in range(1, 11)]
    report.note(f"memory at each tenth, MB: {', '.join(f'{m:.0f}' for m in tenths)}")
    for error in lecture.errors[:3]:
        report.note(error)


def soak() -> None:
    """The class for ten minutes, while the browser trains on the largest text allowed."""
    classroom(600, largest_text=True)
