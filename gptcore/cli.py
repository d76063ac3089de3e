"""The `gptcore` command: open the dashboard, train or check a model, or run a sweep."""

import argparse
import socket
import sys
from collections.abc import Sequence

from gptcore import check_command, training_commands
from gptcore.assets import DASHBOARD
from gptcore.config import require_whole
from gptcore.published.catalogue import OFFERS


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="gptcore", description="Open the Transformer Lab dashboard.")
    top.add_argument("--port", type=int, help="default: 8501, or the next free port")
    top.add_argument(
        "--room", action="store_true", help="serve everyone on your network; there is no login"
    )
    top.add_argument("--no-browser", action="store_true", help="do not open a browser")
    top.set_defaults(run=serve)
    commands = top.add_subparsers(title="other commands")

    training_commands.add_to(commands)
    check_command.add_to(commands)
    fetching = commands.add_parser("download", help="fetch published models, to use offline")
    named = ", ".join(f"{name} ({o.megabytes} MB, {o.licence})" for name, o in OFFERS.items())
    fetching.add_argument("names", nargs="+", metavar="NAME", help=f"{named}, or a repository")
    fetching.set_defaults(run=download)
    commands.add_parser("record-questions", help="rerun the ready questions").set_defaults(
        run=record_questions
    )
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


def download(options: argparse.Namespace) -> None:
    from gptcore.published import fetching

    for name in options.names:
        repository = fetching.repository_of(name)
        if offer := next((o for o in OFFERS.values() if o.repository == repository), None):
            print(f"{offer.title}: {offer.megabytes} MB, licence {offer.licence}", flush=True)
        print(f"{repository} is in {fetching.at_hand(name) or fetching.fetch(name)}")


def record_questions(options: argparse.Namespace) -> None:
    from gptcore import questions

    questions.record()


def rebuild_weights(options: argparse.Namespace) -> None:
    import torch

    from gptcore import pretrained

    torch.set_num_threads(1)
    for report in pretrained.rebuild():
        print(report, flush=True)
