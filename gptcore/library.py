"""One owner's kept texts, model files and runs, as the objects that views take."""

import hashlib
import json
import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property

import safetensors.torch

from gptcore import checkpoint
from gptcore.corpus import Corpus, Vocabulary
from gptcore.describe import describe
from gptcore.model import GPT
from gptcore.store import Item, Kind, Store
from gptcore.text import shortened
from gptcore.training import Curves, Plan, Trainer
from gptcore.views.cache import remembered
from gptcore.views.learning import Training
from gptcore.views.tasks import SAMPLE_LENGTH, Train
from gptcore.views.weights import Weights
from gptcore.workers.queue import Urgency


def _curves_in(data: bytes, plan: Plan) -> Curves:
    return Curves.from_numbers(plan, json.loads(checkpoint.metadata_of(data)["curves"]))


@dataclass(frozen=True)
class KeptRun(Train):
    """A run that writes itself to the store as it goes, and continues from there."""

    store: Store
    id: str
    in_sweep: bool
    keeps_its_place = True

    def urgency(self, served: float) -> Urgency:
        return Urgency.SWEEP if self.in_sweep else max(Urgency.SINGLE, super().urgency(served))

    def steps(self) -> Generator[Curves, None, None]:
        trainer = Trainer(self.plan, self.model.corpus, 0 if self.in_sweep else SAMPLE_LENGTH)
        if data := self.store.data(self.id):
            trainer.pick_up(_curves_in(data, self.plan), safetensors.torch.load(data))
        due = time.monotonic() + (3 if self.in_sweep else 0.3)
        try:
            for curves in trainer.steps():
                if (began := time.monotonic()) > due or curves.final_loss is not None:
                    self._write(trainer)
                    due = began + max(1.5, 20 * (time.monotonic() - began))
                yield curves
        except GeneratorExit:
            self._write(trainer)

    def _write(self, trainer: Trainer) -> None:
        curves = json.dumps(trainer.curves.numbers())
        data = safetensors.torch.save(trainer.tensors(), {"curves": curves})
        ended = {} if trainer.curves.final_loss is None else {"state": "done", "bytes": len(data)}
        self.store.update(self.id, data, curves=curves, step=trainer.curves.step, **ended)


class Library:
    """What the store held when this was made: take a new one for each request."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @cached_property
    def items(self) -> dict[str, Item]:
        return {item.id: item for item in self.store.items("text", "file", "run")}

    def of_kind(self, kind: Kind) -> list[Item]:
        """Newest first."""
        return [item for item in self.items.values() if item.kind == kind]

    @property
    def single_runs(self) -> list[Item]:
        return [run for run in self.of_kind("run") if not run.about["in_sweep"]]

    def add_text(self, corpus: Corpus) -> str:
        about = corpus.own_vocabulary.described | {"encoding": corpus.encoding}
        data = safetensors.torch.save({"ids": corpus.ids})
        return self._add("text", corpus.name, corpus.fingerprint, about, data)

    def add_file(self, name: str, data: bytes) -> str:
        return self._add("file", name, hashlib.sha256(data).hexdigest(), {}, data)

    def _add(self, kind: Kind, name: str, key: str, about: object, data: bytes) -> str:
        same = (item.id for item in self.of_kind(kind) if (item.key, item.name) == (key, name))
        return next(same, None) or self.store.add(kind, name, key, about, data)

    def add_runs(self, named: list[tuple[str, Plan]], corpus: Corpus, in_sweep: bool) -> list[str]:
        """All of them, or none."""
        # Until a run ends, its file also holds the optimiser's state. A sweep's go in turn.
        sizes = [(4 if in_sweep else 12) * p.n_parameters for _, p in named]
        self.store.require_room(len(named), sum(sizes))
        text = {"text": corpus.link} | corpus.own_vocabulary.described
        return [
            self.store.add(
                "run", name, plan.key(corpus.fingerprint),
                text | {"settings": plan.settings, "in_sweep": in_sweep}, room=size,
            )
            for (name, plan), size in zip(named, sizes, strict=True)
        ]  # fmt: skip

    def delete(self, item: Item) -> None:
        if readers := [run for run in self.of_kind("run") if run.about["text"] == item.id]:
            raise ValueError(
                f"“{item.name}” is the text of “{readers[0].name}”. Delete its runs first."
            )
        self.store.delete(item.id)

    def corpus(self, link: str) -> Corpus:
        if not (item := self.items.get(link)) or item.kind != "text":
            return Corpus.tiny_shakespeare()

        def read() -> Corpus:
            ids = safetensors.torch.load(self.store.data(link))["ids"]
            vocabulary = Vocabulary.of(item.about)
            return Corpus(ids, vocabulary, item.name, item.about["encoding"], link)

        return remembered(item, read, lambda corpus: corpus.ids.nbytes)

    def plan(self, run: Item) -> Plan:
        size = len(run.about["vocabulary"]) + len(run.about.get("merges", ()))
        return remembered(("plan", run.id), lambda: Plan.of(run.about["settings"], size), 2000)

    def curves(self, run: Item) -> Curves | None:
        """As of the run's file, if it has one yet."""

        def read() -> Curves | None:
            numbers = self.store.curves(run.id)
            return Curves.from_numbers(self.plan(run), numbers) if numbers else None

        return remembered(("curves", run), read, 5000 + 32 * run.step)

    def view(self, run: Item) -> Training:
        return Training.of(self.plan(run), self.corpus(run.about["text"]))

    def task(self, run: Item) -> KeptRun:
        train = Train.of(self.plan(run), self.corpus(run.about["text"]))
        return KeptRun(
            train.model, train.total, train.plan, self.store, run.id, run.about["in_sweep"]
        )

    def has_weights(self, item: Item) -> bool:
        if item.kind != "run":
            return item.kind == "file"
        return bool(item.step and (curves := self.curves(item)) and not curves.overflowed)

    def weights(self, item: Item) -> Weights:
        def read() -> Weights:
            data = self.store.data(item.id)
            if item.kind == "file":
                opened = Weights.of_file(item.name, *checkpoint.model_from_bytes(data))
                return replace(opened, name=item.id, key=item.id)
            plan, vocabulary = self.plan(item), Vocabulary.of(item.about)
            checkpoint.assign_weights(
                model := GPT(plan.config).eval(), safetensors.torch.load(data)
            )
            step = _curves_in(data, plan).step
            label, origin = (
                f"{shortened(item.name)}, step {step:,}",
                checkpoint.Origin(step, plan.seed),
            )
            code = f"views.Weights.from_file({file_name(item)!r})"
            return Weights(model, vocabulary, label, item.id, code, origin, f"{item.id} {step}")

        return remembered(item, read, lambda found: 4 * describe(found.model.config).n_parameters)


def file_name(item: Item) -> str:
    """Safe on every system, and in a header."""
    words = "".join(c if c.isascii() and c.isalnum() else " " for c in item.name.lower()).split()
    stem = "-".join(word for word in words if word not in ("txt", "safetensors")) or item.id
    return f"{stem}.{'txt' if item.kind == 'text' else 'safetensors'}"
