"""Decoder-only, encoder-only and encoder-decoder, side by side."""

import torch
from torch import Tensor

from gptcore.figures.canvas import Canvas
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import EDGE, MODEL, MODEL_SOFT, MUTED, PANEL, PAPER, ROLE, tinted
from gptcore.model import causal_mask, open_mask
from gptcore.seq2seq import padding_mask

_Q, _K, _V = (tinted(f"<b>{role[0]}</b>", colour) for role, colour in ROLE.items())


def families() -> Chart:
    source, target = 5, 4
    cross = padding_mask(torch.zeros(1, source, dtype=torch.bool))[0, 0].expand(target, source)
    layers = [
        ("Decoder-only", 92, "Causal", "text", "text", causal_mask(source), "next token"),
        ("Encoder-only", 282, "Both ways", "text", "text", open_mask(source), "a vector per token"),
        ("Encoder-decoder", 472, "Encoder", "source", "source", open_mask(source), ""),
        ("Encoder-decoder", 652, "Cross", "decoder", "encoder", cross, "next target token"),
        ("Encoder-decoder", 832, "Decoder", "target", "target", causal_mask(target), ""),
    ]
    canvas = Canvas()
    canvas.panel(0, 376, 0, 318)
    canvas.panel(384, 916, 0, 318)
    for x, width, name, example in (
        (92, 180, "Decoder-only", "GPT: writes"),
        (282, 180, "Encoder-only", "BERT: reads"),
        (650, 536, "Encoder-decoder", "T5: reads one text, writes another"),
    ):
        canvas.box((x, 158), (width, 312), fill=PANEL, edge=PANEL)
        canvas.label((x, 20), f"<b>{name}</b>", 17)
        canvas.label((x, 40), example, 13, MUTED)
    for _, x, name, queries, keys, mask, output in layers:
        canvas.box((x, 176), (146, 164), fill=PAPER, edge=MODEL)
        canvas.label((x, 110), f"<b>{name}</b>", 15)
        _draw_mask(canvas, mask, x, 166)
        canvas.label((x, 224), f"{_Q} from {queries}")
        canvas.label((x, 243), f"{_K}, {_V} from {keys}")
        if queries == keys:
            canvas.arrow((x, 286), (x, 259))
            canvas.label((x, 298), f"<b>{queries}</b>")
        if output:
            canvas.arrow((x, 94), (x, 76))
            canvas.label((x, 65), output)
    canvas.arrow((545, 176), (578, 176), colour=ROLE["keys"], width=2.5)
    canvas.arrow((545, 196), (578, 196), colour=ROLE["values"], width=2.5)
    canvas.arrow((759, 186), (726, 186), colour=ROLE["queries"], width=2.5)
    for at, symbol in (((561, 163), _K), ((561, 209), _V), ((743, 172), _Q)):
        canvas.label(at, symbol, 15)
    key = "Each grid is a mask: rows ask, columns answer. Filled: may look. ×: hidden."
    canvas.label((460, 329), key, 14, MUTED)

    rows = [(f, name, q, k, int((m == 0).sum()), m.numel()) for f, _, name, q, k, m, _ in layers]
    finding = (
        f"The same attention, three ways: a causal mask allows {rows[0][4]} of {rows[0][5]} looks, "
        f"an encoder all {rows[1][4]}, and cross-attention reads another sequence."
    )
    names = "family attention queries_from keys_and_values_from allowed pairs"
    return canvas.chart("model-families", finding, lambda: columns(names, rows))


def _draw_mask(canvas: Canvas, mask: Tensor, x: float, y: float) -> None:
    height, width = mask.shape
    for row, entries in enumerate(mask.tolist()):
        for column, entry in enumerate(entries):
            centre = (x + 16 * (column - (width - 1) / 2), y + 16 * (row - (height - 1) / 2))
            if entry:
                canvas.label(centre, "×", 14, EDGE)
            else:
                canvas.box(centre, (13, 13), fill=MODEL_SOFT, edge=MODEL_SOFT)
