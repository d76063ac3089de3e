"""What the model expects next, and what it writes."""

from collections.abc import Sequence

from gptcore.figures.chart import Chart
from gptcore.figures.parts import arrange, level, lines_panel, ticks, titled, words, wrapped
from gptcore.figures.theme import ACTUAL, EDGE, INK, MODEL, MONO, MUTED, OTHER, Spec, glyphs, tinted
from gptcore.sampling import Prediction
from gptcore.text import shortened, symbols_of, visible
from gptcore.tokens import Tokens


def predictions(
    prediction: Prediction,
    vocabulary: Tokens,
    pinned: Prediction | None = None,
    marked: str = "true next",
) -> Chart:
    """Probabilities above their logits. `marked` names the role of `prediction.actual`."""
    actual, uniform = prediction.actual, 1 / len(vocabulary)
    extra = [*(pinned.top[:3] if pinned else ()), *([] if actual is None else [actual])]
    tokens = list(dict.fromkeys([*prediction.top, *extra]))
    places, count = list(range(len(tokens))), len(tokens)
    sources = {"current": prediction} | ({"pinned": pinned} if pinned else {})
    labelled = count * len(sources) <= 28

    highest = max(uniform, *(s.probabilities[t] for s in sources.values() for t in tokens))

    def label_height(share: float) -> float:
        """Just above the bar, or above the uniform line where that would cross the label."""
        return (uniform if 0 < uniform - share < 0.16 * highest else share) + 0.015 * highest

    data: list[Spec] = []
    notes = [(count - 0.4, uniform, f"uniform<br>1/{len(vocabulary):,}", "middle right", MUTED, 14)]
    for index, (name, source) in enumerate(sources.items()):
        colours = [OTHER if name == "pinned" else ACTUAL if t == actual else MODEL for t in tokens]
        marker = {"color": colours} | ({"pattern": {"shape": "/"}} if name == "pinned" else {})
        bars: Spec = {"type": "bar", "x": places, "marker": marker, "offsetgroup": name}
        bars["showlegend"] = False
        if pinned:  # the bars' own entry would take the first bar's colour, which may be yellow
            swatch = marker | {"color": OTHER if name == "pinned" else MODEL}
            data.append(bars | {"name": name, "showlegend": True, "y": [None], "marker": swatch})
        shares, logits = ([row[t] for t in tokens] for row in (source.probabilities, source.logits))
        # Far from 0, as GPT-2's are, bars would all look alike.
        is_far = min(map(abs, logits)) > max(20, 2 * (max(logits) - min(logits)))
        dots = {"type": "scatter", "mode": "markers", "marker": {"color": colours, "size": 11}}
        data += [
            bars | {"y": shares, "hovertemplate": "%{y:.4f}<extra></extra>"},
            (bars | dots if is_far else bars)
            | {
                "y": logits,
                "yaxis": "y2",
                "hovertemplate": "%{y:.3f}<extra></extra>",
            },
        ]
        if labelled:
            size = 11 if pinned and count > 9 else 14
            for place, share in enumerate(shares):
                across = place + (0.4 * index - 0.2 if pinned else 0)
                text = f"{share:.3f}".removeprefix("0" * bool(pinned))
                notes.append((across, label_height(share), text, "top center", INK, size))

    ceiling = 1.2 * highest
    if actual is not None:
        label = marked.replace(" ", "<br>")  # no wider than its bar
        height = max(label_height(s.probabilities[actual]) for s in sources.values())
        ceiling = max(ceiling, height + 0.7 * highest)
        pointer = f"<b>{label}<br>▼</b>"
        notes.append(
            (tokens.index(actual), height + 0.13 * highest, pointer, "top center", INK, 14)
        )
    xs, ys, texts, sides, inks, sizes = map(list, zip(*notes, strict=True))
    data += [
        level(uniform, (-0.6, count - 0.4), "") | {"showlegend": False},
        words(xs, ys, texts, sides, color=inks, size=sizes) | {"showlegend": False},
    ]

    characters, is_plain = [vocabulary[token] for token in tokens], vocabulary.is_characters
    size = 20 if is_plain and count <= 30 else 15 if is_plain or count <= 30 else 11
    slant = 0 if is_plain else -30 if count <= 30 else -90
    axis: Spec = ticks(glyphs(characters), size, MONO) | {"tickangle": slant}
    up_to_one = {"tickvals": [0, 0.25, 0.5, 0.75, 1]} if ceiling > 1 else {"nticks": 5}
    layout = {
        "xaxis": titled(f"next {vocabulary.unit}", **axis, anchor="y2", range=[-0.6, count - 0.4]),
        "yaxis": titled("probability", domain=[0.3, 1], range=[0, ceiling], **up_to_one),
        "yaxis2": titled("logit", domain=[0, 0.23], nticks=4, zeroline=True, zerolinecolor=EDGE),
        "margin": {
            "l": 64,
            "r": 60 if len(vocabulary) < 1000 else 76,
            "t": 30 if pinned else 8,
            "b": 56 if is_plain else 96,
        },
        "showlegend": bool(pinned),
    }

    def numbers() -> dict[str, object]:
        table: dict[str, object] = {
            "character": symbols_of(characters),
            "rank": [prediction.rank(token) for token in tokens],
            marked.replace(" ", "_"): [token == actual for token in tokens],
        }
        for prefix, source in zip(("", "pinned_"), sources.values(), strict=False):
            table[f"{prefix}logit"] = [source.logits[token] for token in tokens]
            table[f"{prefix}probability"] = [source.probabilities[token] for token in tokens]
        return table

    width = max(380, min(920, 130 + 38 * count * len(sources)))
    finding = _finding(prediction, vocabulary, marked)
    name = "drawn-character" if marked == "drawn" else "next-character"
    return Chart(name, finding, data, layout, numbers, (width, 280))


def favourite(seen: str, character: str, probability: float) -> str:
    after = visible(shortened(seen, 16))
    return f"After “{after}” the model favours “{visible(character)}” ({probability:.3f})"


def _finding(prediction: Prediction, vocabulary: Tokens, marked: str) -> str:
    def described(token: int) -> str:
        return f"“{visible(vocabulary[token])}” ({prediction.probabilities[token]:.3f})"

    best = prediction.top[0]
    start = favourite(
        vocabulary.decode(prediction.seen), vocabulary[best], prediction.probabilities[best]
    )
    if prediction.actual is None:
        return f"{start}; a uniform guess gives each {vocabulary.unit} {1 / len(vocabulary):.3g}."
    rank = prediction.rank(prediction.actual)
    if rank == 1:
        return f"{start}, which is the {marked} {vocabulary.unit}."
    return f"{start}; the {marked} {vocabulary.unit}, {described(prediction.actual)}, ranks {rank}."


def generated_text(prompt: str, drawn: Sequence[int], vocabulary: Tokens) -> Chart:
    written = vocabulary.decode(drawn)
    # The largest type that fits, in as many columns as it takes.
    for size, count, width, height in ((22, 1, 66, 10), (16, 2, 45, 15), (13, 3, 36, 20)):  # noqa: B007
        lines = wrapped(prompt + written, width)
        if len(lines) <= count * height:
            given = len(prompt.replace("\n", ""))
            break
    else:
        size, count, height = 14, 1, 19
        lines = wrapped((prompt + written).replace("\n", "↵"), 104)[-height:]
        given = len("".join(lines)) - len(written)
    panels = [
        lines_panel(lines[start:][:height], height, "", size, given - len("".join(lines[:start])))
        for start in range(0, count * height, height)
    ]
    data, layout = arrange(panels, gap=0.02)
    layout["margin"] = {"l": 4, "r": 4, "t": 28, "b": 4}
    key = f"<b>the prompt</b>, and {tinted('what the model wrote', MODEL)}"
    corner = {"xref": "paper", "x": 1, "xanchor": "right", "yref": "paper", "yanchor": "bottom"}
    layout["annotations"] = [
        {"text": key, "showarrow": False, "y": 1, "font": {"size": size}} | corner
    ]
    shown = "…" * (len(prompt) > 24) + visible(prompt[-24:])
    finding = f"From “{shown}” the model drew {len(drawn):,} {vocabulary.unit}s, one at a time."
    numbers = {"step": range(1, len(drawn) + 1), "character": symbols_of(vocabulary.pieces(drawn))}
    is_short = count == 1 and all(line.isascii() for line in lines)
    needed = max(440, round(20 + 0.61 * size * max(map(len, lines)))) if is_short else 920
    return Chart("generated-text", finding, data, layout, lambda: numbers, (needed, 320))
