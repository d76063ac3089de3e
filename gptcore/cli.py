"""The `gptcore` command: open the dashboard, or train a model."""

import argparse
import gc
import os
import socket
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from gptcore.assets import DASHBOARD
from gptcore.config import GPTConfig, require_whole


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="gptcore", description="Open the Transformer Lab dashboard.")
    top.add_argument("--port", type=int, help="default: 8501, or the next free port")
    top.add_argument(
        "--room", action="store_true", help="serve everyone on your network; there is no login"
    )
    top.add_argument("--no-browser", action="store_true", help="do not open a browser")
    top.set_defaults(run=serve)
    commands = top.add_subparsers(title="other commands")

    training, reference = (
        commands.add_parser("train", help="train a model and save it"),
        GPTConfig(),
    )
    training.add_argument("--out", type=Path, required=True, metavar="FILE")
    training.add_argument("--force", action="store_true", help="replace FILE if it exists")
    training.add_argument("--seed", type=int, default=0, metavar="N")
    training.add_argument("--text", type=Path, metavar="FILE", help="default: Tiny Shakespeare")
    training.add_argument("--encoding", help="for a text that is not UTF-8 or UTF-16, e.g. cp1252")
    training.add_argument("--steps", type=int, metavar="N")
    training.add_argument("--width", type=int, default=reference.d_model, metavar="N")
    training.add_argument("--layers", type=int, default=reference.n_layers, metavar="N")
    training.add_argument("--heads", type=int, default=reference.n_heads, metavar="N")
    training.add_argument("--context", type=int, default=reference.context, metavar="N")
    training.add_argument("--tied", action="store_true")
    training.set_defaults(run=train)

    commands.add_parser("rebuild-weights", help="retrain the shipped weights").set_defaults(
        run=rebuild_weights
    )
    return top


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser().parse_args(arguments)
    try:
        options.run(options)
    except (ValueError, OSError) as error:
        sys.exit(f"gptcore: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def streamlit_arguments(options: argparse.Namespace) -> list[str]:
    arguments = ["run", str(DASHBOARD / "app.py")]
    port = options.port or (8501 if options.room else None)  # a shared address must not move
    if port is not None:
        require_whole("The port", port, 1, 65535)
        arguments.append(f"--server.port={port}")
    if options.no_browser:
        arguments.append("--server.headless=true")
    if options.room:
        # Naming the address also stops Streamlit from looking up the public one.
        arguments += ["--server.address=0.0.0.0", "--browser.serverAddress=localhost"]
    return arguments


def room_notice(port: int) -> str:
    import psutil

    running = [name for name, adapter in psutil.net_if_stats().items() if adapter.isup]
    listed = psutil.net_if_addrs()
    found = [a for name in running for a in listed.get(name, ()) if a.family == socket.AF_INET]
    hosts = [a.address for a in found if not a.address.startswith("127.")] or [socket.gethostname()]
    addresses = "".join(f"\n    http://{host}:{port}" for host in hosts)
    warning = "There is no login: anyone who can reach it can use it."
    return f"  Share with the room:{addresses}\n  {warning}"


def serve(options: argparse.Namespace) -> None:
    from streamlit.web import cli

    arguments = streamlit_arguments(options)
    if options.room:
        print(room_notice(options.port or 8501), flush=True)
    cli.main(arguments, prog_name="gptcore")


def train(options: argparse.Namespace) -> None:
    out: Path = options.out
    if out.is_dir() or not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise ValueError(f"Cannot write {out}: it must be a file in a folder you can write to.")
    if out.exists() and not options.force:
        raise ValueError(f"{out} already exists. Choose another name, or add --force.")

    from tqdm import tqdm

    from gptcore import Corpus, checkpoint, training
    from gptcore.text import UnknownEncoding

    gc.freeze()  # collections, and the one at exit, skip the libraries' objects
    try:
        own = options.text and Corpus.from_file(options.text, options.encoding)
    except UnknownEncoding as error:
        raise ValueError(f"{error} For example: --encoding cp1252") from None
    corpus = own or Corpus.tiny_shakespeare()
    config = GPTConfig(
        corpus.vocab_size,
        options.width,
        options.heads,
        options.layers,
        options.context,
        options.tied,
    )
    checkpoint.require_saveable(config)
    corpus.require_context(config.context)
    steps = training.STEPS if options.steps is None else options.steps
    require_whole("The number of steps", steps, 1)
    began = time.perf_counter()
    with tqdm(total=steps, unit="step") as bar:
        for progress in training.train_steps(config, corpus, steps, options.seed):
            bar.set_postfix_str(f"validation {progress.val_losses[-1]:.2f}", refresh=False)
            bar.update(progress.step - bar.n)
    checkpoint.save_model(progress.model, corpus.vocabulary, out)
    seconds = time.perf_counter() - began
    print(f"Validation loss {progress.final_loss:.3f} after {seconds:.1f} s. Saved {out}")


def rebuild_weights(options: argparse.Namespace) -> None:
    import torch

    from gptcore import pretrained

    torch.set_num_threads(1)
    for report in pretrained.rebuild():
        print(report, flush=True)
