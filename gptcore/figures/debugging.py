"""A planted fault beside the healthy model."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from gptcore.figures.canvas import Canvas
from gptcore.figures.causality import change_panel
from gptcore.figures.chart import Chart, columns
from gptcore.figures.losses import batch_panel, loss_axis, loss_bars, training_panel, unseen_panel
from gptcore.figures.parts import HIDDEN, Panel, arrange, line, text_panel, words
from gptcore.figures.theme import MODEL, MUTED, OTHER, PANEL, PAPER, VERDICT, tinted
from gptcore.results import NO_FAULT, CheckResult, Examination, Verdict, format_loss
from gptcore.training import Curves

CHECKS = ("Initial loss", "Causality", "Overfit")


def _results(examination: Examination) -> dict[str, CheckResult | None]:
    results = (examination.initial_loss, examination.causality, examination.overfit)
    return dict(zip(CHECKS, results, strict=True))


def _measures(examination: Examination) -> tuple[float | None, ...]:
    run = examination.overfit
    ends = (run.losses[-1], run.unseen_losses[-1]) if run else (None, None)
    return (examination.initial_loss.loss, examination.causality.leak, *ends)


def _finished(examination: Examination) -> bool:
    run = examination.overfit
    return run is not None and (len(run.losses) == run.steps or run.overflowed)


def fault_checks(
    suspect: Examination, healthy: Examination, shown: Collection[str] = CHECKS, name: str = ""
) -> Chart:
    """The checks' own figures. `name` stands in for the fault's title, to keep a mystery."""
    bars = {"healthy": healthy.initial_loss, "this<br>model": suspect.initial_loss}
    drawn = {
        "Initial loss": loss_bars(bars, other="healthy", size=13),
        "Causality": change_panel(suspect.causality, healthy.causality, size=5),
    }
    if run := suspect.overfit:
        drawn["Overfit"] = batch_panel(run, healthy.overfit, "healthy")
        drawn["Unseen batch"] = unseen_panel(run, healthy.overfit, "healthy")
    results = {check: result for check, result in _results(suspect).items() if check in shown}
    panels = []
    for title in (*CHECKS, "Unseen batch"):
        check = title if title in CHECKS else "Overfit"
        if title not in drawn or not (result := results.get(check)):
            waiting = words([0], [0], ["starting…" if check in shown else "not run"], color=MUTED)
            panels.append(Panel([waiting], HIDDEN, HIDDEN, title))
            continue
        verdict = result.verdict
        heading = (
            tinted(f"{title}: {verdict.value}", VERDICT[verdict][0]) if title == check else title
        )
        # A legend for everything would not fit: the lines that need one keep theirs.
        data = [
            trace | {"name": ""} if trace.get("mode") == "markers" else trace
            for trace in drawn[title].data
        ]
        panels.append(replace(drawn[title], data=data, title=heading))
    data, layout = arrange(panels, (3, 4, 4, 3), 0.085, legend=True)

    failed = [result for result in results.values() if result and result.verdict is Verdict.FAIL]
    if failed:
        story = (
            failed[0].summary
            if not name
            else f"{' and '.join(r.name for r in failed)} failed. What is the fault?"
        )
    elif not shown:
        story = "Choose a check to run."
    elif "Overfit" in shown and run and run.verdict is not Verdict.RUNNING:
        story = f"No check fails. {run.summary}"
    else:
        story = "No check has failed so far."
    finding = f"{name or suspect.title}. {story}"
    measured = zip(
        (*CHECKS, "Overfit"), _MEASURES.split(), _measures(suspect), _measures(healthy), strict=True
    )
    rows = [tuple(row) for check, *row in measured if check in shown]
    file_name = "mystery" if name else f"fault-{suspect.key}"
    return Chart(
        file_name,
        finding,
        data,
        layout,
        lambda: columns("measure this_model healthy", rows),
        (920, 280),
    )


_MEASURES = "initial_loss change_before_edit last_loss unseen_loss"


def _cells(examination: Examination) -> list[tuple[str, Verdict]]:
    start, leak, run = examination.initial_loss, examination.causality, examination.overfit
    cells = [
        (f"{start.verdict.value}  {format_loss(start.loss)}", start.verdict),
        (f"{leak.verdict.value}  {f'{leak.leak:.1e}' if leak.leak else 0}", leak.verdict),
    ]
    if run is None:
        return [*cells, ("waiting", Verdict.RUNNING), ("", Verdict.RUNNING)]
    under = ", under the floor" * run.below_floor
    alarm = run.unseen_too_good
    unseen = format_loss(run.unseen_losses[-1])
    return [
        *cells,
        (f"{run.verdict.value}  {format_loss(run.losses[-1])}{under}", run.verdict),
        (f"⚠ {unseen}, too good" if alarm else unseen, Verdict.FAIL if alarm else Verdict.RUNNING),
    ]


def fault_grid(examinations: Sequence[Examination]) -> Chart:
    canvas = Canvas()
    places = ((286, 156), (448, 160), (650, 236), (844, 144))
    headings = ("Initial loss", "Causality: the leak", "Overfit: last loss", "Unseen batch")
    for (x, _), heading in zip(places, headings, strict=True):
        canvas.label((x, 14), f"<b>{heading}</b>", 15)
    for index, examination in enumerate(examinations):
        y = 47 + 34.3 * index
        canvas.box((102, y), (200, 30), "", PAPER, PANEL, examination.key)
        canvas.label((8, y), f"<b>{examination.title}</b>", 14, side="right")
        for (x, width), (text, verdict) in zip(places, _cells(examination), strict=True):
            ink, fill = VERDICT[verdict]
            canvas.box((x, y), (width, 30), "", fill, fill, examination.key)
            canvas.label((x, y), f"<b>{text}</b>" if verdict is Verdict.FAIL else text, 14, ink)

    faulty = [e for e in examinations if e.key != NO_FAULT]
    missed = [
        e.title
        for e in faulty
        if not any(r and r.verdict is Verdict.FAIL for r in _results(e).values())
    ]
    finding = f"The three checks catch {len(faulty) - len(missed)} of {len(faulty)} faults"
    if not all(map(_finished, examinations)):
        finding += " so far."
    else:
        finding += f". No check fails for: {', '.join(missed).lower()}." if missed else "."
    rows = [(e.title, *_measures(e)) for e in examinations]
    return canvas.chart("faults-by-checks", finding, lambda: columns(f"fault {_MEASURES}", rows))


def leak_comparison(masked: Curves, leaky: Curves) -> Chart:
    """Two short training runs, with and without the causal mask."""
    runs = {"with the mask": masked, "without it": leaky}
    scale = training_panel(masked)
    curves = [
        line(run.val_steps, np.array(run.val_losses), name, colour, dash)
        for (name, run), colour, dash in zip(
            runs.items(), (OTHER, MODEL), ("dashdot", "solid"), strict=True
        )
    ]
    panels = [
        replace(
            scale,
            data=[*scale.data[:2], *curves],
            y=loss_axis(masked, leaky),
            title="Validation loss",
        ),
        *(
            text_panel(run.sample if run.sample_step else "…", 26, 12, f"Written {name}", 14)
            for name, run in runs.items()
        ),
    ]
    data, layout = arrange(panels, (4, 3, 3), 0.035, legend=True)
    good, too_good = masked.val_losses[-1], leaky.val_losses[-1]
    finding = f"Without the mask the validation loss is {too_good:.2f}, against {good:.2f} with it"
    finding += (
        ": it copies the next character, and has nothing to copy when it writes."
        if too_good < 0.8 * good
        else ": it has not yet learned to look at the answer."
    )
    rows = [
        (name, *point) for name, run in runs.items()
        for point in zip(run.val_steps, run.val_losses, strict=True)
    ]  # fmt: skip
    return Chart(
        "why-a-leak-matters", finding, data, layout,
        lambda: columns("model step validation_loss", rows), (920, 300),
    )  # fmt: skip
