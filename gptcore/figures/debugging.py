"""A planted fault beside the healthy model."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from gptcore.figures.canvas import Canvas
from gptcore.figures.causality import change_panel
from gptcore.figures.chart import Chart, columns
from gptcore.figures.losses import batch_panel, loss_axis, loss_bars, training_panel, unseen_panel
from gptcore.figures.parts import HIDDEN, Panel, arrange, line, text_panel, words
from gptcore.figures.theme import BASE_LAYOUT, MODEL, MUTED, OTHER, PANEL, PAPER, VERDICT, tinted
from gptcore.results import CHECKS, NO_FAULT, Examination, Finding, Verdict, format_loss
from gptcore.text import magnitude
from gptcore.training import Curves

PROBES = "Further probes"
_MEASURES = "initial_loss change_before_edit last_loss unseen_loss"


def _measures(examination: Examination) -> tuple[float | None, ...]:
    run = examination.overfit
    ends = (run.losses[-1], run.unseen_losses[-1]) if run else (None, None)
    return (examination.initial_loss.loss, examination.causality.leak, *ends)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _objecting(findings: Sequence[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.probe for finding in findings))


def _checks_story(suspect: Examination, shown: Collection[str], is_secret: bool) -> str:
    results = {name: result for name, result in suspect.results.items() if name in shown}
    if failed := [name for name in suspect.failed if name in shown]:
        return f"{_listed(failed)} failed." if is_secret else results[failed[0]].summary
    passed = [name for name, result in results.items() if result.passed]
    is_dropping = suspect.key == "dropout-on"
    story = f"{_listed(passed)} passed." if passed else ""
    if len(passed) == len(CHECKS):
        story = "All three checks pass" + ": they switch dropout off" * is_dropping + "."
    for name, result in results.items():
        story += f" {name} is inconclusive." * (result.verdict is Verdict.INCONCLUSIVE)
    if "Overfit" in passed and (run := suspect.overfit) and run.unseen_too_good:
        story += f" Yet unseen text fell to {run.unseen_losses[-1]:.3f}: too good to be true."
    return story.strip()


def _probes_story(suspect: Examination, healthy: Examination, is_secret: bool) -> str:
    if not (suspect.probes and healthy.probes):
        return ""
    if not (findings := suspect.findings_beyond(healthy)):
        return "The further probes find nothing."
    problem = findings[0].problem
    if is_secret:
        return f"Probes that object: {_listed(_objecting(findings))}."
    return f"A further probe finds: {problem[0].lower()}{problem[1:]}."


def fault_checks(
    suspect: Examination,
    healthy: Examination,
    shown: Collection[str] = (*CHECKS, PROBES),
    name: str = "",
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
    results = {check: result for check, result in suspect.results.items() if check in shown}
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
        panels.append(replace(drawn[title], title=heading))
    data, layout = arrange(panels, (3, 4, 4, 3), 0.085, legend=True)
    layout["legend"] = BASE_LAYOUT["legend"] | {"font": {"size": 12}}

    stories = [_checks_story(suspect, shown, bool(name))]
    if PROBES in shown and (name or not suspect.failed):
        stories.append(_probes_story(suspect, healthy, bool(name)))
    story = " ".join(filter(None, stories)) or ("Running…" if shown else "Choose a check to run.")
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
        (920, 300),
    )


def _cells(examination: Examination, healthy: Examination) -> list[tuple[str, Verdict]]:
    start, leak, run = examination.initial_loss, examination.causality, examination.overfit
    nothing = "nothing more" if examination.failed else "nothing found"
    cells = [
        (f"{start.verdict.value[0]} {format_loss(start.loss)}", start.verdict),
        (f"{leak.verdict.value[0]} {magnitude(leak.leak)}", leak.verdict),
        ("…", Verdict.RUNNING),
        ("…", Verdict.RUNNING),
        (nothing if examination.probes and healthy.probes else "…", Verdict.RUNNING),
    ]
    if run:
        reached = f"{format_loss(run.losses[-1])} at step {len(run.losses)}"
        cells[2] = (f"{run.verdict.value[0]} {reached}", run.verdict)
        unseen, alarm = format_loss(run.unseen_losses[-1]), run.unseen_too_good
        cells[3] = (
            (f"⚠ {unseen}, too good", Verdict.WARNING) if alarm else (unseen, Verdict.RUNNING)
        )
    if findings := examination.findings_beyond(healthy):
        names = _objecting(findings)
        listed = ", ".join(names[:2]) + f" +{len(names) - 2}" * (len(names) > 2)
        verdict = Verdict.WARNING if findings[0].deliberate else Verdict.FAIL
        cells[4] = (f"{verdict.value[0]} {listed}", verdict)
    return cells


def _tally(examinations: Sequence[Examination], healthy: Examination) -> str:
    """A check that also fails on the healthy model has caught nothing."""
    faulty = [each for each in examinations if each.key != NO_FAULT]
    missed = [each for each in faulty if set(each.failed) <= set(healthy.failed)]
    probed = [each for each in missed if each.findings_beyond(healthy)]
    tally = f"The three checks catch {len(faulty) - len(missed)} of {len(faulty)} faults"
    if not all(each.is_finished for each in examinations):
        return f"{tally} so far."
    tally += f"; further probes find {len(probed)} of the other {len(missed)}" * bool(missed)
    if healthy.failed:
        return f"{tally}. {_listed(healthy.failed)} fails with no fault too, so it does not count."
    return f"{tally}."


def fault_grid(examinations: Sequence[Examination]) -> Chart:
    canvas, pitch = Canvas(), min(34.0, 320 / len(examinations))
    healthy = next((each for each in examinations if each.key == NO_FAULT), examinations[0])
    places = ((252, 100), (362, 112), (504, 164), (656, 132), (824, 184))
    headings = ("Initial loss", "Causality", "Overfit", "Unseen batch", PROBES)
    for (x, _), heading in zip(places, headings, strict=True):
        canvas.label((x, 9), f"<b>{heading}</b>", 15)
    for index, each in enumerate(examinations):
        y, height = 20 + pitch * (index + 0.5), pitch - 2.5
        canvas.box((100, y), (196, height), "", PAPER, PANEL, each.key)
        canvas.label((8, y), each.title, 14, side="right")
        for (x, width), (text, verdict) in zip(places, _cells(each, healthy), strict=True):
            ink, fill = VERDICT[verdict]
            is_alarm = verdict in (Verdict.FAIL, Verdict.WARNING)
            canvas.box((x, y), (width, height), "", fill, fill, each.key)
            canvas.label((x, y), f"<b>{text}</b>" if is_alarm else text, 14, ink)
    rows = [
        (
            each.title,
            *_measures(each),
            each.overfit and len(each.overfit.losses),
            "; ".join(finding.problem for finding in each.findings_beyond(healthy)),
        )
        for each in examinations
    ]
    names = f"fault {_MEASURES} last_step probes_found"
    return canvas.chart(
        "faults-by-checks", _tally(examinations, healthy), lambda: columns(names, rows)
    )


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
        ": it copies the next token, and has nothing to copy when it writes."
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
