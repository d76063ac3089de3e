"""Check 2: editing a token must not change any earlier prediction."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor, nn

from gptcore.adapter import Adapted
from gptcore.checks.comparing import Edits
from gptcore.checks.drawn import Causality, Influence
from gptcore.config import require_whole
from gptcore.isolation import observing

_TOKENS_AT_ONCE = 512


def causality(
    model: nn.Module,
    ids: Tensor,
    position: int | None = None,
    replacement: int | None = None,
    *,
    training_too: bool = True,
) -> Causality:
    """Replace one token (by default the middle one, with the next id) and compare all logits."""
    ids = _one_sequence(ids)
    position = len(ids) // 2 if position is None else position
    require_whole(f"In a sequence of {len(ids)}, the position", position, 0, len(ids) - 1)
    with observing(run := Adapted(model)):
        result = _edit(run, ids, position, replacement)
    if result.passed and training_too:  # batch norm, for one, mixes positions only in training
        in_training = _edit(Adapted(model, copied=True).train(), ids, position, replacement)
        return result if in_training.passed else replace(in_training, only_in_training=True)
    return result


def _edit(run: Adapted, ids: Tensor, position: int, replacement: int | None) -> Causality:
    edits = Edits(run, ids[None])
    vocab_size = edits.before.size(-1)
    if replacement is None:
        replacement = (int(ids[position]) + 1) % vocab_size
    require_whole("The replacement id", replacement, 0, vocab_size - 1)

    edited = ids.clone()
    edited[position] = replacement
    changes = edits.changes(edited[None], torch.arange(len(ids)) < position)[0]
    result = Causality(tuple(ids.tolist()), position, replacement, tuple(changes.tolist()))
    return result if result.passed else replace(result, wander=edits.wander())


def influence(model: nn.Module, ids: Tensor) -> Influence:
    """Edit every position in turn."""
    return deque(influence_steps(model, ids), maxlen=1)[0]


def influence_steps(model: nn.Module, ids: Tensor) -> Iterator[Influence]:
    ids = _one_sequence(ids)
    length = len(ids)
    size = min(length, max(1, _TOKENS_AT_ONCE // length))
    size = size if sum(map(torch.numel, model.parameters())) < 5e7 else max(1, size // 4)
    run, copies, rows = Adapted(model), ids.repeat(size, 1), []
    with observing(run):
        edits = Edits(run, copies)
    for start in range(0, length, size):
        places = torch.arange(start, start + size).clamp(max=length - 1)
        edited = copies.clone()
        edited[range(size), places] = (ids[places] + 1) % edits.before.size(-1)
        with observing(run):
            rows.append(edits.changes(edited, torch.arange(length) < places[:, None]))
        yield Influence(tuple(ids.tolist()), torch.cat(rows)[:length].numpy())


def _one_sequence(ids: Tensor) -> Tensor:
    ids = torch.as_tensor(ids)
    ids = ids[0] if ids.ndim == 2 and len(ids) == 1 else ids
    if ids.ndim != 1 or not len(ids) or ids.is_floating_point():
        raise ValueError(
            f"Expected one sequence of integer ids, such as x[0]; got shape {tuple(ids.shape)}."
        )
    return ids.long().cpu()
