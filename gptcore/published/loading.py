"""A published model's weights, in the GPT of model.py."""

import json
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import nn

from gptcore.describe import describe
from gptcore.model import GPT
from gptcore.published import fetching
from gptcore.published.families import config_of, renamed
from gptcore.tokens import PublishedTokens


def load(name_or_folder: str | Path) -> tuple[GPT, PublishedTokens]:
    """A GPT-2 or Llama model from a folder, or from the Hugging Face Hub if it is not at hand."""
    name = str(name_or_folder)
    if not Path(name).is_dir() and (
        isinstance(name_or_folder, Path) or name.startswith((".", "/"))
    ):
        raise ValueError(f"There is no folder {name}.")
    folder = Path(name) if Path(name).is_dir() else fetching.at_hand(name) or fetching.fetch(name)
    try:
        return _read(folder)
    except (ValueError, OSError, safetensors.SafetensorError) as error:
        raise ValueError(f"{name} cannot be loaded. {error}") from error


def _read(folder: Path) -> tuple[GPT, PublishedTokens]:
    settings = json.loads((folder / fetching.CONFIG).read_text("utf-8"))
    fetching.require_room(settings)
    config, files = config_of(settings), fetching.weight_files(folder)
    if missing := [f.name for f in (*files, folder / fetching.TOKENIZER) if not f.exists()]:
        raise ValueError(f"It has no {missing[0]}. Weights are read only from safetensors.")
    tensors = renamed({n: t for f in files for n, t in safetensors.torch.load_file(f).items()})
    if config.tie_weights and "head.weight" in tensors:
        tensors.setdefault("tokens.weight", tensors["head.weight"])
    weights = {}
    for name, shape in describe(config).tensors.items():
        if name not in tensors or tensors[name].shape != shape:
            raise ValueError(f"Its weights do not match its config: {name} should be {shape}.")
        weights[name] = nn.Parameter(tensors.pop(name).float())
    weights.setdefault("head.weight", weights["tokens.weight"])
    with torch.device("meta"):
        model = GPT(config)
    model.load_state_dict(weights, assign=True)
    return model.eval(), PublishedTokens(folder / fetching.TOKENIZER, config.vocab_size)
