"""Installed from a wheel, interrupted, and replicated."""

import base64
import json
import re
import shutil
import signal
import site
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
import requests
import torch
from playwright.sync_api import expect

from benchmarks.harness import ROOT, free_port, running, serving
from benchmarks.plain import model as plain
from benchmarks.viewer import Viewer, viewing
from tests.browser.actions import caption, download, finding, go, press, slide, upload
from tests.processes import all_ended


def listeners(server):
    return {
        c.laddr.ip
        for c in psutil.Process(server.process.pid).net_connections()
        if c.status == "LISTEN"
    }


@pytest.mark.deployment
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


@pytest.mark.deployment
def test_ctrl_c_in_the_middle_of_training(viewer):
    with serving() as server:
        assert listeners(server) == {"127.0.0.1"}
        page = viewer("overfit?width=256&layers=8&context=128", server.url)
        expect(finding(page)).to_contain_text("Training")
        workers = psutil.Process(server.process.pid).children(recursive=True)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) >= 0  # not a crash; the run had minutes to go
        assert workers
        assert all_ended(workers)
        assert "Traceback" not in server.log.read_text()


@pytest.mark.deployment
def test_a_run_continues_to_the_same_result_after_kill_9(tmp_path):
    settings = {"width": 32, "layers": 1, "context": 16, "steps": 2000, "dropout": 0.1}
    with (
        serving(GPTCORE_HOME=str(tmp_path)) as first,
        viewing(first.url, "train", **settings) as me,
    ):
        me.press("Start training")
        workers = psutil.Process(first.process.pid).children(recursive=True)
        while next(w for w in me.screen["controls"] if w["label"] == "Save")["disabled"]:
            me.watch(0.1)  # until its first weights have been written
        first.process.kill()
        assert all_ended(workers)
    with serving(port=first.port, GPTCORE_HOME=str(tmp_path)):
        me.look()
        assert me.screen["activity"]["fraction"] != 0  # it did not start again
        other = Viewer(first.url, "train", **settings)
        other.press("Start training")
        for viewer in (me, other):
            viewer.watch(180)
        assert me.screen["finding"].startswith("After 2,000 steps")
        files = [v.ask(f"export/{v.settings['run']}").content for v in (me, other)]
        assert (me.screen["figure"], files[0]) == (other.screen["figure"], files[1])


def test_viewers_at_once_get_the_numbers_of_a_viewer_alone(server, corpus):
    def curve(url, seed):
        with viewing(url, "overfit", seed=seed, steps=40) as viewer:
            viewer.watch(120)
            assert "at step 40" in viewer.screen["finding"]
            return json.loads(viewer.screen["figure"])["data"][2]["y"]

    with ThreadPoolExecutor(3) as threads:
        busy = list(threads.map(curve, [server.url] * 3, (21, 22, 23)))
    for seed, plotted in zip((21, 22, 23), busy, strict=True):
        torch.manual_seed(seed)
        alone = plain.overfit(plain.PlainGPT(), *corpus.batch("train", 8, 64, seed=1), steps=40)
        losses = np.frombuffer(base64.b64decode(plotted["bdata"]), "<f4")
        assert losses == pytest.approx(alone, abs=2e-3)


def test_the_figure_route_answers_only_the_dashboard_and_only_the_owner(server):
    with viewing(server.url, "train", width=16, layers=1, steps=50) as owner:
        owner.press("Start training")
        owner.watch(120)
        saving = f"export/{owner.settings['run']}"
        assert owner.ask(saving).headers["Cache-Control"] == "no-store"
        with pytest.raises(requests.HTTPError, match="400"):
            Viewer(server.url, "train").ask(saving)
        del owner.http.headers["X-Lab-Tab"]  # as from a page on another site
        for what, action in (("screen", ""), (saving, ""), ("act", "Start training")):
            with pytest.raises(requests.HTTPError, match="403"):
                owner.ask(what, action)


@pytest.mark.deployment
def test_a_base_path_and_few_open_files(viewer):
    port = free_port()
    flags = f"--server.port={port} --server.headless=true --server.baseUrlPath=x"
    start = f"ulimit -Sn 256; exec {sys.executable} -m streamlit run {ROOT / 'app.py'} {flags}"
    with running(["sh", "-c", start], port) as server, ExitStack() as stack:
        for _ in range(100):
            assert stack.enter_context(viewing(f"{server.url}/x", "shapes")).screen["figure"]
        page = viewer("x/causality?width=96&present=true", server.url)
        page.keyboard.press("PageUp")
        expect(finding(page)).to_contain_text("the cache saves")
        press(page, "Exit")
        go(page, "Model")
        expect(page).to_have_url(f"{server.url}/x/?width=96")
        assert download(page, "CSV")[0] == "architecture-width-96.csv"


@pytest.mark.deployment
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
        expect(page).to_have_url(re.compile("width=96"))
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
