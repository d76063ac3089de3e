"""Each family's settings and tensors, under our names."""

import re
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from gptcore.config import GPTConfig
from gptcore.published.catalogue import GPT2, LLAMA

_GELUS = {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh", "gelu": "gelu"}
_NAMES = {
    r"^(transformer|model)\.": "",
    r"^(h|layers)\.": "blocks.",
    r"^(wte|embed_tokens)\.": "tokens.",
    r"^wpe\.": "positions.",
    r"^ln_f\.": "norm.",
    r"^lm_head\.": "head.",
    r"\.(ln_1|input_layernorm)\.": ".attention_norm.",
    r"\.(ln_2|post_attention_layernorm)\.": ".feed_forward_norm.",
    r"\.attn\.c_attn\.": ".attention.qkv.",
    r"\.(attn\.c_proj|self_attn\.o_proj)\.": ".attention.project.",
    r"\.self_attn\.([qkv])_proj\.": r".attention.\1.",
    r"\.mlp\.c_fc\.": ".feed_forward.up.",
    r"\.mlp\.c_proj\.": ".feed_forward.down.",
    r"\.mlp\.(gate|up|down)_proj\.": r".feed_forward.\1.",
}


def _require(settings: Mapping[str, Any], **supported: tuple[Any, ...]) -> None:
    for name, allowed in supported.items():
        if (value := settings.get(name, allowed[0])) not in allowed:
            raise ValueError(f"Its setting {name} = {value!r} is not supported.")


def _gpt2(settings: Mapping[str, Any]) -> GPTConfig:
    _require(
        settings,
        activation_function=tuple(_GELUS),
        scale_attn_by_inverse_layer_idx=(False,),
        add_cross_attention=(False,),
    )
    sizes = (
        settings[name] for name in ("vocab_size", "n_embd", "n_head", "n_layer", "n_positions")
    )
    chosen = {
        "tie_weights": settings.get("tie_word_embeddings", True),
        "feed_forward": _GELUS[settings.get("activation_function", "gelu_new")],
        "d_ff": settings.get("n_inner"),
        "scaling": settings.get("scale_attn_weights", True),
        "norm_epsilon": settings.get("layer_norm_epsilon", 1e-5),
    }
    return GPTConfig(*sizes, **GPT2 | chosen)


def _llama(settings: Mapping[str, Any]) -> GPTConfig:
    width, heads = settings["hidden_size"], settings["num_attention_heads"]
    rotary = settings.get("rope_parameters") or settings.get("rope_scaling") or {}
    _require(
        {**settings, **rotary},
        hidden_act=("silu",),
        attention_bias=(False,),
        mlp_bias=(False,),
        head_dim=(width // heads, None),
        rope_type=("default",),
        type=("default",),
        rope_interleaved=(False,),
        partial_rotary_factor=(1,),
    )
    return GPTConfig(
        settings["vocab_size"], width, heads, settings["num_hidden_layers"],
        settings["max_position_embeddings"], settings.get("tie_word_embeddings", False),
        d_ff=settings["intermediate_size"],
        n_kv_heads=settings.get("num_key_value_heads"),
        norm_epsilon=settings.get("rms_norm_eps", 1e-6),
        rotary_base=rotary.get("rope_theta", settings.get("rope_theta", 10_000)),
        **LLAMA,
    )  # fmt: skip


def config_of(settings: Mapping[str, Any]) -> GPTConfig:
    """From a config.json."""
    if not (read := {"gpt2": _gpt2, "llama": _llama}.get(kind := settings.get("model_type", ""))):
        raise ValueError(
            f"Its architecture, {kind!r}, is not supported: only 'gpt2' and 'llama' are."
        )
    _require(settings, quantization_config=(None,), auto_map=(None,))
    try:
        return read(settings)
    except KeyError as missing:
        raise ValueError(f"Its config.json lacks {missing}.") from None


def renamed(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    ours = {}
    for name, tensor in tensors.items():
        is_transposed = bool(re.search(r"\.c_\w+\.weight$", name))  # GPT-2 stores (in, out)
        for theirs, replacement in _NAMES.items():
            name = re.sub(theirs, replacement, name)
        ours[name] = tensor.T if is_transposed else tensor
    for name in [name for name in ours if name.endswith(".q.weight")]:
        parts = (ours.pop(name.replace(".q.", f".{part}.")) for part in "qkv")
        ours[name.replace(".q.", ".qkv.")] = torch.cat(list(parts))
    return ours
