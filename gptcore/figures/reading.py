"""What the logits say: the loss on each token, and how a prediction formed on the way."""

import math

import numpy as np
import torch

from gptcore.arithmetic import Lens
from gptcore.figures.canvas import Canvas, opens
from gptcore.figures.chart import Chart
from gptcore.figures.parts import level, line, ticks, titled
from gptcore.figures.theme import (
    EDGE,
    INK,
    MODEL,
    MODEL_FAINT,
    MODEL_SOFT,
    MONO,
    MUTED,
    NEGATIVE,
    PANEL,
    SURPRISE,
    Spec,
    glyph_of,
    glyphs,
)
from gptcore.figures.worked import SIZE, signed
from gptcore.flow import Pass
from gptcore.text import symbols_of, visible
from gptcore.tokens import Tokens


def token_losses(flow: Pass) -> Chart:
    if len(flow.ids) < 2:
        raise ValueError("A loss needs a true next token: type at least two.")
    logits, targets = flow.at("logits")[:-1].astype(float), flow.ids[1:]
    places, size = list(range(len(targets))), logits.shape[1]
    losses = np.logaddexp.reduce(logits, axis=1) - logits[places, targets]
    shares, mean, span = np.exp(-losses), float(losses.mean()), (-0.6, len(places) - 0.4)

    def bars(heights: np.ndarray, colour: str) -> Spec:
        return {
            "type": "bar", "x": places, "y": heights, "marker": {"color": colour},
            "text": [f"{height:.3f}" for height in heights] if len(places) <= 18 else [],
            "textposition": "outside", "textfont": {"color": INK}, "cliponaxis": False,
            "constraintext": "none", "showlegend": False,
            "hovertemplate": "%{y:.3f}<extra></extra>",
        }  # fmt: skip

    below = {"yaxis": "y2"}
    data = [
        bars(shares, MODEL),
        bars(losses, SURPRISE) | below,
        line(list(span), [mean, mean], f"their mean, the cross-entropy: {mean:.3f}", INK, width=2)
        | below,
        level(math.log(size), span, f"uniform: ln {size:,} = {math.log(size):.3f}") | below,
    ]
    symbols = glyphs(flow.text, 9)
    pairs = [f"{a}→<b>{b}</b>" for a, b in zip(symbols, symbols[1:], strict=False)]
    labels = ticks(pairs, 18, MONO) if len(places) <= 18 else ticks(symbols[1:], 11, MONO)
    if not flow.vocabulary.is_characters:
        labels = ticks(symbols[1:], 14, MONO) if len(places) <= 10 else {}
    layout = {
        "xaxis": titled(
            f"the true next {flow.vocabulary.unit}", **labels, anchor="y2", range=list(span)
        ),
        "yaxis": titled(
            "its probability, p", domain=[0.6, 1], range=[0, 1.2], tickvals=[0, 0.5, 1]
        ),
        "yaxis2": titled("−ln p", domain=[0, 0.52], range=[0, 1.2 * max(*losses, math.log(size))]),
        "margin": {"l": 64, "r": 12, "t": 32, "b": 56},
        "showlegend": True,
    }
    worst = int(losses.argmax())
    finding = (
        f"The loss is the mean of −ln p: {losses.sum():.3f} ÷ {len(places)} = {mean:.3f}. "
        f"The biggest surprise is “{visible(flow.text[worst + 1])}” after "
        f"“{visible(flow.text[worst])}”, at {losses[worst]:.3f}."
    )
    numbers = {"position": places, "true_next": symbols_of(flow.text[1:])}
    numbers |= {"probability": shares.tolist(), "loss": losses.tolist()}
    width = min(920, max(520, 80 + (60 if flow.vocabulary.is_characters else 90) * len(places)))
    return Chart("token-losses", finding, data, layout, lambda: numbers, (width, 300))


def logit_lens(lens: Lens, vocabulary: Tokens) -> Chart:
    canvas, symbol = Canvas(SIZE, 1), visible(vocabulary[lens.token])
    pitch = min(46.0, (SIZE[1] - 30) / (len(lens.steps) + 2))
    size = min(17, max(13, 0.55 * pitch))
    for x, heading in (
        (330, "If it stopped here, it would predict"),
        (600, f"p({glyph_of(symbol, 8)})"),
        (815, f"{'Added to' if lens.is_sum else 'Change in'} its logit, less the mean logit"),
    ):
        canvas.label((x, 12), f"<b>{heading}</b>", 15)
    count, chip = (4, 92) if vocabulary.is_characters else (2, 190)
    count = min(count, len(vocabulary))
    amounts = [*lens.shares.tolist(), lens.biases, lens.logit]
    low, high = min(0.0, *amounts), max(0.0, *amounts)
    scale = 220 / (high - low or 1)
    zero = 680 - scale * low
    for index, name in enumerate([*lens.steps, "biases", "in all"]):
        y, amount, is_total = 28 + pitch * (index + 0.5), amounts[index], index > len(lens.steps)
        colour = INK if is_total else MODEL if amount > 0 else NEGATIVE
        canvas.box(
            (zero + scale * amount / 2, y),
            (max(0.6, scale * abs(amount)), 0.6 * pitch),
            "",
            colour,
            "none",
            radius=2,
        )
        text = "+" * (amount >= 0 and not is_total) + signed(amount, 2)
        canvas.label((SIZE[0] - 2, y), f"<b>{text}</b>" if is_total else text, size, side="left")
        if index >= len(lens.steps):
            canvas.label((664, y), f"<b>{name}</b>" if is_total else name, size, side="left")
            continue
        canvas.label((130, y), name, size, side="left")
        shares = lens.probabilities[index]
        for rank, token in enumerate(torch.from_numpy(shares).topk(count).indices.tolist()):
            left, share = 142 + (chip + 6) * rank, float(shares[token])
            with canvas.group(opens(token=vocabulary[token])):
                fill, edge = (MODEL_FAINT, MODEL) if token == lens.token else (PANEL, PANEL)
                canvas.box((left + chip / 2, y), (chip, pitch - 4), "", fill, edge)
                canvas.box(
                    (left + chip * share / 2, y), (chip * share, pitch - 4), "", MODEL_SOFT, "none"
                )
                canvas.label(
                    (left + 10, y),
                    f"<b>{glyph_of(vocabulary[token])}</b>",
                    size + 2 * vocabulary.is_characters,
                    side="right",
                    mono=True,
                )
                canvas.label((left + chip - 6, y), f"{share:.3f}", size, side="left")
        canvas.label((600, y), f"{shares[lens.token]:.3f}", size, MUTED)
    canvas.path((zero, 28), (zero, 28 + pitch * len(amounts)), colour=EDGE, width=1)

    leads = lens.probabilities.argmax(axis=1) == lens.token
    since = len(leads) - int(np.argmin([*leads[::-1], False]))
    when = "leads all the way" if leads.all() else "is not the final favourite"
    when = f"leads from {lens.steps[since]} on" if leads[-1] and since else when
    most = int(lens.shares.argmax())
    verb = "the most comes from" if lens.is_sum else "the largest rise is at"
    finding = (
        f"The logit lens: “{symbol}” {when}. Its logit less the mean is {signed(lens.logit, 2)}; "
        f"{verb} {lens.steps[most]} ({signed(lens.shares[most], 2)})."
    )
    numbers = {
        "step": [*lens.steps, "biases"],
        "favourite": [
            *symbols_of(vocabulary[i] for i in lens.probabilities.argmax(axis=1).tolist()),
            None,
        ],
        "probability_of_chosen": [*lens.probabilities[:, lens.token].tolist(), None],
        "added_to_its_logit": amounts[:-1],
    }
    return canvas.chart("logit-lens", finding, lambda: numbers)
