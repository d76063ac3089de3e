"""Installed from a wheel, interrupted, and replicated."""

import asyncio
import re
import shutil
import signal
import site
import subprocess
import sys
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.harness import ROOT, free_port, running, serving
from benchmarks.viewer import viewing
from tests.browser.actions import caption, download, finding, go, press, slide, upload


def listeners(server):
    return {
        c.laddr.ip
        for c in psutil.Process(server.process.pid).net_connections()
        if c.status == "LISTEN"
    }


def test_the_wheel_opens_the_whole_dashboard_from_any_folder(viewer, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT], check=True
    )
    venv.create(home := tmp_path / "venv")
    subprocess.run(
        [*pip, "--python", home / "bin/python", "install", "--no-deps", *tmp_path.glob("*.whl")],
        check=True,
    )
    packages = next(home.glob("lib/*/site-packages"))
    assert {path.name.split("-")[0] for path in packages.iterdir()} == {"gptcore"}
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])  # torch is slow to install

    port = free_port()
    with running(
        [home / "bin/gptcore", f"--port={port}", "--no-browser"], port, PYTHONPATH=""
    ) as server:
        assert listeners(server) == {"127.0.0.1"}
        page = viewer("attention?weights=final", server.url)
        expect(caption(page)).to_contain_text("Trained 10,000 steps")
        go(page, "Cross-attention")
        expect(finding(page)).to_contain_text("le chat noir")
        page.get_by_text("How it works").click()
        expect(page.get_by_text("Think first")).to_be_visible()


def test_ctrl_c_in_the_middle_of_training(viewer):
    with serving() as server:
        assert listeners(server) == {"127.0.0.1"}
        page = viewer("overfit?width=256&layers=8&context=128", server.url)
        expect(finding(page)).to_contain_text("Training")
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) >= 0  # not a crash; the run had minutes to go
        assert "Traceback" not in server.log.read_text()


def test_viewers_at_once_get_the_numbers_of_a_viewer_alone(server):
    async def curve(port, seed):
        async with viewing(port, "overfit", f"seed={seed}&steps=40") as viewer:
            await viewer.watch(time.monotonic() + 120)
            assert "at step 40" in viewer.frame["finding"]
            return viewer.frame["figure"]

    async def together():
        return await asyncio.gather(*(curve(server.port, seed) for seed in (21, 22, 23, 21)))

    with ThreadPoolExecutor(1) as thread, serving() as quiet:  # Playwright owns this thread's loop
        busy = thread.submit(asyncio.run, together()).result()
        alone = thread.submit(asyncio.run, curve(quiet.port, 21)).result()
    assert alone == busy[0] == busy[3] != busy[1]


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx on PATH")
def test_two_replicas_behind_nginx(viewer, tmp_path):
    with ExitStack() as stack:
        replicas, port = [stack.enter_context(serving()) for _ in range(2)], free_port()
        ports = {"8501": replicas[0].port, "8502": replicas[1].port, "8080": port}
        shipped = re.sub(
            "|".join(ports), lambda m: str(ports[m[0]]), (ROOT / "docs/nginx.conf").read_text()
        )
        folders = "".join(
            f"{kind}_temp_path {tmp_path};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (config := tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
            f"http {{ access_log off; {folders} {shipped} }}"
        )
        front = stack.enter_context(running(["nginx", "-e", "stderr", "-c", config], port))

        page = viewer("predictions", front.url)
        upload(page, b"the quick brown fox\n" * 100_000)
        press(page, "Use this file")
        expect(caption(page)).to_contain_text("text.txt")
        press(page, "Files")
        page.get_by_role("tab", name="Save or open a model").click()
        assert len(download(page, "Save the current model")[1]) > 500_000

        page.goto(f"{front.url}/causality?position=9")
        expect(finding(page)).to_contain_text("position 9")
        slide(page, "Width", 96)
        seen = finding(page).inner_text()
        connected = [
            replica
            for replica in replicas
            if any(
                c.status == "ESTABLISHED"
                for c in psutil.Process(replica.process.pid).net_connections()
            )
        ]
        assert len(connected) == 1
        connected[0].process.kill()
        page.reload()
        expect(finding(page)).to_have_text(seen)
        expect(caption(page)).to_contain_text("width 96")
