"""`gptcore check homework.py:make_model`. It runs that file, as `python` would."""

import argparse
import inspect
import json
import runpy
import sys
import traceback
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gptcore.config import require_whole

if TYPE_CHECKING:
    from torch import Tensor, nn

    from gptcore.corpus import Corpus
    from gptcore.results import Report

_CONTEXTS = (64, 32, 16, 8, 128, 256, 4)


def add_to(commands: Any) -> None:
    command = commands.add_parser(
        "check",
        help="look for bugs in a model",
        description="Runs FILE and diagnoses the model NAME: a module, or a function or class "
        "that makes one. Exits with 0 if it passes, 1 if not, and 2 if the command is wrong.",
    )
    command.add_argument("model", metavar="FILE:NAME")
    command.add_argument("--json", action="store_true", help="print the report as JSON")
    command.add_argument("--context", type=int, metavar="N", help="default: 64, or what it takes")
    command.add_argument("--text", type=Path, metavar="FILE", help="default: Tiny Shakespeare")
    command.add_argument("--encoding", help="for a text that is not UTF-8 or UTF-16")
    command.set_defaults(run=check, refuse=command.error)


def check(options: argparse.Namespace) -> None:
    file, _, name = options.model.rpartition(":")
    if not file or not name.isidentifier():
        options.refuse(f"write the file and the model's name, as in {options.model}:make_model")
    if not Path(file).is_file():
        options.refuse(f"there is no file {file}")
    from gptcore.corpus import Corpus

    try:
        text = options.text
        corpus = Corpus.from_file(text, options.encoding) if text else Corpus.tiny_shakespeare()
        if options.context is not None:
            require_whole("The context", options.context, 2)
        corpus.require_context(options.context or _CONTEXTS[0])
    except (ValueError, OSError) as error:
        options.refuse(str(error))
    with redirect_stdout(sys.stderr):  # what the file prints must not end up in the report
        report, batch = _diagnosis(Path(file).resolve(), name, corpus, options.context)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    if options.json:
        print(json.dumps(report.to_dict() | {"batch": batch}, indent=2))
    else:
        print(f"{report}\n\nChecked on {batch}." if batch else report)
    sys.exit(not report.passed)


def _diagnosis(
    file: Path, name: str, corpus: "Corpus", context: int | None
) -> tuple["Report", str]:
    """The report, and what it was made on."""
    from gptcore import checks
    from gptcore.results import Finding, Probe, Report

    try:
        model = _made(file, name, corpus.vocab_size, context or _CONTEXTS[0])
        x, y, size = _batch(model, corpus, context)
        folded = f", folded into the model's {size} ids" * (size < corpus.vocab_size)
        return checks.diagnose(
            model, x, y
        ), f"{len(x)} × {x.size(1)} characters of {corpus.name}{folded}"
    except (Exception, SystemExit) as error:
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        beside = [f"{Path(f).name}:{line}" for f, line in places if Path(f).parent == file.parent]
        finding = Finding(
            "The file does not give a model",
            f"{type(error).__name__}: {error}",
            f"Running {file.name} must define {name}, and calling that must return an nn.Module.",
            line=beside[-1] if beside else file.name,
            probe="Loads",
        )
        return Report((Probe("Loads", (finding,)),)), ""


def _made(file: Path, name: str, vocab_size: int, context: int) -> "nn.Module":
    import torch

    torch.manual_seed(0)
    sys.argv, sys.dont_write_bytecode = [str(file)], True
    sys.path.insert(0, str(file.parent))
    if (maker := runpy.run_path(str(file), run_name=file.stem).get(name)) is None:
        raise NameError(f"{file.name} defines nothing called {name}")
    if isinstance(maker, torch.nn.Module):
        return maker
    offered = {"vocab_size": vocab_size, "context": context, "block_size": context}
    asked = inspect.signature(maker).parameters
    needed = (n for n in offered if n in asked and asked[n].default is asked[n].empty)
    return maker(**{argument: offered[argument] for argument in needed})


def _batch(
    model: "nn.Module", corpus: "Corpus", context: int | None
) -> tuple["Tensor", "Tensor", int]:
    """The first length that the model takes, in as much of the vocabulary as it scores."""
    from gptcore.adapter import Adapted
    from gptcore.isolation import observing

    run = Adapted(model, copied=True)
    for length in [context] if context else _CONTEXTS:
        with suppress(Exception), observing(run):  # the diagnosis reports it
            x, y = corpus.batch("train", 4, length, seed=0)
            size = run(x % 2).size(-1)
            return x % size, y % size, size
    return *corpus.batch("train", 4, context or _CONTEXTS[3], seed=0), corpus.vocab_size
