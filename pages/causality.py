"""Causality: edit one character and see which predictions move."""

from typing import Any

from gptcore import checks, faults, figures
from gptcore.text import glyph, visible
from pages.ui import controls, frame, link, passage, work
from pages.ui.lab import Lab


def one_edit(lab: Lab) -> str:
    vocabulary = lab.vocabulary
    with controls.row():
        text = passage.choose(lab)
        position = text.position(faults.edit_position(len(text.ids)))
        following = vocabulary[(int(text.ids[position]) + 1) % len(vocabulary)]
        typed = controls.typed(
            "Replace with", name="replacement", placeholder=glyph(following), live=True, width=100
        )
        causal, caption, code = passage.mask_switch(lab)
    if len(typed) > 1:
        link.current().notes.append(
            f"A replacement is one character; using “{visible(typed[-1])}”."
        )
    replacement = int(vocabulary.encode(typed[-1:] or following)[0])

    result = checks.causality(lab.masked(causal), text.ids, position, replacement)
    frame.show(
        figures.causality(result, vocabulary),
        caption,
        strip=frame.Strip(text.text, position, dims_future=False),
        on_pick=lambda point: link.current().set(position=round(point["x"])),
    )
    return (
        f"{text.code}{code}"
        f"result = checks.causality(model, ids, position={position}, replacement={replacement})\n"
        "chart = figures.causality(result, corpus.vocabulary)"
    )


def _open_edit(point: dict[str, Any]) -> None:
    link.current().set(view="edit", position=round(point["y"]))


def every_position(lab: Lab) -> str:
    with controls.row():
        text = passage.choose(lab)
        causal, caption, code = passage.mask_switch(lab)
    request = work.inference(
        lab,
        ("influence", text.text, causal),
        lambda: checks.influence_steps(lab.masked(causal), text.ids),
    )
    ticket = work.follow("influence", request)

    def draw() -> None:
        status = work.look(ticket, wait=0.25, until_done=True)
        done = len(result.changes) if (result := status.latest) else 0
        activity = work.activity([(ticket, status)], done, len(text.ids), "edits")
        chart = None if result is None else figures.influence(result)
        frame.show(chart, caption, activity=activity, on_pick=_open_edit)

    frame.live(draw)
    return f"{text.code}{code}chart = figures.influence(checks.influence(model, ids))"


VIEWS = {"edit": ("One edit", one_edit), "map": ("Every position", every_position)}
