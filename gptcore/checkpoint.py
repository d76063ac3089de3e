"""A model as one safetensors file: weights, config, vocabulary and a format version."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from gptcore.adoption import adopt
from gptcore.config import GPTConfig, require_whole
from gptcore.describe import describe
from gptcore.model import GPT
from gptcore.tokens import Tokens, Vocabulary

FORMAT_VERSION = 3
MAX_MODEL_BYTES = 40 * 2**20
_KEY = "gptcore"


@dataclass(frozen=True)
class Origin:
    """Where weights came from, as far as is known."""

    steps: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value is not None:
                require_whole(f"The file's {name}", value, 0)


def weights_of(model: nn.Module) -> dict[str, Tensor]:
    """Each parameter once: a tied matrix goes under its first name."""
    return {name: p.detach().cpu().float().contiguous() for name, p in model.named_parameters()}


def assign_weights(model: nn.Module, weights: dict[str, Tensor]) -> None:
    for name, parameter in model.named_parameters():
        parameter.detach().copy_(weights[name])


def require_saveable(config: GPTConfig) -> int:
    """For callers to ask before they spend time on training. Returns the most it would take."""
    _require_size(size := 4 * describe(config).n_parameters + 2**17)  # with room for the header
    return size


def model_to_bytes(model: GPT, vocabulary: Tokens, origin: Origin = Origin()) -> bytes:
    if not isinstance(vocabulary, Vocabulary):
        raise ValueError("A published model stays in its own files.")
    weights = weights_of(model)
    _require_consistent(model.config, vocabulary, weights)
    description = {"config": asdict(model.config), "origin": asdict(origin)} | vocabulary.described
    header = {"version": FORMAT_VERSION, **description, "sha256": _digest(description, weights)}
    data = safetensors.torch.save(weights, metadata={_KEY: json.dumps(header)})
    _require_size(len(data))
    return data


def metadata_of(data: bytes) -> dict[str, str]:
    """The safetensors library reads this only from a path."""
    table = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return table.get("__metadata__") or {}


def model_from_bytes(
    data: bytes, accept: Callable[[GPTConfig], None] = lambda config: None
) -> tuple[GPT, Vocabulary, Origin]:
    """Everything is checked before a model is built; `accept` may refuse the config too."""
    _require_size(len(data))
    try:
        weights = safetensors.torch.load(data)
    except (safetensors.SafetensorError, KeyError):  # KeyError: a dtype torch lacks
        raise ValueError("This is not a safetensors file, or it is damaged or cut short.") from None
    if _KEY not in (metadata := metadata_of(data)):
        raise ValueError("This safetensors file was not saved by Transformer Lab.")
    try:
        header = json.loads(metadata[_KEY])
        if header["version"] not in range(1, FORMAT_VERSION + 1):
            raise ValueError(
                f"The file has format version {header['version']!r}; this release reads "
                f"versions 1 to {FORMAT_VERSION}. Upgrade Transformer Lab to open it."
            )
        # Each version added one of these, and settings whose defaults are what came before.
        described = ("config", "vocabulary", "origin", "merges")[: header["version"] + 1]
        description = {key: header[key] for key in described}
        origin = Origin(**description.get("origin", {}))
        if header["sha256"] != _digest(description, weights):
            raise ValueError("The file is damaged: its checksum does not match its contents.")
        config, vocabulary = GPTConfig(**header["config"]), Vocabulary.of(description)
    except (KeyError, TypeError, RecursionError, json.JSONDecodeError):
        raise ValueError("The file is damaged: its description cannot be read.") from None
    accept(config)
    _require_consistent(config, vocabulary, weights)
    model = GPT(config)
    assign_weights(model, weights)
    return model.eval(), vocabulary, origin


def save_model(
    model: nn.Module, vocabulary: Tokens, path: str | Path, origin: Origin = Origin()
) -> None:
    """A model that is not our GPT is adopted first."""
    ours = model if isinstance(model, GPT) else adopt(model)
    write_atomically(path, model_to_bytes(ours, vocabulary, origin))


def load_model(path: str | Path) -> tuple[GPT, Vocabulary]:
    return read_model(path)[:2]


def read_model(path: str | Path) -> tuple[GPT, Vocabulary, Origin]:
    with open(path, "rb") as file:
        return model_from_bytes(file.read(MAX_MODEL_BYTES + 1))


def write_atomically(path: str | Path, data: bytes) -> None:
    """A crash leaves the old file or the new one, never half of either."""
    path = Path(path).resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _digest(description: Mapping[str, object], weights: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(weights):
        digest.update(name.encode())
        digest.update(weights[name].float().numpy().tobytes())
    return digest.hexdigest()


def _require_size(size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise ValueError(f"The model file is larger than the limit of {MAX_MODEL_BYTES >> 20} MB.")


def _require_consistent(
    config: GPTConfig, vocabulary: Vocabulary, weights: dict[str, Tensor]
) -> None:
    if len(vocabulary) != config.vocab_size:
        raise ValueError(
            f"The vocabulary has {len(vocabulary)} {vocabulary.unit}s; "
            f"the model needs {config.vocab_size}."
        )
    # The sizes come first: they stop a config from describing a model far larger than the file.
    numbers = sum(w.numel() for w in weights.values())
    sizes = (config.d_model, config.d_ff or 0, config.context * (config.positions == "learned"))
    plausible = config.n_layers <= len(weights) and max(sizes) <= numbers
    if not plausible or describe(config).tensors != {n: w.shape for n, w in weights.items()}:
        raise ValueError("The weights do not match the architecture in the model's config.")
    if not all(w.dtype == torch.float32 and w.isfinite().all() for w in weights.values()):
        raise ValueError("The weights must be finite float32 numbers; these are not.")
