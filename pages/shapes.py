"""Shapes: the tensors of one real forward pass."""

from typing import Any

from gptcore import figures
from gptcore.figures.theme import AXIS, DARK
from gptcore.trace import AXIS_NAMES, Stage, Trace, stage_names, trace
from pages.ui import controls, frame, lesson, link
from pages.ui.cache import remembered
from pages.ui.lab import Lab


def _traced(lab: Lab, keep: str | None = None) -> tuple[Trace, str]:
    context = lab.config.context
    batch = controls.slider("Batch size", 1, 32, 4, name="batch")
    length = controls.slider("Length", 1, context, context, why=f"the context is {context}, so ")
    x, _ = lab.corpus.batch("train", batch, context, seed=0)
    kept_bytes = 4 * batch * length * max(lab.config.activations_per_token, 4 * lab.config.d_model)
    result = remembered(
        ("trace", lab.key, batch, length, keep),
        lambda: trace(lab.model, x[:, :length], keep),
        kept_bytes if keep else 50_000,
    )
    return result, (
        f'x, y = corpus.batch("train", {batch}, {context}, seed=0)\n'
        f"result = trace(model, x[:, :{length}], keep={keep!r})\n"
    )


def _open_values(point: dict[str, Any]) -> None:
    link.current().set(view="values", stage=point.get("pick"))


def _table(stages: list[Stage]) -> str:
    def cells(stage: Stage) -> str:
        axes = " × ".join(
            f'<b style="color: light-dark({AXIS[a]}, {DARK[AXIS[a]]})">{AXIS_NAMES[a]} {size:,}</b>'
            for a, size in zip(stage.axes, stage.shape, strict=True)
        )
        return f"<td>{stage.name}</td><td>{stage.shape}</td><td>{axes}</td><td>{stage.note}</td>"

    head = "<tr><th>Stage</th><th>Shape</th><th>Axes</th><th>What happened</th></tr>"
    rows = "".join(f"<tr>{cells(stage)}</tr>" for stage in stages)
    return f'<table class="lab-table">{head}{rows}</table>'


def whole_model(lab: Lab) -> str:
    with controls.row():
        result, code = _traced(lab)
    frame.show(figures.shapes(result), lab.caption, on_pick=_open_values)
    lesson.put_below(_table(result.overview()))
    return code + "chart = figures.shapes(result)"


def inside_a_block(lab: Lab) -> str:
    with controls.row():
        result, code = _traced(lab)
        block = controls.slider("Block", 1, lab.config.n_layers, 1)
    chart = figures.shapes(result, block)
    frame.show(chart, lab.caption, on_pick=_open_values)
    lesson.put_below(_table(result.inside(block)))
    return code + f"chart = figures.shapes(result, block={block})"


def values(lab: Lab) -> str:
    with controls.row():
        names = stage_names(lab.config.n_layers)
        name = controls.menu("Stage", dict(zip(names, names, strict=True)), "sum", width=210)
        result, code = _traced(lab, name)
        stage, sequence, head = result[name], 0, 1
        if stage.axes[0] == "B" and len(stage.axes) > 2:
            sequence = controls.slider("Sequence", 0, stage.shape[0] - 1, 0)
        if "H" in stage.axes:
            head = controls.slider("Head", 1, lab.config.n_heads, 1)
    frame.show(figures.values(result, name, sequence, head), lab.caption)
    return code + f"chart = figures.values(result, {name!r}, sequence={sequence}, head={head})"


VIEWS = {
    "model": ("Whole model", whole_model),
    "block": ("Inside a block", inside_a_block),
    "values": ("Values", values),
}
