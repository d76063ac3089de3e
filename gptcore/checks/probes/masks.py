"""Which mistake in masking a leaky attention's weights point to."""

from torch import Tensor

from gptcore.checks.probes.subject import found
from gptcore.results import Finding
from gptcore.tape import Attending, Step, Tape, attention_in
from gptcore.text import magnitude

_NOTHING = 1e-30
_MASK = "Before the softmax: scores = scores.masked_fill(ones(T, T).triu(1).bool(), -inf)."


def _adds_to_one(squares: Tensor, axis: int) -> bool:
    return bool((squares.sum(axis) - 1).abs().max() < 1e-3)


def _sees_future(attention: Attending, problem: str, evidence: str, fix: str = _MASK) -> Finding:
    place = attention.softmax.place
    return found(place, f"The model sees the future: {problem}", evidence, fix)


def future_weights(attention: Attending) -> Finding | None:
    """If there is weight on both sides of the diagonal, one of them is the future."""
    squares = attention.squares(attention.weights.value).abs()
    future, past = squares.triu(1), squares.tril(-1)
    if min(future.max(), past.max()) < _NOTHING:
        return None
    size = f"Later positions get attention weights of up to {magnitude(future.max())}"
    if future.triu(2).max() < _NOTHING:
        return _sees_future(attention, "the mask is off by one", f"{size}, one step ahead only.")
    if future[:, 1:].max() < _NOTHING:
        problem = "the mask hides the diagonal, so the first row has nothing left to look at"
        return _sees_future(attention, problem, f"{size}, in the first row only.")
    ahead = future[:, 1, 2:]
    if ahead.size(-1) > 1 and ahead.allclose(ahead[:, :1], rtol=1e-5, atol=0):
        problem = "masked scores are filled with a finite number"
        return _sees_future(attention, problem, f"{size}, equal along a row.")
    return _sees_future(attention, "nothing masks it, or not with -inf", f"{size}.")


def cause_of_leak(tape: Tape, length: int, first_changed: Step | None) -> Finding | None:
    """None unless the leak begins in an attention."""
    for attention in attention_in(tape, length):
        if first_changed and first_changed.place != attention.mix.place:
            continue
        if finding := future_weights(attention):
            return finding
        squares = attention.squares(attention.weights.value)
        rows_add_up = _adds_to_one(squares, -1)
        if squares.triu(1).any() and rows_add_up:
            evidence = "All the weight is on later positions, and none on earlier ones."
            return _sees_future(attention, "the mask is the wrong way round", evidence)
        if squares.triu(1).any() or rows_add_up or squares.min() < 0:
            continue
        if _adds_to_one(squares, -2):
            evidence = "The weights add up to 1 down each column, and not along each row."
            fix = "Take the softmax over the keys: dim=-1."
            return _sees_future(attention, "the softmax is over the wrong axis", evidence, fix)
        if (totals := squares.sum(-1)).max() < 1.001:
            evidence = f"A row of weights adds up to as little as {totals.min():.2g}."
            return _sees_future(attention, "the mask comes after the softmax", evidence)
    return None
