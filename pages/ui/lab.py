"""The model and the text that a page is looking at."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

from gptcore import GPT, Corpus, GPTConfig, Vocabulary, pretrained
from gptcore.model import open_mask
from pages.ui.cache import remembered
from pages.ui.workspace import Run, Workspace

UNTRAINED = "untrained"
KEPT = "kept"  # a pinned run or file, which stays when the viewer replaces it


@dataclass(frozen=True, eq=False)
class Weights:
    """Trained weights. They bring their own architecture and vocabulary."""

    choice: str
    label: str
    key: Hashable
    model: GPT
    vocabulary: Vocabulary
    loading_code: str
    seed: int | None = None  # a model file does not record it


@dataclass(frozen=True, eq=False)
class Lab:
    config: GPTConfig
    seed: int
    text: Corpus
    weights: Weights | None = None
    pinned: "Lab | None" = None

    @property
    def model(self) -> GPT:
        """Shared between viewers: read it, never train it."""
        if self.weights:
            return self.weights.model
        size = 4 * self.config.n_parameters + 200_000
        return remembered(
            (self.config, self.seed), lambda: GPT(self.config, self.seed).eval(), size
        )

    def masked(self, causal: bool) -> GPT:
        return self.model if causal else self.model.with_mask(open_mask)

    @cached_property
    def corpus(self) -> Corpus:
        """The text in the model's own vocabulary."""
        if not self.weights or (vocabulary := self.weights.vocabulary) == self.text.vocabulary:
            return self.text

        def convert() -> Corpus:
            known = self.text.in_vocabulary(vocabulary)
            if len(known) >= max(len(self.text) // 2, 10 * (self.config.context + 2)):
                return known
            # The file holds no text of its own, and typed text must still work.
            alphabet = vocabulary.lookup(vocabulary.characters * (2000 // len(vocabulary) + 1))
            return Corpus(alphabet, vocabulary, "the model's alphabet")

        key = (self.text.fingerprint, self.text.name, vocabulary, self.config.context)
        return remembered(key, convert, self.text.ids.nbytes + 200_000)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.weights.vocabulary if self.weights else self.text.vocabulary

    @property
    def key(self) -> Hashable:
        """Equal for labs that give equal numbers."""
        return (
            self.config,
            self.weights.key if self.weights else self.seed,
            self.corpus.fingerprint,
        )

    def untrained(self) -> "Lab":
        config = replace(self.config, vocab_size=self.text.vocab_size)
        return Lab(config, self.seed, self.text)

    @property
    def settings(self) -> dict[str, object]:
        """By their names in a link."""
        config = self.config
        return {
            "width": config.d_model,
            "layers": config.n_layers,
            "heads": config.n_heads,
            "context": config.context,
            "tied": config.tie_weights,
            "seed": self.seed,
            "weights": self.weights.choice if self.weights else UNTRAINED,
        }

    @property
    def caption(self) -> str:
        config = self.config
        return " · ".join((
            self.weights.label if self.weights else "Untrained",
            f"width {config.d_model}, layers {config.n_layers}, heads {config.n_heads}, "
            f"context {config.context}, {'tied' if config.tie_weights else 'untied'}",
            "seed unknown" if self.weights and self.weights.seed is None else f"seed {self.seed}",
            self.corpus.name,
        ))  # fmt: skip

    @property
    def pinned_difference(self) -> str:
        if not self.pinned:
            return ""
        now, then = self.settings, self.pinned.settings
        named = [f"{k} {then[k]} (now {now[k]})".lower() for k in now if now[k] != then[k]]
        return f"Pinned: {', '.join(named) or 'the same settings; change one to compare'}"

    def code(self, name: str = "model") -> str:
        """The line that makes this model in a notebook."""
        if self.weights:
            return f"{name}, vocabulary = {self.weights.loading_code}\n"
        return f"{name} = GPT({self.config!r}, seed={self.seed})\n"


def weight_choices(workspace: Workspace) -> dict[str, str]:
    choices = {UNTRAINED: "Untrained"}
    choices |= {stage: f"Trained {steps:,} steps" for stage, steps in pretrained.STAGES.items()}
    if workspace.run and workspace.run.ticket.latest:
        choices["mine"] = "My run"
    if workspace.upload:
        choices["file"] = "Uploaded file"
    if workspace.kept:
        choices[KEPT] = "Pinned weights"
    return choices


def weights_of_run(run: Run) -> Weights | None:
    if not (progress := run.ticket.latest):
        return None
    step, code = (
        progress.val_steps[-1],
        'load_model("my-run.safetensors")  # saved from the Train page',
    )
    key = (run.ticket.key, step)
    return Weights(
        "mine", f"My run, step {step:,}", key, progress.model, run.corpus.vocabulary, code, run.seed
    )


def chosen_weights(choice: str, workspace: Workspace) -> Weights | None:
    if choice in pretrained.STAGES:
        model, vocabulary = remembered(choice, lambda: pretrained.load_stage(choice), 10**6)
        label = weight_choices(workspace)[choice]
        return Weights(
            choice,
            label,
            choice,
            model,
            vocabulary,
            f"pretrained.load_stage({choice!r})",
            pretrained.SEED,
        )
    if choice == KEPT:
        return workspace.kept
    if choice == "mine" and workspace.run:
        return weights_of_run(workspace.run)
    if choice == "file" and (file := workspace.upload):
        code = f"load_model({file.name!r})"
        return Weights(
            choice, f"File {file.name}", file.fingerprint, file.model, file.vocabulary, code
        )
    return None
