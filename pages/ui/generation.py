"""Writing text, streamed or one draw at a time. Predictions and Train both show it."""

from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor

from gptcore import figures
from gptcore.jobs import Ticket
from gptcore.sampling import Sampler, generate, predict
from pages.ui import controls, frame, link, work
from pages.ui.lab import Lab

TEMPERATURES = [step / 10 for step in range(21)]
MAX_K = 100
_STEPS_SHOWN = 60


@dataclass(frozen=True)
class _Writing:
    prompt: str
    ids: Tensor
    sampler: Sampler
    length: int
    caption: str
    ticket: Ticket[tuple[int, ...]]
    code: str


def _start(lab: Lab, length: int | None = None) -> _Writing:
    size = len(lab.vocabulary)
    speaks = set("ROMEO:\n") <= set(lab.vocabulary.characters)
    opening = "ROMEO:\n" if speaks else lab.vocabulary.decode(lab.corpus.ids[:8])
    prompt = controls.typed("Prompt", opening, lines=True, height=68, width=150)
    temperature = controls.scale("Temperature", TEMPERATURES, 1.0)
    why = f"the vocabulary has {size:,} characters and 0 keeps them all, so "
    top_k = controls.slider("Top-k (0: all)", 0, min(size, MAX_K), 0, why=why, name="top_k")
    top_p = controls.scale("Top-p", [step / 20 for step in range(1, 21)], 1.0, name="top_p")
    count = length or controls.slider("Length", 20, 500, 120, step=20)
    seed = controls.number("Sample", 0, 9999, 0, width=124)

    sampler, ids = Sampler(temperature, top_k or None, top_p), lab.vocabulary.encode(prompt)
    generate(lab.model, ids, count)  # refuses an empty prompt now, not in the queue
    if len(ids) > lab.config.context:
        link.current().notes.append(
            f"The model sees the prompt's last {lab.config.context} characters."
        )

    def write() -> Iterator[tuple[int, ...]]:
        drawn: tuple[int, ...] = ()
        for token in generate(lab.model, ids, count, sampler, seed):
            yield (drawn := (*drawn, token))

    request = work.inference(lab, ("generate", prompt, count, sampler, seed), write)
    code = (
        f"prompt, sampler = {prompt!r}, {sampler!r}\n"
        f"drawn = list(generate(model, corpus.encode(prompt), {count}, sampler, seed={seed}))\n"
    )
    cuts = f", top-k {top_k}" * bool(top_k) + f", top-p {top_p:g}" * (top_p < 1)
    caption = f"{lab.caption} · sample {seed}, temperature {temperature:g}{cuts}"
    return _Writing(prompt, ids, sampler, count, caption, work.follow("generate", request), code)


def streamed(lab: Lab) -> str:
    with controls.row():
        writing = _start(lab)

    def draw() -> None:
        status = work.look(writing.ticket, wait=0.1)
        drawn = status.latest or ()
        activity = work.activity(
            [(writing.ticket, status)], len(drawn), writing.length, "characters"
        )
        chart = figures.generated_text(writing.prompt, drawn, lab.vocabulary)
        frame.show(chart, writing.caption, activity=activity)

    frame.live(draw)
    return writing.code + "chart = figures.generated_text(prompt, drawn, corpus.vocabulary)"


def step_by_step(lab: Lab) -> str:
    with controls.row():
        writing = _start(lab, _STEPS_SHOWN)
        step = controls.slider("Draw", 0, _STEPS_SHOWN - 1, 0)
    k, context = min(10, len(lab.vocabulary)), lab.config.context

    def draw() -> None:
        status = work.look(writing.ticket, wait=0.2, until_done=True)
        drawn, chart = status.latest or (), None
        if step < len(drawn):
            seen = writing.ids.new_tensor([*writing.ids.tolist(), *drawn[:step]])[-context:]
            prediction = predict(lab.model, seen, k, writing.sampler, drawn[step])
            chart = figures.predictions(prediction, lab.vocabulary, marked="drawn")
        frame.show(
            chart,
            writing.caption,
            strip=frame.Strip(lab.vocabulary.decode(drawn), step, "draw"),
            activity=work.activity(
                [(writing.ticket, status)], len(drawn), _STEPS_SHOWN, "characters"
            ),
        )

    frame.live(draw)
    return writing.code + (
        f"seen = corpus.encode(prompt + corpus.decode(drawn[:{step}]))[-{context}:]\n"
        f"prediction = predict(model, seen, {k}, sampler, actual=drawn[{step}])\n"
        'chart = figures.predictions(prediction, corpus.vocabulary, marked="drawn")'
    )
