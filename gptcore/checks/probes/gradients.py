"""Whether training can reach every weight."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import groupby, repeat

import torch
from torch import Tensor, nn

from gptcore.adapter import Adapted, loss_in, rounding
from gptcore.checks.probes.subject import CannotTell, Subject, found, rows_are_alike
from gptcore.model import next_token_loss
from gptcore.results import Finding
from gptcore.tape import Place
from gptcore.training.loop import adamw, train_on

_STEPS_TO_MOVE = 8  # each zero-initialised layer on a path holds back those before it for a step


def reach_every_weight(subject: Subject) -> Iterator[Finding]:
    yield from _unregistered(subject)
    yield from _frozen(subject)
    sizes = _gradient_sizes(subject)
    if broken := [weight for weight, size in sizes.items() if not size.isfinite().all()]:
        yield found(
            _owner(subject, broken[-1]),
            "Gradients are NaN or infinite",
            f"So they are for {len(broken)} weight tensors, of which this is the last to run.",
            "After it, look for a square root or division at 0, or a product with -inf.",
        )
        return
    if subject.x.size(1) < 3:
        raise CannotTell("with under three positions, attention has nothing to choose between.")
    dead = {w for w, size in sizes.items() if not size.any()} - subject.frozen
    yield from _partly_dead(subject, sizes)
    yield from _stuck(subject, {subject.places.name(weight) for weight in dead})
    yield from _dead(subject, dead)


def _owner(subject: Subject, weight: Tensor) -> Place:
    return Place((subject.places.name(weight) or "").removesuffix(".weight").removesuffix(".bias"))


def _unregistered(subject: Subject) -> Iterator[Finding]:
    known = set(subject.run.parameters())
    used = {weight: step for step in subject.tape.live for weight in step.weights}
    strays = [weight for weight in used if weight not in known]
    evidence = (
        f"{sum(weight.numel() for weight in strays):,} numbers take part in the forward pass but "
        "are missing from model.parameters(), so no optimiser or saved file has them."
    )
    for weight in strays:
        if (name := subject.places.name(weight)) is None:
            problem, place = "Weights that the model does not hold never train", used[weight].place
            fix = "Make each layer once, in __init__, and keep it on self."
        elif "[" in name:
            problem = "Layers in a plain Python list or dict never train"
            place, fix = Place(name.partition("[")[0]), "Use nn.ModuleList or nn.ModuleDict."
        else:
            problem, place = "A plain tensor used as a weight never trains", Place(name)
            fix = "Wrap it in nn.Parameter last, after any scaling or .to()."
        yield found(place, problem, evidence, fix)


def _frozen(subject: Subject) -> Iterator[Finding]:
    """Fixed position waves are often kept as a frozen parameter, and are not counted."""
    live = subject.tape.live
    layers = [step for step in live if step.is_linear_layer or step is live[0]]
    frozen = [w for step in layers for w in step.weights if w in subject.frozen]
    for weight in frozen:
        yield found(
            _owner(subject, weight),
            "Some layers are frozen",
            f"requires_grad is off for {sum(w.numel() for w in set(frozen)):,} of their weights.",
            "Call requires_grad_(True) on them.",
            "fine-tuning part of a trained model." * (subject.frozen < {*subject.run.parameters()}),
        )


def _gradient_sizes(subject: Subject) -> dict[Tensor, Tensor]:
    """Over both modes, and the model's own loss too: some weights serve only one of them."""
    run, x, y = subject.run, subject.x, subject.y
    weights: list[Tensor] = [weight for weight in run.parameters() if weight.requires_grad]
    sizes = {weight: torch.zeros_like(weight) for weight in weights}
    for training in (False, True):
        with subject.in_mode(training):
            loss = next_token_loss(run(x), y)
            if training and run.targets and (own := loss_in(run.output(x, x))) is not None:
                loss = loss + own
            run.backward(loss)
        for weight in weights:
            sizes[weight] += 0 if weight.grad is None else weight.grad.to_dense().abs()
    run.zero_grad()
    return sizes


def _partly_dead(subject: Subject, sizes: dict[Tensor, Tensor]) -> Iterator[Finding]:
    """Whole stretches of a matrix. A ReLU that is off, or an unchosen expert, is no fault."""
    for step in subject.tape.live:
        if not step.is_linear_layer or step is subject.head or subject.tape.chooses:
            continue
        for weight in (w for w in step.weights if w.ndim == 2 and w in sizes):
            for axis in (1, 0):
                reached = sizes[weight].any(axis).tolist()
                gaps = [len(list(run)) for alive, run in groupby(reached) if not alive]
                if gaps and min(gaps) >= 4 and 0.2 <= sum(gaps) / len(reached) < 1:
                    yield found(
                        step.place,
                        "No gradient reaches part of a layer",
                        f"{sum(gaps)} of its {len(reached)} {'rows' if axis else 'columns'}, from "
                        f"number {reached.index(False)}, get a gradient of exactly 0.",
                        "Part of its output is unused or detached: check that each of q, k and v "
                        "is used.",
                    )


def _stuck(subject: Subject, dead: set[str | None]) -> Iterator[Finding]:
    def alike(run: Adapted) -> list[str]:
        weights = run.model.named_parameters()
        return [n for n, w in weights if w.requires_grad and n not in dead and rows_are_alike(w)]

    if not alike(subject.given) or subject.tape.chooses:
        return
    run = Adapted(subject.given.model, copied=True)
    deque(train_on(run, repeat((subject.x, subject.y), _STEPS_TO_MOVE), adamw(run, 1e-3)), 0)
    for name in alike(run):
        yield found(
            Place(name.removesuffix(".weight")),
            "Weights that start equal stay equal",
            f"After {_STEPS_TO_MOVE} steps of training, every row of the matrix is still the same.",
            "Start from random numbers. Of two layers in a row, only the second may start at 0.",
        )


def _dead(subject: Subject, dead: set[Tensor]) -> Iterator[Finding]:
    called, unchosen = _called(subject), []
    for name, weights in _groups(subject, dead):
        module = subject.places.modules.get(name)
        count = f"{sum(weight.numel() for weight in weights):,} weights"
        if _moves_logits(subject, weights):
            problem = "No gradient reaches weights that are in use"
            evidence = f"Changing its {count} moves the logits, but their gradient is 0."
            fix = "Remove the .detach(), .data, torch.no_grad() or torch.tensor(…) after them."
        elif module in called:
            problem = "A branch is computed and its result dropped"
            evidence = f"It runs, but changing its {count} does not move the logits."
            fix = "Keep the result and pass it on: x = x + layer(x)."
        elif module and _is_template(subject, module, called) or _cancels(subject, weights):
            continue
        elif subject.tape.chooses and name.rpartition(".")[2].isdigit():
            unchosen.append(name)
            continue
        else:
            problem = "Weights are made but never used"
            evidence = f"No gradient reaches its {count}, and changing them moves no logit."
            fix = "Use it in forward, where another layer may be standing in for it, or delete it."
        yield found(Place(name), problem, evidence, fix)
    if unchosen:
        raise CannotTell(f"no token of this batch was routed to {unchosen[0]}.")


def _groups(subject: Subject, dead: set[Tensor]) -> Iterator[tuple[str, list[Tensor]]]:
    """The largest modules that are dead throughout, and then single tensors."""
    left = set(dead)
    for name, module in subject.run.model.named_modules():
        if (weights := list[Tensor](module.parameters())) and left.issuperset(weights):
            left -= set(weights)
            yield name, weights
    for name, weight in subject.run.model.named_parameters():
        if weight in left:
            yield name, [weight]


def _called(subject: Subject) -> set[nn.Module]:
    called: set[nn.Module] = set()
    with ExitStack() as hooks:
        for module in subject.run.modules():
            hooks.enter_context(module.register_forward_hook(lambda ran, *_: called.add(ran)))
        subject.logits(subject.x)
    lists = (m for m in subject.run.modules() if isinstance(m, nn.ModuleList | nn.ModuleDict))
    return called | {each for each in lists if called.intersection(each.children())}


def _moves_logits(subject: Subject, weights: list[Tensor]) -> bool:
    before, kept = subject.logits(subject.x), [weight.data for weight in weights]
    for weight in weights:
        weight.data = weight.data + 0.1 * torch.randn_like(weight)
    after = subject.logits(subject.x)
    for weight, data in zip(weights, kept, strict=True):
        weight.data = data
    return float((after - before).abs().max()) > rounding(before)


def _cancels(subject: Subject, weights: list[Tensor]) -> bool:
    """A bias that is used, but that a softmax or norm takes away again, as with the keys'."""
    used = {weight for step in subject.tape.live for weight in step.weights}
    return all(weight.ndim == 1 and weight in used for weight in weights)


def _is_template(subject: Subject, module: nn.Module, called: set[nn.Module]) -> bool:
    """`nn.TransformerEncoder(self.layer, n)` runs copies of the layer, and never the layer."""
    stacks = (m for m in called if isinstance(m, nn.TransformerEncoder | nn.TransformerDecoder))
    return any(type(stack.layers[0]) is type(module) for stack in stacks)
