"""A norm, a feed-forward and the output head at work on one vector, with one number in full."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gptcore.arithmetic import Dot, Normed, Unit
from gptcore.figures.canvas import Canvas, opens
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import CHOSEN, EDGE, INK, MODEL, MUTED, PANEL, glyph_of, tinted
from gptcore.flow import Numbers, softmax
from gptcore.text import visible
from gptcore.tokens import Tokens

SIZE = (968, 412)
_LEFT, _RIGHT, _BOTTOM = 176, 790, 356
_MOST_PICKS = 256


def signed(number: float, digits: int = 3) -> str:
    text = f"{number:,.{digits}f}" if abs(number) < 1e5 else f"{number:.2e}"
    return text.replace("-", "−")


def operand(number: float, digits: int = 3) -> str:
    return f"({signed(number, digits)})" if number < 0 else signed(number, digits)


def write_out(canvas: Canvas, formula: str) -> None:
    canvas.box((SIZE[0] / 2, SIZE[1] - 24), (SIZE[0] - 4, 44), "", CHOSEN, CHOSEN, radius=8)
    canvas.label((SIZE[0] / 2, SIZE[1] - 24), formula, 19 if len(formula) < 140 else 16)


@dataclass(frozen=True, eq=False)
class _Row:
    name: str
    how: str
    numbers: Numbers
    note: str = ""
    chosen: int | None = None
    picks: Sequence[str] = ()
    reach: float = 0  # if it shares a scale with another row


def _draw(canvas: Canvas, rows: Sequence[_Row]) -> None:
    pitch, width = _BOTTOM / len(rows), _RIGHT - _LEFT
    for index, row in enumerate(rows):
        y, count = pitch * (index + 0.5), len(row.numbers)
        canvas.panel(_LEFT - 4, _RIGHT + 4, y - pitch / 2, y + pitch / 2)
        canvas.box(((_LEFT + _RIGHT) / 2, y), (width + 8, pitch - 8), "", PANEL, PANEL, radius=6)
        canvas.label((2, y - 9), f"<b>{row.name}</b>", 15, side="right")
        canvas.label((2, y + 10), row.how, 13, MUTED, "right")
        low, high = min(0.0, float(row.numbers.min())), max(0.0, float(row.numbers.max()))
        low, high = (-row.reach, row.reach) if row.reach else (low, high)
        scale = (pitch - 16) / (high - low or 1)
        zero = y + scale * (high + low) / 2
        if row.chosen is not None:
            x = _LEFT + width * (row.chosen + 0.5) / count
            canvas.box((x, y), (max(8, width / count + 2), pitch - 8), "", CHOSEN, INK)
        canvas.path((_LEFT, zero), (_RIGHT, zero), colour=EDGE, width=0.8)
        canvas.bars((_LEFT, zero), width, scale * row.numbers, row.name)
        with canvas.group():
            for place, pick in enumerate(row.picks if count <= _MOST_PICKS else ()):
                centre = (_LEFT + width * (place + 0.5) / count, y)
                canvas.box(centre, (width / count, pitch - 8), "", "none", "none", pick)
        if row.note:
            span = f"{signed(row.numbers.min(), 2)} to {signed(row.numbers.max(), 2)}"
            span = f"all {count}: {span}" if count < 1000 else span
            canvas.label((_RIGHT + 14, y - 9), row.note, 15, side="right")
            canvas.label((_RIGHT + 14, y + 10), span, 13, MUTED, "right")


def _chart(canvas: Canvas, name: str, finding: str, rows: Sequence[_Row], formula: str) -> Chart:
    _draw(canvas, rows)
    write_out(canvas, formula)
    numbers = [(r.name, *each) for r in rows for each in enumerate(r.numbers.tolist(), 1)]
    return canvas.chart(name, finding, lambda: columns("step index number", numbers))


def layer_norm(norm: Normed, where: str, index: int | None = None, began: float = 0) -> Chart:
    """`began` is the stream's spread at the embedding, for the final norm to be compared with."""
    index = int(np.abs(norm.centred).argmax()) if index is None else index
    picks = [opens(column=place + 1) for place in range(len(norm.given))]
    large, small = (
        float(np.abs(pair).max())
        for pair in ((norm.given, norm.centred), (norm.scaled, norm.result))
    )
    spread = "RMS" if norm.mean is None else "std"

    def row(name: str, how: str, numbers: Numbers, reach: float) -> _Row:
        note = f"number {index + 1}: <b>{signed(numbers[index])}</b>"
        return _Row(name, how, numbers, note, index, picks, reach)

    rows = [row("Input", "one token's vector", norm.given, large)]
    formula = operand(norm.given[index])
    if norm.mean is not None:
        rows.append(row("Centred", f"less its mean, {signed(norm.mean)}", norm.centred, large))
        formula = f"({signed(norm.given[index])} − {operand(norm.mean)})"
    rows.append(row("Scaled", f"÷ its {spread}, {signed(norm.spread)}", norm.scaled, small))
    how = "× learned gain" + " + bias" * (norm.bias is not None)
    rows.append(row("Output", how, norm.result, small))
    formula += f" ÷ {signed(norm.spread)} × {operand(norm.gain[index])}"
    formula += "" if norm.bias is None else f" + {operand(norm.bias[index])}"
    formula += f" = <b>{signed(norm.result[index])}</b>"
    after = float(np.sqrt(np.square(norm.scaled).mean()))
    finding = f"{where} takes the {spread} from {norm.spread:.3g} to {after:.3g}, before its gain."
    if began:
        finding += f" The stream began at {began:.3g}, and no pre-norm block rescales it."
    return _chart(Canvas(SIZE, 1), "layer-norm", finding, rows, formula)


def _dot_rows(dot: Dot, given: tuple[str, str], row: tuple[str, str]) -> list[_Row]:
    """The largest product is written out."""
    index = int(np.abs(dot.products).argmax())
    return [
        _Row(*words, numbers, f"number {index + 1}: <b>{signed(numbers[index])}</b>", index)
        for words, numbers in (
            (given, dot.given),
            (row, dot.row),
            (("Products", "number by number"), dot.products),
        )
    ]


def _added(dot: Dot) -> str:
    total = f"the {len(dot.row)} products add up to {signed(dot.products.sum())}"
    return (
        total if dot.bias is None else f"{total}, + bias {signed(dot.bias)} = {signed(dot.result)}"
    )


def _activation(canvas: Canvas, unit: Unit, centre: tuple[float, float]) -> None:
    xs, ys = unit.curve
    across, up = 42 / float(xs.max()), 44 / float(ys.max())
    *points, here = zip(centre[0] + across * xs, centre[1] + 20 - up * ys, strict=True)
    canvas.path((centre[0] - 42, centre[1] + 20), (centre[0] + 42, centre[1] + 20), colour=EDGE)
    canvas.path(*points, colour=MODEL, width=2)
    with canvas.group():
        canvas.box(here, (8, 8), "", CHOSEN, INK, radius=4)
    canvas.label((centre[0] - 44, centre[1] - 12), unit.activation, 13, MODEL, "right")


def feed_forward(unit: Unit, where: str) -> Chart:
    canvas, index, name = Canvas(SIZE, 1), unit.bent.index, unit.activation
    picks = [opens(unit=place + 1) for place in range(len(unit.hidden))]
    matrix = "gate" if unit.gated else "first"
    rows = _dot_rows(
        unit.bent,
        ("Input", "one token's vector"),
        (f"Unit {index + 1}'s row", f"of the {matrix} matrix"),
    )
    widened = f"unit {index + 1}: <b>{signed(unit.bent.result)}</b>"
    how = f"{name}, × the other layer" if unit.gated else f"{name} of each"
    rows += [
        _Row("Widened", "every unit's sum", unit.bent.outputs, widened, index, picks),
        _Row("Activated", how, unit.hidden, "", index, picks),
        _Row("Output", "narrowed by the last matrix", unit.change, "the sub-layer's result"),
    ]
    _activation(canvas, unit, (_RIGHT + 62, _BOTTOM * 4.5 / 6))
    canvas.label(
        (SIZE[0] - 2, _BOTTOM * 4.5 / 6), f"<b>{signed(unit.hidden[index])}</b>", 15, side="left"
    )
    formula = f"{_added(unit.bent).capitalize()};  {name} gives "
    if unit.gated:
        formula += f"{signed(unit.activated)}, × {operand(unit.gated.result)} = "
    formula += f"<b>{signed(unit.hidden[index])}</b>"
    finding = (
        f"{where} widens {len(unit.change)} numbers to {len(unit.hidden):,}, of which "
        f"{int((unit.bent.outputs > 0).sum()):,} are positive going into the {name}. "
        f"Unit {index + 1} comes out at {signed(unit.hidden[index])}."
    )
    return _chart(canvas, "feed-forward", finding, rows, formula)


def output_head(dot: Dot, vocabulary: Tokens, is_tied: bool = False) -> Chart:
    symbol, shares = visible(vocabulary[dot.index]), softmax(dot.outputs)
    shown, share = f"“{glyph_of(symbol, 8)}”", float(shares[dot.index])
    picks = [opens(token=vocabulary[i]) for i in range(min(len(vocabulary), _MOST_PICKS))]
    source = "its token embedding (tied)" if is_tied else "of the output head"
    rows = _dot_rows(dot, ("Input", "the token's last vector"), (f"Row for {shown}", source))
    rows += [
        _Row(*words, numbers, f"{shown}: <b>{signed(numbers[dot.index])}</b>", dot.index, picks)
        for words, numbers in (
            (("Logits", "every row's sum"), dot.outputs),
            (("Probabilities", "their softmax"), shares),
        )
    ]
    # Only differences between logits matter, so far from 0 the largest is taken off them all.
    shift = largest if not 0 < (largest := float(dot.outputs.max())) < 11 else 0.0
    total = float(np.exp(dot.outputs.astype(float) - shift).sum())
    everyone = tinted("for all", MUTED)
    less = f" − {operand(shift)}" * bool(shift)
    formula = (
        f"{_added(dot).capitalize()};  exp({signed(dot.result)}{less}) "
        f"÷ {signed(total, 1 if total > 100 else 3)} {everyone} = <b>{share:.3f}</b>"
    )
    rank = 1 + int((dot.outputs > dot.result).sum())
    finding = (
        f"The output head gives “{symbol}” a logit of {signed(dot.result)}, which ranks {rank} of "
        f"{len(shares):,}. The softmax makes that a probability of {share:.3f}."
    )
    return _chart(Canvas(SIZE, 1), "output-head", finding, rows, formula)
