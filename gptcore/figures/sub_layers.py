"""What an encoder's output is used for: a pooling and classifier head, or a decoder block."""

import numpy as np

from gptcore.figures.canvas import Canvas, reach_of
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import INK, MODEL, MODEL_FAINT, MUTED, PANEL, PAPER, ROLE, plain, tinted
from gptcore.translator import Inside

_SIZE = (968, 412)
_Q, _K, _V = (tinted(f"<b>{role[0]}</b>", colour) for role, colour in ROLE.items())


def _encoder(canvas: Canvas, inside: Inside) -> None:
    y, reach, (count, width) = 78, reach_of(inside.memory), inside.memory.shape
    canvas.box((284, 76), (566, 150), "", PANEL, PANEL, radius=10)
    canvas.label(
        (12, 17),
        f"<b>Encoder</b>  {tinted('reads both ways: a vector per word', MUTED)}",
        15,
        side="right",
    )
    pitch = min(80.0, 550 / count)
    for index, word in enumerate(inside.english):
        x = 284 + pitch * (index - (count - 1) / 2)
        canvas.vector((x, y), (22, 80), inside.memory[index], reach, f"memory {index}")
        canvas.label((x, 134), plain(word), 15 if pitch > 62 else 13)

    canvas.box((786, 76), (362, 150), "", PANEL, PANEL, radius=10)
    canvas.label(
        (616, 17),
        f"<b>Encoder-only</b>  {tinted('one answer for the whole text', MUTED)}",
        15,
        side="right",
    )
    canvas.arrow((567, y), (636, y))
    canvas.vector((650, y), (22, 80), inside.pooled, reach, "pooled")
    canvas.label((664, 134), "<b>pooling:</b> mean", 14)
    canvas.arrow((663, y), (704, y))
    shape = f"({len(inside.classes)}, {width}), untrained"
    canvas.box((772, y), (132, 56), f"<b>Classifier head</b><br>{shape}", MODEL_FAINT, MODEL)
    canvas.arrow((838, y), (864, y))
    for index, share in enumerate(inside.classes.tolist()):
        canvas.label(
            (870, y - 11 + 22 * index), f"class {index + 1}  <b>{share:.2f}</b>", 14, side="right"
        )


def _decoder(canvas: Canvas, inside: Inside) -> None:
    y, top = 296, 202
    canvas.box((484, 296), (966, 230), "", PANEL, PANEL, radius=10)
    canvas.label((12, 196), "<b>Decoder block</b>", 15, side="right")
    cell = 104 / max(inside.across.shape)
    for index, word in enumerate(inside.written):
        at = (84, y + 2 + max(cell, 16) * (index - (len(inside.written) - 1) / 2))
        canvas.label(at, plain(word), 14, side="left")
    layers = (
        ("1. Causal self-attention", f"{_Q}, {_K}, {_V} from the French", inside.own),
        ("2. Cross-attention", f"{_Q} French; {_K}, {_V} English", inside.across),
        ("3. Feed-forward", "each word on its own", inside.widened),
    )
    for index, (name, how, numbers) in enumerate(layers):
        start = 104 + 286 * index
        middle, end = start + 154, start + 266
        canvas.arrow((start - 12, y), (start + 10, y))
        canvas.box((start + 30, y), (40, 28), "norm", PAPER, MODEL)
        canvas.arrow((start + 50, y), (middle - 90, y))
        canvas.box((middle, y + 1), (180, 166), "", PAPER, MODEL, radius=8)
        canvas.label((middle, top + 28), f"<b>{name}</b>", 14)
        size = (min(160, cell * numbers.shape[1]), cell * len(numbers))
        reach = reach_of(numbers) if numbers is inside.widened else 1
        canvas.cells((middle, y + 2), size, numbers, reach, name[3:8])
        canvas.label((middle, y + 70), how, 13)
        canvas.path((middle + 90, y), (end, y))
        canvas.path((start, y), (start, 396), (end, 396), (end, y), colour=MODEL)
        canvas.plus((end, y), 9, MODEL)
    canvas.arrow((951, y), (965, y))
    for x, role, symbol, side in ((534, "keys", _K, -12), (554, "values", _V, 12)):
        canvas.arrow((x, 151), (x, 213), colour=ROLE[role], width=2.5)
        canvas.label((x + side, 167), symbol, 15, INK)
    canvas.label((958, 196), "Maps: rows ask, columns answer; heads averaged", 13, MUTED, "left")


def sub_layers(inside: Inside) -> Chart:
    canvas = Canvas(_SIZE, 1)
    for panel in ((0, 567, 0, 151), (603, 968, 0, 153), (0, 383, 182), (383, 669, 155)):
        canvas.panel(*panel)
    canvas.panel(662, 968, 182)
    _encoder(canvas, inside)
    _decoder(canvas, inside)
    finding = (
        f"The encoder makes {len(inside.english)} vectors. A classifier pools them; a decoder "
        "block reads them in sub-layer 2 of 3."
    )
    named = {
        "encoder": inside.memory,
        "pooled": inside.pooled[None],
        "classes": inside.classes[None],
    }
    named |= {"self-attention": inside.own, "cross-attention": inside.across}
    named["feed-forward"] = inside.widened
    rows = [(name, *at, float(n)) for name, each in named.items() for at, n in np.ndenumerate(each)]
    return canvas.chart("sub-layers", finding, lambda: columns("part row column number", rows))
