"""Check 2: editing a token must not change any earlier prediction."""

from collections import deque
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from gptcore.adapter import logits_of, observing
from gptcore.checks.drawn import Causality, Influence
from gptcore.config import require_whole

_TOKENS_AT_ONCE = 512


def causality(
    model: nn.Module, ids: Tensor, position: int | None = None, replacement: int | None = None
) -> Causality:
    """Replace one token (by default the middle one, with the next id) and compare all logits."""
    ids = _one_sequence(ids)
    position = len(ids) // 2 if position is None else position
    require_whole(f"In a sequence of {len(ids)}, the position", position, 0, len(ids) - 1)
    before = _finite_logits(model, ids[None])
    vocab_size = before.size(-1)
    if replacement is None:
        replacement = (int(ids[position]) + 1) % vocab_size
    require_whole("The replacement id", replacement, 0, vocab_size - 1)

    edited = ids.clone()
    edited[position] = replacement
    changes = _largest_changes(model, edited[None], before)[0]
    return Causality(tuple(ids.tolist()), position, replacement, tuple(changes.tolist()))


def influence(model: nn.Module, ids: Tensor) -> Influence:
    """Edit every position in turn."""
    return deque(influence_steps(model, ids), maxlen=1)[0]


def influence_steps(model: nn.Module, ids: Tensor) -> Iterator[Influence]:
    ids = _one_sequence(ids)
    length = len(ids)
    size = min(length, max(1, _TOKENS_AT_ONCE // length))
    # Both passes use one batch shape: other shapes round differently, and 0 would not be exact.
    copies = ids.repeat(size, 1)
    before = _finite_logits(model, copies)
    rows = []
    for start in range(0, length, size):
        places = torch.arange(start, min(start + size, length))
        edited = copies.clone()
        edited[places - start, places] = (ids[places] + 1) % before.size(-1)
        rows.append(_largest_changes(model, edited, before)[: len(places)])
        yield Influence(tuple(ids.tolist()), torch.cat(rows).cpu().numpy())


def _one_sequence(ids: Tensor) -> Tensor:
    ids = torch.as_tensor(ids)
    ids = ids[0] if ids.ndim == 2 and len(ids) == 1 else ids
    if ids.ndim != 1 or not len(ids) or ids.is_floating_point():
        raise ValueError(
            f"Expected one sequence of integer ids, such as x[0]; got shape {tuple(ids.shape)}."
        )
    return ids


def _finite_logits(model: nn.Module, ids: Tensor) -> Tensor:
    # Each pass starts from the same random state, so even dropout that ignores eval() matches.
    with observing(model):
        logits = logits_of(model, ids).float()
    if not logits.sum().isfinite():
        raise ValueError("The model's logits are NaN or infinite, so they cannot be compared.")
    return logits


def _largest_changes(model: nn.Module, edited: Tensor, before: Tensor) -> Tensor:
    return (_finite_logits(model, edited) - before).abs().amax(dim=-1)
