"""A server on loopback and a browser to look at it. The browser tests use these too."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).parents[1]
LAB = ROOT / "app.py"
PLAIN = ROOT / "benchmarks" / "plain" / "app.py"


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running(command: Sequence[str | Path], port: int, **environment: str) -> Iterator[Server]:
    """Start a server from an empty folder, and yield once it is listening."""
    with tempfile.TemporaryDirectory() as folder, open(log := Path(folder, "log"), "wb") as output:
        environment = os.environ | {"GPTCORE_HOME": f"{folder}/store"} | environment
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
        try:
            deadline = time.monotonic() + 60
            while not _listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield Server(port, process, log)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(script: Path = LAB, port: int | None = None, **environment: str) -> Iterator[Server]:
    port = port or free_port()
    flags = [f"--server.port={port}", "--server.headless=true"]
    if script == PLAIN:  # Streamlit's defaults, but on this machine and with no collection
        flags += ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
        flags += ["--runner.postScriptGC=false"]
        environment["PYTHONPATH"] = str(ROOT)
    with running(
        [sys.executable, "-m", "streamlit", "run", script, *flags], port, **environment
    ) as server:
        yield server


def chromium_on_path() -> str | None:
    return next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        path = chromium_on_path()
        if not path and not Path(playwright.chromium.executable_path).exists():
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def firefox(downloads: Path) -> Iterator[Browser]:
    """The one on PATH, driven over WebDriver BiDi."""
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        raise RuntimeError("Firefox is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(
            channel="moz-firefox", executable_path=path, downloads_path=downloads
        )
