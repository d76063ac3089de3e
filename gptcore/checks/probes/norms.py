"""Whether the stream is normed where it should be, and only there."""

from collections.abc import Iterator

from gptcore.checks.comparing import logits_now
from gptcore.checks.probes.subject import CannotTell, Subject, found
from gptcore.results import Finding
from gptcore.tape import Place, Step, around


def norms(subject: Subject) -> Iterator[Finding]:
    subject.require_attention()
    if not (stream := subject.tape.stream_from(subject.live[0])):
        raise CannotTell("no gradient leads from the embedding to the logits.")
    everywhere = [step for step in subject.live if step.is_norm]
    yield from filter(None, map(_miswritten, everywhere))
    yield from _on_the_stream(subject, stream)
    if not everywhere and not _starts_with_its_blocks_off(subject):
        yield found(
            Place(),
            "The model has no layer norm",
            "No step of the forward pass rescales a vector by its own size.",
            "Norm each sub-layer's input, and the stream once more before the output head.",
            "small models train without.",
        )
    elif everywhere and not any(step.is_norm for step in stream):
        yield found(
            subject.head.place,
            "There is no final layer norm",
            "The residual stream reaches the output head with no norm on it.",
            "Pre-norm blocks never rescale the stream itself: end with a LayerNorm.",
            "shallow models train without.",
        )


def _starts_with_its_blocks_off(subject: Subject) -> bool:
    """As ReZero and Fixup do, in place of norms."""
    edited = subject.ids.clone()
    edited[:, 0] = subject.others(edited[:, 0])
    before, after = (logits_now(subject.given, ids)[:, 1:] for ids in (subject.ids, edited))
    return before.equal(after)


def _miswritten(norm: Step) -> Finding | None:
    """Doubling a vector should not change its norm's result."""
    if len(norm.parents) != 2:
        return None
    shared = norm.parents[0].ancestors & norm.parents[1].ancestors
    vectors = [step for step in shared if step.value.shape == norm.value.shape]
    if not (given := max(vectors, key=lambda step: step.order, default=None)):
        return None
    (back,) = norm.pull_back(norm.value, [given])
    power = float((back * given.value).sum() / norm.value.square().sum())
    if -0.5 < power < 1.5:  # epsilon moves it from 0 towards 1
        return None
    return found(
        norm.place,
        "A norm does not bring vectors to one size",
        f"Its result grows as its input to the power {power:.1f}, where it should not grow.",
        "Divide by the square root of the variance: (x - mean) / (var + eps).sqrt().",
    )


def _on_the_stream(subject: Subject, stream: list[Step]) -> Iterator[Finding]:
    mixes = [attention.mix for attention in subject.attention]
    for norm in (step for step in stream if step.is_norm):
        mix = next((step for step in mixes if step.order > norm.order), None)
        if mix is None or mix in stream:
            continue
        block = around(norm.place, mix.place)
        inside = [s for s in subject.live if f"{s.place.module}.".startswith(f"{block}.")]
        if not block or subject.live[0] in inside or inside[-1].name != "add":
            continue  # not a block, or one that ends in a norm
        if not any(step in mixes and step.order < norm.order for step in inside):
            yield found(
                Place(block, norm.place.line),
                "A pre-norm block norms the residual stream itself",
                "The only way around its attention passes through the norm before it.",
                "Keep the stream as it came: x = x + attention(norm(x)), not x = norm(x) first.",
                "it makes the stack post-norm, which also trains.",
            )
