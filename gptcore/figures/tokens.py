"""A text cut in several ways, merges being learned, and what the cut does to training."""

from collections.abc import Mapping, Sequence
from unicodedata import east_asian_width

import numpy as np

from gptcore.corpus import Corpus
from gptcore.figures.canvas import Canvas, opens
from gptcore.figures.chart import Chart, columns
from gptcore.figures.parts import Panel, arrange, line, titled
from gptcore.figures.theme import (
    CHOSEN,
    EDGE,
    INK,
    MODEL,
    MODEL_FAINT,
    MUTED,
    OTHER,
    PANEL,
    glyph_of,
)
from gptcore.figures.worked import SIZE
from gptcore.text import visible
from gptcore.tokens import Tokens, Vocabulary
from gptcore.training import Curves

Cut = Sequence[tuple[str, int | None]]  # each piece, and its id if the vocabulary has one


def _width(piece: str, token: int | None, size: float) -> float:
    letters = sum(1.7 if east_asian_width(letter) in "WF" else 1 for letter in visible(piece)[:24])
    return max(0.61 * size * letters + 5, 6.3 * len(str(token or 0)) + 3)


def _chips(
    canvas: Canvas, cut: Cut, corner: tuple[float, float], right: float, lines: int, new: int = -1
) -> None:
    """As many as fit, each with its id under it. Those with the id `new` stand out."""
    (x, y), size = (
        corner,
        17 if sum(_width(*each, 17) for each in cut) < lines * 0.9 * (right - corner[0]) else 13,
    )
    for place, (piece, token) in enumerate(cut):
        width = _width(piece, token, size)
        if x + width > right - 16 and not (lines := lines - 1):
            canvas.label((x + 8, y), "…", 15, MUTED)
            return
        x, y = (corner[0], y + 42) if x + width > right - 16 else (x, y)
        fill = CHOSEN if token == new else MODEL_FAINT if place % 2 else PANEL
        canvas.box(
            (x + width / 2, y), (width - 1, 24), "", fill, INK if token == new else EDGE, radius=4
        )
        canvas.label((x + width / 2, y), glyph_of(piece, 24), size, mono=True)
        canvas.label((x + width / 2, y + 20), "?" if token is None else str(token), 11, MUTED)
        x += width


def token_cuts(text: str, vocabularies: Mapping[str, Tokens]) -> Chart:
    canvas, cuts = Canvas(SIZE, 1), dict[str, Cut]()
    pitch = min(130, SIZE[1] / len(vocabularies))
    for index, (name, vocabulary) in enumerate(vocabularies.items()):
        cuts[name], y = vocabulary.cut(text), 13 + pitch * index
        canvas.label((2, y - 3), f"<b>{name}</b>", 15, side="right")
        canvas.label((2, y + 16), f"<b>{len(cuts[name]):,}</b> tokens", 15, MODEL, "right")
        canvas.label((2, y + 34), f"vocabulary {len(vocabulary):,}", 13, MUTED, "right")
        _chips(canvas, cuts[name], (140, y), SIZE[0], int((pitch + 2) // 42))
    unknown = {n: sum(i is None or p == "<unk>" for p, i in cut) for n, cut in cuts.items()}
    _, *others = (
        f"{len(cut):,} ({name}" + f", {unknown[name]:,} of them unknown" * bool(unknown[name]) + ")"
        for name, cut in cuts.items()
    )
    finding = f"The same {len(text):,} characters, in tokens: {', '.join(others)}."
    finding += " A “?” has no id." * any(i is None for cut in cuts.values() for _, i in cut)
    rows = [
        (name, n, visible(piece), i)
        for name, cut in cuts.items()
        for n, (piece, i) in enumerate(cut)
    ]
    return canvas.chart("tokens", finding, lambda: columns("vocabulary position piece id", rows))


def merge_steps(text: str, vocabulary: Vocabulary, counts: Sequence[int], read: int) -> Chart:
    """`counts` has each merge's, in the `read` characters that they were learned from."""
    canvas, done, first = Canvas(SIZE, 1), len(vocabulary.merges), len(vocabulary.characters)
    canvas.label((2, 12), "<b>The latest merges</b>", 15, side="right")
    canvas.label((392, 12), "times in the text", 13, MUTED, "left")
    shown = range(max(0, done - 12), done)
    canvas.panel(0, 400, 0, 32 + 31 * len(shown))
    canvas.panel(420, SIZE[0])
    for row, step in enumerate(shown):
        y, (left, right) = 44 + 31 * row, vocabulary.merges[step]
        with canvas.group(opens(merges=step + 1)):
            canvas.box((198, y), (392, 28), "", CHOSEN if step == done - 1 else PANEL, "none")
            canvas.label((40, y), f"{step + 1:,}", 13, MUTED, "left")
            parts = (glyph_of(vocabulary[token], 7) for token in (left, right))
            joined = f"{' + '.join(parts)} → <b>{glyph_of(vocabulary[first + step], 12)}</b>"
            canvas.label((50, y), joined, 15, side="right", mono=True)
            canvas.label((388, y), f"{counts[step]:,}", 15, MODEL, "left")
    cut = vocabulary.cut(text)
    canvas.label((424, 12), f"<b>The text so far:</b> {len(cut):,} tokens", 15, side="right")
    _chips(canvas, cut, (424, 44), SIZE[0], 9, len(vocabulary) - 1 if done else -1)
    finding = f"Before any merge, every character is a token: the vocabulary has {first:,}."
    if done:
        pair = " and ".join(f"“{visible(vocabulary[token])}”" for token in vocabulary.merges[-1])
        finding = (
            f"Merge {done:,} joins the commonest pair, {pair}: {counts[-1]:,} times in "
            f"{read:,} characters. The vocabulary is now {len(vocabulary):,}."
        )
    rows = [(n + 1, visible(vocabulary[first + n]), count) for n, count in enumerate(counts)]
    return canvas.chart(
        "merges", finding, lambda: columns("merge piece count", rows or [(0, "", 0)])
    )


def bits_compared(runs: Sequence[tuple[Corpus, Curves]]) -> Chart:
    """The same recipe on characters, and then on pieces."""
    panels, ends, rows = [], [], []
    for title, unit in (("Not comparable", "loss per token"), ("Comparable", "bits per character")):
        data = []
        for (corpus, run), colour, dash in zip(
            runs, (OTHER, MODEL), ("dashdot", "solid"), strict=True
        ):
            name, losses = (
                f"{corpus.vocab_size:,} {corpus.vocabulary.unit}s",
                np.array(run.val_losses),
            )
            bits = losses * corpus.bits_per_character(1)
            data.append(line(run.val_steps, bits if "bits" in unit else losses, name, colour, dash))
            if "bits" in unit:
                ends.append(corpus.bits_per_character(run.final_loss or run.val_losses[-1]))
                rows += [(name, *each) for each in zip(run.val_steps, losses, bits, strict=True)]
        x = titled("step", range=[0, runs[0][1].steps])
        panels.append(Panel(data, x, titled(unit, rangemode="tozero"), f"{title}: {unit}"))
    data, layout = arrange(panels, legend=True)
    when = "After the same steps" if all(run.final_loss for _, run in runs) else "So far"
    stretch = runs[0][0].bits_per_character(1) / runs[1][0].bits_per_character(1)
    finding = (
        f"{when}, characters cost {ends[0]:.2f} bits per character and pieces {ends[1]:.2f}. "
        f"A step of pieces reads {stretch:.1f} times as much text. One seed each."
    )
    names = "model step validation_loss bits_per_character"
    return Chart(
        "characters-or-pieces", finding, data, layout, lambda: columns(names, rows), (760, 280)
    )
