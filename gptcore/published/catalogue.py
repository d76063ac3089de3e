"""The models that the dashboard offers, described without the network."""

from dataclasses import dataclass
from typing import Any

from gptcore.config import GPTConfig


@dataclass(frozen=True)
class Offer:
    title: str
    repository: str
    megabytes: int
    licence: str


MODELS = {
    "distilgpt2": Offer("DistilGPT2", "distilbert/distilgpt2", 354, "Apache 2.0"),
    "gpt2": Offer("GPT-2", "openai-community/gpt2", 549, "MIT"),
    "smollm2": Offer("SmolLM2", "HuggingFaceTB/SmolLM2-135M", 271, "Apache 2.0"),
}
TRANSLATOR = Offer("T5-small", "google-t5/t5-small", 243, "Apache 2.0")
OFFERS = MODELS | {"t5": TRANSLATOR}

GPT2: dict[str, Any] = {"tie_weights": True, "feed_forward": "gelu_tanh", "head_bias": False}
LLAMA: dict[str, Any] = {
    "positions": "rotary",
    "norm_kind": "rms",
    "feed_forward": "gated",
    "biases": False,
}
# As their makers publish them. GPT-3 has GPT-2's parameters, though half its layers attend locally.
SHAPES = {
    "GPT-2": GPTConfig(50_257, 768, 12, 12, 1024, **GPT2),
    "SmolLM2": GPTConfig(
        49_152, 576, 9, 30, 8192, True, d_ff=1536, n_kv_heads=3, rotary_base=1e5, **LLAMA
    ),
    "GPT-2 XL": GPTConfig(50_257, 1600, 25, 48, 1024, **GPT2),
    "Llama 2 7B": GPTConfig(32_000, 4096, 32, 32, 4096, d_ff=11_008, **LLAMA),
    "Llama 3 70B": GPTConfig(
        128_256, 8192, 64, 80, 8192, d_ff=28_672, n_kv_heads=8, rotary_base=5e5, **LLAMA
    ),
    "GPT-3": GPTConfig(50_257, 12_288, 96, 96, 2048, **GPT2),
}
