import re
import shutil
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from benchmarks.harness import ROOT
from gptcore import cli, load_model
from gptcore.checkpoint import read_model

SMALL = ["--steps=5", "--width=16", "--layers=1", "--context=8"]


def test_train_on_your_own_text(tmp_path):
    (text := tmp_path / "text.txt").write_bytes(("déjà vu\r\n" * 50).encode("utf-16"))
    command = [
        sys.executable,
        "-m",
        "gptcore",
        "train",
        "--out",
        tmp_path / "m",
        "--text",
        text,
        *SMALL,
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "5/5" in done.stderr
    assert "Validation loss" in done.stdout
    assert load_model(tmp_path / "m")[1].characters == "\n djuvàé"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out=kept"], "already exists"),
        (["--out=missing/model"], "Cannot write"),
        (["--out=m", "--text=absent.txt"], "absent.txt"),
        (["--out=m", "--text=kept"], "--encoding"),
        (["--out=m", "--text=kept", "--encoding=cp1252"], "too short"),
        (["--out=m", "--heads=5"], "not divisible"),
        (["--out=m", "--width=1024"], "40 MB"),
        (["--out=m", "--steps=0"], "steps"),
        (["--out=m", "--dropout=1"], "dropout must be"),
        (["--out=m", "--kv-heads=3"], "cannot share 3"),
    ],
)
def test_bad_input_is_refused_before_training(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept").write_bytes(b"caf\xe9 au lait")
    with pytest.raises(SystemExit, match=message):
        cli.main(["train", *arguments])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"caf\xe9 au lait"]


def test_a_full_disk_is_found_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(SystemExit, match="no room on the disk"):
        cli.main(["train", f"--out={tmp_path / 'm'}", "--steps=1000000"])


def test_ctrl_c_saves_the_weights_so_far(tmp_path):
    settings = [*SMALL, "--steps=1000000", "--norm=post", "--no-biases", "--optimizer=adamw"]
    command = [sys.executable, "-m", "gptcore", "train", f"--out={tmp_path / 'm'}", *settings]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if re.search(r"\| [1-9]\d*/", line))
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    model, _, origin = read_model(tmp_path / "m")
    assert (process.returncode, model.config.norm, model.config.biases) == (130, "post", False)
    assert 0 < origin.steps < 1_000_000


def test_only_room_opens_the_server_to_others(monkeypatch):
    alone, room = (cli.streamlit_arguments(cli.parser().parse_args(a)) for a in ([], ["--room"]))
    assert not any("address" in argument for argument in alone)
    assert "--server.address=0.0.0.0" in room
    adapters = {"lo": ("127.0.0.1", True), "wifi": ("192.0.2.7", True), "vpn": ("192.0.2.9", False)}
    addresses = {
        n: [SimpleNamespace(family=socket.AF_INET, address=a[0])] for n, a in adapters.items()
    }
    states = {name: SimpleNamespace(isup=is_up) for name, (_, is_up) in adapters.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    notice = cli.room_notice(8501)
    assert "http://192.0.2.7:8501" in notice
    assert "127.0.0.1" not in notice
    assert "192.0.2.9" not in notice
    assert "no login" in notice
