"""What a key/value cache reuses, draw by draw."""

from gptcore.decoding import Cached
from gptcore.figures.canvas import Canvas
from gptcore.figures.chart import Chart, columns
from gptcore.figures.theme import MODEL, MODEL_SOFT, MUTED, OTHER, PAPER, tinted
from gptcore.figures.worked import SIZE


def key_value_cache(run: Cached) -> Chart:
    canvas, lengths = Canvas(SIZE, 1), [reused + computed for reused, computed in run.steps]
    across, down = 420 / max(lengths), min(26.0, 330 / len(lengths))
    with_cache = sum(computed for _, computed in run.steps)
    panels = {
        f"Without a cache: {sum(lengths):,} positions computed": [(0, n) for n in lengths],
        f"With one: {with_cache:,}": run.steps,
    }
    for index, (title, steps) in enumerate(panels.items()):
        left = 58 + 478 * index
        canvas.panel(left - 58, left + 428)
        canvas.label((left, 12), f"<b>{title}</b>", 16, side="right")
        for draw, (reused, computed) in enumerate(steps):
            y, ink = 32 + down * (draw + 0.5), MODEL if index else OTHER
            for start, count, colour in ((0, reused, MODEL_SOFT), (reused, computed, ink)):
                centre = (left + across * (start + count / 2), y)
                canvas.box(centre, (across * count, 0.86 * down), "", colour, "none", radius=0)
            if not index and (down > 17 or draw % 10 == 9 or not draw):
                canvas.label((left - 6, y), f"draw {draw + 1}", 13, MUTED, "left")
        cuts = [left + across * n for n in range(1, max(lengths))] if across > 5 else []
        canvas.lines([((x, 32), (x, 32 + down * len(steps))) for x in cuts], PAPER, 1, 1)
        canvas.label((left + 210, 46 + down * len(steps)), "position in the window →", 13, MUTED)
    key = f"{tinted('■', MODEL_SOFT)} keys and values reused   {tinted('■', MODEL)} computed"
    canvas.label((536, 402), key, 14, side="right")
    saved = 1 - with_cache / sum(lengths)
    finding = f"Over {len(lengths)} draws the cache saves {saved:.0%} of the positions."
    if slid := [draw for draw, (reused, _) in enumerate(run.steps, 1) if draw > 1 and not reused]:
        finding += f" From draw {slid[0]} the window slides, and nothing kept is right any more."
    rows = [(draw, *step) for draw, step in enumerate(run.steps, 1)]
    return canvas.chart("key-value-cache", finding, lambda: columns("draw reused computed", rows))
