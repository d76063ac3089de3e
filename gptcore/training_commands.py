"""`gptcore train` and `gptcore sweep`. Torch is imported only once the arguments make sense."""

import argparse
import gc
import os
import shutil
import signal
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gptcore.config import GPTConfig, choices_of, settings_of
from gptcore.recipe import USUAL, Recipe

if TYPE_CHECKING:
    from gptcore.corpus import Corpus

# Every setting of a run, by its name in a link, with its choices or its type.
_DEFAULTS = settings_of(GPTConfig()) | {"seed": 0} | asdict(Recipe())
_KINDS: dict[str, Any] = {name: type(value) for name, value in _DEFAULTS.items()}
_KINDS |= {"expansion": float}
_KINDS |= {
    n: c for n, c in (choices_of(GPTConfig) | choices_of(Recipe)).items() if _KINDS.get(n) is str
}


def _add_setting(command: argparse.ArgumentParser, name: str, kind: Any) -> None:
    usual = f"default: {_DEFAULTS[name]}"
    if name in USUAL["fast"]:
        usual = f"default: {USUAL['fast'][name]}, or {USUAL['adamw'][name]} with adamw"
    how: dict[str, Any] = (
        {"choices": kind} if isinstance(kind, tuple) else {"type": kind, "metavar": "N"}
    )
    how = {"action": argparse.BooleanOptionalAction} if kind is bool else how
    command.add_argument(f"--{name.replace('_', '-')}", help=usual, **how)


def add_to(commands: Any) -> None:
    training = commands.add_parser("train", help="train a model and save it")
    sweeping = commands.add_parser("sweep", help="train at several settings, and save a table")
    for command, run in ((training, train), (sweeping, sweep)):
        command.add_argument("--out", type=Path, required=True, metavar="FILE")
        command.add_argument("--force", action="store_true", help="replace FILE if it exists")
        command.add_argument("--text", type=Path, metavar="FILE", help="default: Tiny Shakespeare")
        command.add_argument(
            "--encoding", help="for a text that is not UTF-8 or UTF-16, e.g. cp1252"
        )
        for name, kind in _KINDS.items():
            _add_setting(command, name, kind)
        command.set_defaults(run=run)
    sweeping.add_argument(
        "--vary", action="append", default=[], metavar="NAME=A,B", help="a setting and its values"
    )
    sweeping.add_argument("--seeds", type=int, default=3, metavar="N", help="default: 3")
    sweeping.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster to run on")


def _prepare(options: argparse.Namespace) -> tuple["Corpus", dict[str, Any]]:
    """Check the file to write, read the text, and collect the settings that were given."""
    out: Path = options.out
    if out.is_dir() or not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise ValueError(f"Cannot write {out}: it must be a file in a folder you can write to.")
    if out.exists() and not options.force:
        raise ValueError(f"{out} already exists. Choose another name, or add --force.")

    from gptcore.corpus import Corpus
    from gptcore.text import UnknownEncoding, proposed_encoding

    gc.freeze()  # collections, and the one at exit, skip the libraries' objects
    try:
        own = options.text and Corpus.from_file(options.text, options.encoding)
    except UnknownEncoding as error:
        guess = proposed_encoding(options.text.read_bytes())
        advice = f"It looks like --encoding {guess}" if guess else "For example: --encoding cp1252"
        raise ValueError(f"{error} {advice}") from None
    given = {name: value for name in _KINDS if (value := getattr(options, name)) is not None}
    return own or Corpus.tiny_shakespeare(), given


def train(options: argparse.Namespace) -> None:
    corpus, settings = _prepare(options)
    from tqdm import tqdm

    from gptcore import checkpoint, training

    plan, out = training.Plan.of(settings, corpus.vocab_size), options.out
    if (size := checkpoint.require_saveable(plan.config)) > shutil.disk_usage(out.parent).free:
        raise ValueError(f"There is no room on the disk for {out}: it needs {size:,} bytes.")
    began, trainer = time.perf_counter(), training.Trainer(plan, corpus)
    rates = plan.recipe.rates(plan.config.tie_weights).items()
    print(
        f"Peak rates: {', '.join(f'{group} {rate:.3g}' for group, rate in rates)}. "
        f"Multiplying in {trainer.curves.number_format}.",
        file=sys.stderr,
    )
    interrupts: list[int] = []  # so that a step is never left half done
    before = signal.signal(signal.SIGINT, lambda number, frame: interrupts.append(number))
    with tqdm(total=plan.recipe.steps, unit="step") as bar:
        for run in trainer.steps():
            bar.set_postfix_str(f"validation {run.val_losses[-1]:.2f}", refresh=False)
            bar.update(run.step - bar.n)
            if interrupts:
                break
    signal.signal(signal.SIGINT, before)
    if run.overflowed:
        raise ValueError(f"Diverged: the loss became NaN at step {run.step}. Lower --lr.")
    origin = checkpoint.Origin(run.step, plan.seed)
    checkpoint.save_model(trainer.model, corpus.vocabulary, out, origin)
    if run.final_loss is None:
        print(f"Stopped at step {run.step:,}. Saved its weights in {out}")
        raise KeyboardInterrupt
    seconds = time.perf_counter() - began
    print(f"Validation loss {run.final_loss:.3f} after {seconds:.1f} s. Saved {out}")


def _varied(text: str) -> tuple[str, list[Any]]:
    name, _, listed = text.partition("=")
    if (kind := _KINDS.get(name := name.strip().replace("-", "_"))) is None or not listed:
        raise ValueError(f"--vary {text} must be like layers=2,3, with one of {', '.join(_KINDS)}.")
    read = {"true": True, "false": False}.__getitem__ if kind is bool else kind
    values = listed.lower().replace(",", " ").split()
    try:
        return name, values if isinstance(kind, tuple) else list(map(read, values))
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "whole numbers", float: "numbers"}[kind]
        raise ValueError(f"The values of {name} must be {wanted}, not {listed}.") from None


def sweep(options: argparse.Namespace) -> None:
    vary: dict[str, list[Any]] = {}
    for name, values in map(_varied, options.vary):
        vary.setdefault(name, []).extend(values)
    corpus, settings = _prepare(options)
    from gptcore import checkpoint, sweeps

    table = sweeps.sweep(
        vary, options.seeds, corpus=corpus, scheduler=options.scheduler, **settings
    )
    checkpoint.write_atomically(options.out, table.to_csv(index=False).encode())
    losses = table.groupby(list(vary) or ["optimizer"]).val_loss
    print(losses.agg(["mean", "std", "count"]).round(3).to_string())
    print(f"Runs: {len(table)}. Diverged: {table.diverged.sum()}. Saved {options.out}")
