"""Overfit: memorise one batch, and watch unseen text get worse."""

from functools import partial

from gptcore import figures
from pages.ui import controls, frame, work
from pages.ui.lab import Lab

LEARNING_RATES = [1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1.0, 10.0, 1000.0]


def _view(lab: Lab, as_text: bool) -> str:
    with controls.row():
        batch = controls.slider("Batch size", 1, 32, 8, name="batch")
        lr = controls.scale("Learning rate", LEARNING_RATES, 3e-3, name="lr")
        steps = controls.slider("Steps", 10, 1000, 300, step=10)
    labs = {"overfit": lab} | ({"overfit pinned": lab.pinned} if lab.pinned and not as_text else {})
    tickets = [
        work.follow(slot, work.overfit(each, batch, lr, steps), in_background=True)
        for slot, each in labs.items()
    ]
    caption = f"{lab.caption} · batch {batch}, learning rate {lr:g}"

    def draw() -> None:
        runs = [(ticket, work.look(ticket, wait=0.1)) for ticket in tickets]
        results = [status.latest for _, status in runs]
        done = sum(len(result.losses) for result in results if result is not None)
        chart = None
        if (result := results[0]) is not None:
            if as_text and result.memorised:
                chart = figures.memorised_text(result, lab.vocabulary)
            else:
                chart = figures.overfit(result, *results[1:])
        activity = work.activity(runs, done, steps * len(runs))
        frame.show(
            chart, caption, activity=activity, pinned="" if as_text else lab.pinned_difference
        )

    frame.live(draw)
    code = ""
    for prefix, each in zip(("", "pinned_"), labs.values(), strict=False):
        code += (
            f'x, y = corpus.batch("train", {batch}, {each.config.context}, seed=1)\n'
            f'unseen = corpus.batch("val", {batch}, {each.config.context}, seed=2)\n'
            f"{prefix}result = checks.overfit({prefix}model, x, y, {steps}, "
            f"lr={lr:g}, unseen=unseen)\n"
        )
    if as_text:
        return code + "chart = figures.memorised_text(result, corpus.vocabulary)"
    return code + f"chart = figures.overfit(result{', pinned_result' * bool(lab.pinned)})"


VIEWS = {
    "curve": ("Loss curve", partial(_view, as_text=False)),
    "text": ("Memorised text", partial(_view, as_text=True)),
}
