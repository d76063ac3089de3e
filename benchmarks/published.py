"""Published models: our GPT beside transformers, and a class looking at GPT-2."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from typing import Any

import torch

from benchmarks import report
from benchmarks.harness import serving
from benchmarks.load import peak_megabytes
from benchmarks.viewer import Viewer
from gptcore import GPT, Corpus, pretrained
from gptcore.published import fetching
from gptcore.published.catalogue import MODELS
from gptcore.sampling import Sampler, generate
from gptcore.trace import trace


def _side_by_side(what: str, repeats: int, *both: Callable[[], object]) -> None:
    def timed(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - began)

    ours, theirs = zip(*([timed(work) for work in both] for _ in range(repeats + 1)), strict=True)
    report.compare(what, median(ours[1:]), median(theirs[1:]))


@torch.inference_mode()
def passes() -> None:
    """A recorded pass and generation, beside transformers in float32."""
    from transformers import AutoModelForCausalLM

    corpus = Corpus.tiny_shakespeare()
    for name, offer in MODELS.items():
        ours, tokens = pretrained.load(name)
        load: Any = partial(
            AutoModelForCausalLM.from_pretrained, str(fetching.at_hand(name)), dtype=torch.float32
        )
        eager, fused = load(attn_implementation="eager"), load()
        ids = tokens.encode(corpus.decode(corpus.ids[:2000]))
        recorded = partial(eager, output_attentions=True, output_hidden_states=True)
        for length in (10, 128):
            both = (
                partial(trace, ours, ids[None, :length], "all"),
                partial(recorded, ids[None, :length]),
            )
            _side_by_side(f"{offer.title}: recorded pass, {length} tokens", 5, *both)
        forty = partial(fused.generate, min_new_tokens=40, max_new_tokens=40, pad_token_id=0)
        written = partial(_write, ours, ids[:10]), partial(forty, ids[None, :10])
        _side_by_side(f"{offer.title}: writing 40 tokens", 3, *written)


def _write(model: GPT, prompt: torch.Tensor) -> list[int]:
    return list(generate(model, prompt, 40, Sampler(0)))


def lecture() -> None:
    """Thirty viewers on GPT-2 at once, each with 128 tokens of their own, on four pages."""
    corpus = Corpus.tiny_shakespeare()
    assert fetching.at_hand("gpt2") or fetching.fetch("gpt2")

    def visit(url: str, number: int) -> float:
        text = corpus.decode(corpus.ids[9000 * number :][:600])
        pages = ("flow", "predictions", "attention", "causality")
        return max(Viewer(url, page, weights="gpt2", text=text).look() for page in pages)

    with serving() as lab, ThreadPoolExecutor(30) as threads:
        visits = [threads.submit(visit, lab.url, number) for number in range(30)]
        peak, worst = peak_megabytes(lab, visits), max(each.result() for each in visits)
        report.note(f"Peak {peak:,.0f} MB; longest wait {worst / 1000:.1f} s")
        for page, name in (("flow", "block"), ("attention", "layer"), ("predictions", "position")):
            (viewer := Viewer(lab.url, page, weights="gpt2")).look()
            waits = [viewer.look(**{name: value}) for value in range(2, 9)]
            report.note(f"Another {name} on {page}: {median(waits):.0f} ms at the server")
