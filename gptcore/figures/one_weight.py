"""One attention weight, from the query and the key to the values that it mixes."""

import math

import numpy as np

from gptcore.figures.canvas import Canvas, opens, reach_of
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import CHOSEN, INK, MUTED, PANEL, RIBBON, ROLE, glyphs, tinted
from gptcore.figures.worked import SIZE, signed
from gptcore.flow import Numbers, Pass
from gptcore.text import visible

_LEFT, _RIGHT = 132, 836
_MOST_NUMBERS, _MOST_KEYS = 16, 12


def _short(number: float) -> str:
    if abs(number) >= 1e4:
        return "−∞" if number == -math.inf else f"{number:.0e}".replace("-", "−")
    return signed(number, 2 if abs(number) < 99.9 else 0)


def _name(canvas: Canvas, y: float, text: str, colour: str = INK) -> None:
    canvas.label((_LEFT - 12, y), f"<b>{text}</b>", 14, colour, "left")


def _products(canvas: Canvas, q: Numbers, k: Numbers, symbols: tuple[str, str]) -> None:
    count = min(len(q), _MOST_NUMBERS)
    pitch = (_RIGHT - _LEFT) / _MOST_NUMBERS
    left = _RIGHT - count * pitch
    rows = (
        (f"q of “{symbols[0]}”", q, ROLE["queries"]),
        (f"× k of “{symbols[1]}”", k, ROLE["keys"]),
        ("= products", q * k, INK),
    )
    for index, (name, numbers, colour) in enumerate(rows):
        y = 16 + 30 * index
        canvas.label((left - 12, y), f"<b>{name}</b>", 14, colour, "left")
        # Under half the full shade, so that the numbers stay easy to read.
        reach = 2.2 * float(np.abs(numbers[:count]).max() or 1)
        canvas.cells(
            (left + count * pitch / 2, y),
            (count * pitch, 26),
            numbers[None, :count],
            reach,
            name[2:5],
        )
        for place in range(count):
            canvas.label((left + pitch * (place + 0.5), y), _short(numbers[place]), 13)
    if len(q) > count:
        canvas.label(
            (902, 16), f"{len(q) - count} more pair{'s' * (len(q) > count + 1)}", 13, MUTED
        )
        canvas.label((902, 36), f"add {_short((q * k)[count:].sum())}", 13, MUTED)
    canvas.box((904, 76), (120, 26), "", CHOSEN, CHOSEN, radius=6)
    canvas.label((904, 76), f"sum <b>{_short(float(q @ k))}</b>", 15)


def one_weight(flow: Pass, block: int, head: int, position: int, key: int) -> Chart:
    q, keys, values, scores, weights = (
        flow.at(point, block)[head - 1]
        for point in ("queries", "keys", "values", "scores", "weights")
    )
    q, scores, weights, size = q[position], scores[position], weights[position], q.shape[1]
    result = flow.at("joined heads", block)[position].reshape(-1, size)[head - 1]
    canvas, symbols = Canvas(SIZE, 1), glyphs(flow.text, 7)
    _products(canvas, q, keys[key], (symbols[position], symbols[key]))

    first = max(0, min(key - _MOST_KEYS // 2, len(keys) - _MOST_KEYS))
    shown = range(first, min(len(keys), first + _MOST_KEYS))
    pitch = (_RIGHT - _LEFT) / len(shown)
    dots = keys @ q
    steps = {"q · k": dots}
    if flow.config.scaling:
        steps[f"÷ √{size}"] = dots / np.float32(math.sqrt(size))
    steps |= {"+ causal mask": scores, "exp": np.exp(scores.astype(float))}
    total = float(steps["exp"].sum())
    ys = [156 + 23 * index for index in range(len(steps))]
    y_weight, y_values = 268, 358
    canvas.box((SIZE[0] / 2, 262), (SIZE[0] - 2, 298), "", "none", PANEL, radius=8)
    _name(
        canvas,
        130,
        "rotated keys" if flow.config.positions == "rotary" else "every key",
        ROLE["keys"],
    )
    for y, name in zip(ys, steps, strict=True):
        _name(canvas, y, name)
    canvas.label((_RIGHT + 10, ys[-1]), f"sum {_short(total)}", 14, MUTED, "right")
    _name(canvas, y_weight - 9, "÷ their sum =")
    _name(canvas, y_weight + 9, "attention weight", RIBBON)
    _name(canvas, y_values - 9, "× each value,", ROLE["values"])
    _name(canvas, y_values + 9, "and added up")
    reach, tallest = reach_of(values[: position + 1]), float(weights.max())
    for place in shown:
        x, ink = _LEFT + pitch * (place - first + 0.5), INK if place <= position else MUTED
        with canvas.group(opens(key=place)):
            fill = CHOSEN if place == key else "none"
            canvas.box((x, 262), (pitch - 4, 290), "", fill, fill, radius=6)
            canvas.label(
                (x, 130),
                f"<b>{symbols[place]}</b>",
                19 if flow.vocabulary.is_characters else 13,
                ink,
                mono=True,
            )
            for y, numbers in zip(ys, steps.values(), strict=True):
                canvas.label((x, y), _short(numbers[place]), 14, ink)
            weight = float(weights[place])
            canvas.label(
                (x, y_weight - 14), f"<b>{weight:.3f}</b>", 15, RIBBON if weight else MUTED
            )
            canvas.box(
                (x, 304 - 19 * weight / tallest),
                (34, max(0.6, 38 * weight / tallest)),
                "",
                RIBBON,
                "none",
                radius=1,
            )
            canvas.vector((x - 13, y_values), (16, 80), values[place], reach, f"value {place}")
            canvas.label((x, y_values), "›", 14, MUTED)
            canvas.vector(
                (x + 13, y_values), (16, 80), weight * values[place], reach, f"weighted {place}"
            )
    if len(shown) < len(keys):
        rest = max(0.0, 1 - float(weights[first : shown.stop].sum()))
        canvas.label(
            (_RIGHT + 10, y_weight - 14),
            f"{len(keys) - len(shown)} more: {rest:.3f}",
            14,
            MUTED,
            "right",
        )
    canvas.label((_RIGHT + 14, y_values), "=", 20, MUTED)
    canvas.vector((_RIGHT + 42, y_values), (22, 80), result, reach, "result")
    for dy, words in ((-9, tinted(f"<b>head {head}</b>", INK)), (9, "gives this")):
        canvas.label((_RIGHT + 60, y_values + dy), words, 14, MUTED, "right")

    score = "rotated by position, " * (flow.config.positions == "rotary")
    score += f"q · k = {signed(dots[key], 2)}"
    score += f", ÷ √{size} = {signed(dots[key] / math.sqrt(size), 2)}" * flow.config.scaling
    ending = "the softmax of the row gives" if key <= position else "but it is masked, so it gets"
    finding = (
        f"“{visible(flow.text[position])}” at {position} looks at “{visible(flow.text[key])}” at "
        f"{key}: {score}, {'and ' * (key <= position)}{ending} weight {weights[key]:.3f}."
    )
    named = {"query": q, "key": keys[key], "product": q * keys[key], **steps}
    named |= {"attention weight": weights, "result": result}
    rows = [
        (name, *each) for name, numbers in named.items() for each in enumerate(numbers.tolist())
    ]
    return canvas.chart("attention-weight", finding, lambda: columns("step index number", rows))
