"""Model: how the parts fit together, and the three checks at a glance."""

from dataclasses import replace

from gptcore import GPT, checks, faults, figures
from gptcore.checks.memorising import format_loss
from pages.ui import frame, work
from pages.ui.cache import remembered
from pages.ui.lab import Lab


def _configs(lab: Lab) -> str:
    return "model.config" + ", pinned_model.config" * bool(lab.pinned)


def diagram(lab: Lab) -> str:
    chart = figures.architecture(lab.config, lab.pinned.config if lab.pinned else None)
    quick = remembered(
        ("glance", lab.key), lambda: faults.quick_checks(faults.HEALTHY, lab.model, lab.corpus)
    )
    start, leak = quick.initial_loss, quick.causality
    against = f"{start.loss:.3f}, ln {start.vocab_size:,} = {start.expected:.3f}"
    facts = [
        frame.Fact("Loss, trained", against) if lab.weights else frame.verdict_fact(start, against),
        frame.verdict_fact(leak, f"earlier logits move by {leak.leak:.2g}"),
    ]
    request = work.overfit(lab, *faults.fair_overfit(lab.config))

    def run() -> None:
        work.follow("glance", request)

    def draw() -> None:
        fact = frame.Fact("Overfit", "Not run yet", action="Run")
        activity = frame.Activity(actions={"Run": run})
        if work.is_following("glance", request):
            ticket = work.follow("glance", request)
            status = work.look(ticket, wait=0.1)
            steps = len(result.losses) if (result := status.latest) else 0
            activity, fact = (
                work.activity([(ticket, status)], steps, 300),
                frame.Fact("Overfit", "…"),
            )
            if result:
                fact = frame.verdict_fact(
                    result, f"{format_loss(result.losses[-1])} at step {steps}"
                )
        frame.show(
            chart,
            lab.caption,
            facts=[*facts, fact],
            activity=activity,
            pinned=lab.pinned_difference,
        )

    frame.live(draw)
    return f"chart = figures.architecture({_configs(lab)})"


def parameters(lab: Lab) -> str:
    chart = figures.parameters(lab.config, lab.pinned.config if lab.pinned else None)
    frame.show(chart, lab.caption, pinned=lab.pinned_difference)
    return f"chart = figures.parameters({_configs(lab)})"


def tying(lab: Lab) -> str:
    lab = lab.untrained()
    untied, tied = (replace(lab.config, tie_weights=tie) for tie in (False, True))

    def measure() -> list[checks.InitialLoss]:
        x, y = lab.corpus.batch("train", 4, untied.context, seed=0)
        trap = faults.FAULTS["bad-tie"].plant(untied, lab.seed)
        models = (GPT(untied, lab.seed), GPT(tied, lab.seed), trap)
        return [checks.initial_loss(model, x, y) for model in models]

    losses = remembered(("tying", lab.key), measure, 300_000)
    frame.show(figures.tying(untied, *losses), lab.caption)
    return (
        f"untied = {untied!r}\ntied = {tied!r}\n"
        f'trap = faults.FAULTS["bad-tie"].plant(untied, seed={lab.seed})\n'
        f'x, y = corpus.batch("train", 4, {untied.context}, seed=0)\n'
        f"models = GPT(untied, seed={lab.seed}), GPT(tied, seed={lab.seed}), trap\n"
        "chart = figures.tying(untied, *(checks.initial_loss(m, x, y) for m in models))"
    )


VIEWS = {
    "diagram": ("Diagram", diagram),
    "parameters": ("Parameters", parameters),
    "tying": ("Weight tying", tying),
}
