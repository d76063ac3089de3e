"""Published models: our GPT beside transformers, and a class looking at GPT-2."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from typing import Any

import psutil
import torch

from benchmarks import report
from benchmarks.harness import serving
from benchmarks.viewer import Viewer
from gptcore import Corpus, pretrained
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
            AutoModelForCausalLM.from_pretrained, fetching.at_hand(name), dtype=torch.float32
        )
        eager, fused = load(attn_implementation="eager"), load()
        ids = tokens.encode(corpus.decode(corpus.ids[:2000]))
        for length in (10, 128):
            _side_by_side(
                f"{offer.title}: recorded pass, {length} tokens", 5,
                partial(trace, ours, ids[None, :length], "all"),
                partial(eager, ids[None, :length], output_attentions=True, output_hidden_states=True),
            )  # fmt: skip
        draws = partial(generate, ours, ids[:10], 40, Sampler(0))
        _side_by_side(
            f"{offer.title}: writing 40 tokens", 3,
            lambda draws=draws: list(draws()),  # type: ignore[misc]
            partial(fused.generate, ids[None, :10], min_new_tokens=40, max_new_tokens=40, pad_token_id=0),
        )  # fmt: skip


def lecture() -> None:
    """Thirty viewers on GPT-2, each with a long text of their own, and then turning its layers."""
    corpus = Corpus.tiny_shakespeare()
    assert fetching.at_hand("gpt2") or fetching.fetch("gpt2")
    with serving() as server:

        def look(number: int) -> float:
            start, viewer = random.Random(number).randrange(10**6), Viewer(server.url)
            text = corpus.decode(corpus.ids[start : start + 500])
            began = time.perf_counter()
            for page in ("flow", "predictions", "attention", "causality"):
                viewer.screen(page, weights="gpt2", text=text)
            return time.perf_counter() - began

        family, peak = psutil.Process(server.process.pid), 0
        with ThreadPoolExecutor(30) as pool:
            looks = [pool.submit(look, number) for number in range(30)]
            while not all(each.done() for each in looks):
                held = sum(p.memory_info().rss for p in (family, *family.children(recursive=True)))
                peak = max(peak, held)
                time.sleep(0.05)
        slowest = max(each.result() for each in looks)
        report.note(
            f"Four pages each at 128 tokens: {slowest:.0f} s in all, peak {peak / 1e9:.2f} GB"
        )
