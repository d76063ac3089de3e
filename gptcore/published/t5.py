"""A real translator. Its architecture is not ours, so transformers runs it."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import torch

from gptcore.flow import Numbers
from gptcore.published import fetching
from gptcore.tokens import PublishedTokens

LAYERS, HEADS = 6, 8
LANGUAGES = ("French", "German", "Romanian")
MOST_TOKENS = 32


@dataclass(frozen=True, eq=False)
class RealTranslation:
    source: list[str]  # the task's prefix, the sentence, and the end mark
    prefix: int  # how many of those are the prefix
    target: list[str]
    text: str
    is_finished: bool
    weights: Numbers  # (layer, head, token being written, source token)


@cache
def _t5() -> tuple[Any, PublishedTokens]:
    from transformers import T5ForConditionalGeneration, logging

    logging.disable_progress_bar()
    folder = fetching.at_hand("t5") or fetching.fetch("t5")
    options = {"attn_implementation": "eager", "use_safetensors": True, "local_files_only": True}
    model: Any = T5ForConditionalGeneration.from_pretrained(folder, **options)  # type: ignore[arg-type]
    return model.eval(), PublishedTokens(folder / fetching.TOKENIZER, model.config.vocab_size)


@torch.inference_mode()
def translate(sentence: str, language: str) -> RealTranslation:
    """Greedy decoding."""
    if not sentence.strip():
        raise ValueError("Type a sentence in English.")
    (model, tokens), task = _t5(), f"translate English to {language}:"
    ids, prefix = tokens.encode(f"{task} {sentence.strip()}"), len(tokens.encode(task)) - 1
    if (count := len(ids) - prefix - 1) > MOST_TOKENS - 8:
        raise ValueError(f"That is {count} tokens; the map has room for {MOST_TOKENS - 8}.")
    written = model.generate(ids[None], max_new_tokens=MOST_TOKENS, do_sample=False, num_beams=1)
    output = model(ids[None], decoder_input_ids=written[:, :-1], output_attentions=True)
    target = written[0, 1:].tolist()
    is_finished = target[-1] == model.config.eos_token_id
    text = tokens.decode(target[: len(target) - is_finished]).strip()
    weights = torch.cat(output.cross_attentions).numpy()
    return RealTranslation(
        tokens.pieces(ids), prefix, tokens.pieces(target), text, is_finished, weights
    )
