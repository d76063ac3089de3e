"""Whether the model as given starts well on this batch, and can learn it."""

from collections import deque
from collections.abc import Iterator

from gptcore.adapter import PADDING
from gptcore.checks import memorising, start
from gptcore.checks.probes.subject import CannotTell, Subject, found
from gptcore.results import Finding, Overfit, Verdict
from gptcore.tape import Place

_TOKENS = 128
_WORK = 3e10  # weights × tokens × steps: a few seconds


def targets(subject: Subject) -> Iterator[Finding]:
    x, y = subject.x, subject.y

    def are_inputs_moved_by(shift: int) -> bool:
        kept = slice(max(0, -shift), x.size(1) - max(0, shift))
        wanted, given = x.roll(-shift, 1)[:, kept], y[:, kept]
        return int((given != PADDING).sum()) > 4 and bool((wanted == given)[given != PADDING].all())

    wrong = {
        0: ("are not shifted", "the input at the same position"),
        -1: ("are shifted the wrong way", "the input one step earlier"),
        2: ("are shifted twice", "the input two steps later"),
    }
    for shift, (problem, each) in wrong.items():
        if are_inputs_moved_by(shift) and not are_inputs_moved_by(1):
            fix = "Cut both from one text: x = ids[i : i + T], y = ids[i + 1 : i + T + 1]."
            yield found(Place("the batch"), f"The targets {problem}", f"Each is {each}.", fix)
            return


def initial_loss(subject: Subject) -> Iterator[Finding]:
    result = start.initial_loss(subject.given.model, subject.x, subject.y)
    if result.passed:
        return
    if result.loss < result.expected:
        raise CannotTell(f"this check is for untrained weights. {result.summary}")
    # A norm's gains are all 1 until the first step of training.
    weights = [w for w in subject.given.parameters() if w.requires_grad and w.numel() > 1]
    excuse = "a trained model, on text unlike its own."
    if any(weight.min() == weight.max() for weight in weights):
        excuse = "training soon recovers from this." * (result.loss < result.expected + 3)
    is_tied = set(subject.head.weights) & set(subject.live[0].weights)
    yield found(
        subject.head.place,
        "The first loss is far above a uniform guess",
        result.summary,
        "The output head is tied, so start the embedding small: std 0.02, not 1."
        if is_tied
        else "Start the output head small, with a norm before it and no factor after it.",
        excuse,
    )


def overfit(subject: Subject) -> Iterator[Finding]:
    """As much of the batch as a model this size should memorise, at a second rate if need be."""
    size = sum(weight.numel() for weight in subject.given.parameters())
    x, y = subject.x, subject.y
    tokens = max(8, min(_TOKENS, size // 400))
    if subject.ids is not x:
        length = tokens if subject.ids.size(1) < x.size(1) else x.size(1)
        fullest = (y[:, :length] != PADDING).sum(1).argsort(descending=True, stable=True)
        rows = fullest[: max(1, tokens // x.size(1))]
        x, y = x[rows, :length], y[rows, :length]
    steps = int(min(300, max(40, _WORK / (size * x.numel()))))
    usual = 3e-3 if size < 5e5 else 1e-3 if size < 3e7 else 1e-4

    def attempt(lr: float) -> Overfit:
        run = memorising.overfit_steps(subject.given.model, x, y, steps, lr, until_verdict=True)
        return deque(run, maxlen=1)[0]

    if (first := attempt(usual)).verdict is Verdict.INCONCLUSIVE:
        raise CannotTell(
            f"the loss was still falling, at {first.losses[-1]:.3f}, by the last step."
        )
    if first.passed or (second := attempt(usual / 5)).passed:
        return
    if min(second.losses) < min(first.losses) / 2:
        raise CannotTell(f"it fails at a learning rate of {usual:g}, and is slow at {second.lr:g}.")
    yield found(
        Place(),
        "The model cannot memorise one batch",
        f"On {x.numel()} tokens, at learning rates {usual:g} and {second.lr:g}, the loss got no "
        f"lower than {min(*first.losses, *second.losses):.3f}; the goal is {first.goal:.2f}.",
        "Mend any other finding first. Then look for what limits the logits or loses the input.",
    )
