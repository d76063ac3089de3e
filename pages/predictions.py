"""Predictions: logits, probabilities, the loss to expect, and generated text."""

from gptcore import checks, figures
from gptcore.sampling import Sampler, predict
from pages.ui import controls, frame, generation, link, passage
from pages.ui.lab import Lab


def next_character(lab: Lab) -> str:
    size = len(lab.vocabulary)
    with controls.row():
        text = passage.choose(lab)
        position = text.position(len(text.ids) - 1 if text.is_typed else 10)
        why = f"the vocabulary has {size:,} characters, so "
        k = controls.slider(
            "Top k", 1, min(size, generation.MAX_K), min(size, 10), why=why, name="k"
        )
        sampler = Sampler(controls.scale("Temperature", generation.TEMPERATURES, 1.0))

    seen = text.ids[: position + 1]
    actual = text.following[position] if position < len(text.following) else None
    prediction, pinned = predict(lab.model, seen, k, sampler, actual), None
    code = f"seen, sampler = ids[:{position + 1}], {sampler!r}\n"
    code += f"prediction = predict(model, seen, {k}, sampler, actual={actual})\n"
    if lab.pinned and lab.pinned.vocabulary != lab.vocabulary:
        link.current().notes.append("The pinned model has another vocabulary, so it is not drawn.")
    elif lab.pinned:
        reach = lab.pinned.config.context
        pinned = predict(lab.pinned.model, seen[-reach:], k, sampler)
        code += f"pinned = predict(pinned_model, seen[-{reach}:], {k}, sampler)\n"
    frame.show(
        figures.predictions(prediction, lab.vocabulary, pinned),
        f"{lab.caption} · position {position}, temperature {sampler.temperature:g}",
        strip=frame.Strip(text.text, position),
        pinned=lab.pinned_difference,
    )
    arguments = "prediction, corpus.vocabulary" + ", pinned" * bool(pinned)
    return f"{text.code}{code}chart = figures.predictions({arguments})"


def initial_loss(lab: Lab) -> str:
    context, trained = lab.config.context, lab.weights is not None
    result = checks.initial_loss(lab.model, *lab.corpus.batch("train", 4, context, seed=0))
    frame.show(figures.initial_loss(result, trained), lab.caption)
    return (
        f'x, y = corpus.batch("train", 4, {context}, seed=0)\n'
        f"chart = figures.initial_loss(checks.initial_loss(model, x, y), trained={trained})"
    )


VIEWS = {
    "next": ("Next character", next_character),
    "loss": ("Initial loss", initial_loss),
    "generate": ("Generate", generation.streamed),
    "steps": ("Step by step", generation.step_by_step),
}
