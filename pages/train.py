"""Train: the sidebar's architecture learns the text, in the background."""

from dataclasses import replace

import streamlit as st

from gptcore import figures, training
from pages.ui import controls, files, frame, generation, link, work, workspace
from pages.ui.cache import remembered
from pages.ui.lab import Lab, weights_of_run
from pages.ui.server import queue

STEP_CHOICES = [50, 100, 200, 350, 500, 1000, 2000, 5000, 10_000]


def _start(lab: Lab, steps: int) -> None:
    own = workspace.current()
    request = work.train(lab, steps)
    workspace.make_room(4 * lab.config.n_parameters)
    if own.run:
        own.run.ticket.stop()
    own.run = workspace.Run(
        queue.submit(request, id(own), own.present), lab.config, lab.seed, steps, lab.text
    )
    link.current().set(**lab.settings)
    st.rerun()


def _lab_of(run: workspace.Run) -> Lab:
    return Lab(run.config, run.seed, run.corpus, weights_of_run(run))


def curves(lab: Lab) -> str:
    fresh, run = lab.untrained(), workspace.current().run
    with controls.row():
        steps = controls.scale("Steps", STEP_CHOICES, training.STEPS)
        if st.button(
            "Replace my run" if run else "Start training", type="secondary" if run else "primary"
        ):
            _start(fresh, steps)
        if run:
            st.button("Use on every page", on_click=link.current().set, kwargs={"weights": "mine"})
            files.save_button(lambda: _lab_of(run), "Save", "my-run.safetensors")

    if run is None:
        start = remembered(
            ("start", fresh.key),
            lambda: training.starting_point(fresh.config, fresh.corpus, seed=fresh.seed),
            4 * fresh.config.n_parameters,
        )
        # In the same place as a run's figure, so that starting one does not draw a second frame.
        frame.live(lambda: frame.show(figures.training(replace(start, steps=steps)), fresh.caption))
        return (
            f"config = {fresh.config!r}\n"
            f"start = training.starting_point(config, corpus, {steps}, {fresh.seed})\n"
            "chart = figures.training(start)"
        )

    if (run.config, run.seed, run.corpus) != (fresh.config, fresh.seed, fresh.text):
        link.current().notes.append("This run's settings, below, differ from the sidebar's.")

    link.current().queues_work = True

    def draw() -> None:
        status = work.look(run.ticket, wait=0.3)
        progress = status.latest
        activity = work.activity(
            [(run.ticket, status)], progress.step if progress else 0, run.steps
        )
        chart = figures.training(progress) if progress else None
        frame.show(chart, _lab_of(run).caption, activity=activity)

    frame.live(draw)
    return (
        f"config = {run.config!r}\n"
        f"run = training.train(config, corpus, {run.steps}, seed={run.seed}, sample_length=160)\n"
        "chart = figures.training(run)"
    )


def _writer(lab: Lab) -> Lab:
    """The sidebar's weights if they are trained, or else this viewer's run if there is one."""
    run = workspace.current().run
    if lab.weights or not run:
        return lab
    link.current().notes.append(
        "This is written by your run, not by the sidebar's untrained model."
    )
    return _lab_of(run)


VIEWS = {
    "curves": ("Training", curves),
    "generate": ("Generate", lambda lab: generation.streamed(_writer(lab))),
    "steps": ("Step by step", lambda lab: generation.step_by_step(_writer(lab))),
}
