"""One text through the whole model, a lane for each token."""

from contextlib import AbstractContextManager, nullcontext
from itertools import groupby, pairwise

import numpy as np

from gptcore.config import require_whole
from gptcore.figures.canvas import Canvas, opens, reach_of, strip_holds
from gptcore.figures.chart import Chart, columns
from gptcore.figures.flow_plan import Column, plan
from gptcore.figures.predictions import favourite
from gptcore.figures.theme import (
    EDGE,
    GRID,
    INK,
    MODEL,
    MODEL_FAINT,
    MUTED,
    PANEL,
    PAPER,
    RIBBON,
    ROLE,
    glyph_of,
    tinted,
)
from gptcore.flow import Numbers, Pass, softmax
from gptcore.text import visible

LANES = 8
_HEIGHT, _PHONE_WIDTH = 432, 486
_TOP, _BOTTOM = 52, 400
_FAINTEST = 0.01  # a ribbon thinner than this would not show


class _Picture:
    def __init__(self, flow: Pass, block: int, head: int, position: int) -> None:
        self.flow, self.block, self.head, self.position = flow, block, head, position
        self.has_words = not flow.vocabulary.is_characters
        self.width = 1040 if self.has_words else 968
        self.canvas = Canvas((self.width, _HEIGHT), 1)
        self.columns = plan(flow.config, block, head, self.width, self.has_words)
        end = len(flow.ids) if position >= len(flow.ids) - LANES else max(LANES, position + 1)
        self.lanes = range(max(0, end - LANES), end)
        self.top = _TOP + 22 * bool(self.lanes.start)  # room for one lane of all earlier tokens
        self.pitch = min(58.0, (_BOTTOM - self.top) / len(self.lanes))
        self.height = min(40.0, self.pitch - 10)
        self.ribbons = {c.block: self._weights(c) for c in self.columns if c.kind == "ribbons"}
        self.strips = {c: self._shown(c) for c in self.columns if c.kind == "vector"}
        shown = {c: numbers[self.lanes.start : end] for c, numbers in self.strips.items()}
        added = [shown[c] for c in shown if c.section == "Embedding"]
        self.reach = {
            c: reach_of(each, is_sparse=c.point == "widened") for c, each in shown.items()
        }
        self.reach |= {
            column: reach_of(*added) for column in shown if column.section == "Embedding"
        }

    def _shown(self, column: Column) -> Numbers:
        if column.block and column.point.endswith(" input"):
            return self.flow.given(column.point.split()[0], column.block)
        numbers = self.flow.at(column.point, column.block)
        if numbers.ndim == 2:
            return numbers
        return numbers[self.head - 1] if self.head else np.concatenate(list(numbers), axis=1)

    def _weights(self, column: Column) -> Numbers:
        last = column.block or 0
        if self.head and last == self.block:
            return self.flow.at("weights", last)[self.head - 1]
        blocks = range(last - column.folds + 1, last + 1)
        return np.mean([self.flow.at("weights", block).mean(axis=0) for block in blocks], axis=0)

    def y(self, lane: int) -> float:
        if lane < self.lanes.start:
            return _TOP + 10
        middle = (self.lanes.start + self.lanes.stop - 1) / 2
        return (self.top + _BOTTOM) / 2 + self.pitch * (lane - middle) - 2

    def draw(self) -> None:
        self._sections()
        last_mixing = max(c.x for c in self.columns if c.kind == "ribbons")
        for lane in self.lanes:
            self._lane(lane)
        for lane in self.lanes:
            for feeds_others, group in groupby(self.columns, lambda c: c.x < last_mixing):
                fed = range(lane, self.lanes.stop if feeds_others else lane + 1)
                with self.canvas.group(data_lane=lane, data_feeds=" ".join(map(str, fed))):
                    for column in group:
                        with self._timed(lane, column):
                            getattr(self, f"_{column.kind}")(column, lane)
        self._key()
        self._panels()

    def _panels(self) -> None:
        """As wide as a phone can show, and cut only after a strip of the stream."""
        streams = ("sum", "output", "after attention")
        cuts = [c.x + c.room / 2 for c in self.columns if c.point in streams]
        left = 0.0
        for cut, following in pairwise([*cuts, self.width]):
            if following - left > _PHONE_WIDTH:
                self.canvas.panel(left, cut, 0, _BOTTOM + 8)
                left = cut
        self.canvas.panel(left, self.width, 0, _BOTTOM + 8)
        self.canvas.panel(0, 94, _BOTTOM + 10)  # the key's colours

    def _timed(self, lane: int, column: Column) -> AbstractContextManager[None]:
        """When the pass is played, the newest token's marks appear from left to right."""
        if lane < len(self.flow.ids) - 1:
            return nullcontext()
        return self.canvas.group(data_timed=1, style=f"--at:{column.x / self.width:.2f}")

    def _sections(self) -> None:
        canvas = self.canvas
        for name, group in groupby(self.columns, lambda column: column.section):
            first, *_, last = [*(inside := list(group)), inside[-1]]
            left, right = first.x - first.room / 2, last.x + last.room / 2
            middle, is_open = (left + right) / 2, first.block == self.block
            if is_open:
                size = (right - left, _BOTTOM + 4)
                canvas.box((middle, size[1] / 2 + 1), size, "", MODEL_FAINT, MODEL_FAINT, radius=10)
                kind = {"pre": ", a pre-norm block", "post": ", a post-norm block"}
                title = f"<b>{name}</b>{kind.get(self.flow.config.norm, '')}"
                canvas.label((middle, 16), title, 15, MODEL)
            elif first.block:
                with canvas.group(first.pick, f"Open {name.lower()}"):
                    canvas.box((middle, 16), (right - left - 4, 22), "", PANEL, PANEL, radius=6)
                    short = name if right - left > 8 * len(name) else name.removeprefix("Block ")
                    canvas.label((middle, 16), f"<b>{short}</b>", 13, MUTED)
            elif name and right - left > 80:
                canvas.label((middle, 16), f"<b>{name}</b>", 15)
        for column in self.columns:
            heading = column.heading
            if heading == "attention" and self.head:
                heading = f"head {self.head}"
            if heading:
                ink = ROLE.get(column.point, RIBBON if column.kind == "ribbons" else MUTED)
                canvas.label(
                    (column.x, 40), heading if ink == MUTED else f"<b>{heading}</b>", 12, ink
                )
        if self.lanes.start:
            y, end = self.y(-1), max(c.left for c in self.columns if c.kind == "ribbons")
            canvas.path((78, y), (end, y), colour=EDGE, dash="dot", width=1)
            canvas.label((2, y), f"{self.lanes.start} earlier", 13, MUTED, "right")

    def _lane(self, lane: int) -> None:
        """The line that the strips sit on, and the residual connections that pass under them."""
        y, end = self.y(lane), self.columns[-2].x
        name = f"{visible(self.flow.text[lane])} at position {lane}"
        with self.canvas.group(opens(position=lane), name, data_lane=lane):
            self.canvas.box((end / 2 + 8, y), (end + 14, self.pitch), "", "none", "none", radius=6)
            stops = [self.columns[0].x]
            for column in self.columns:  # attention is the only way across the open block
                if column.kind == "ribbons" and (
                    column.block == self.block or not self.flow.config.residuals
                ):
                    stops += [column.left, column.right]
            for left, right in zip(stops[::2], [*stops[1::2], end], strict=True):
                self.canvas.path((left, y), (right, y), colour=EDGE, width=1)

    def _text(self, column: Column, lane: int) -> None:
        is_chosen, centre = lane == self.position, (column.x - 1, self.y(lane))
        with self.canvas.group(opens(position=lane)):
            fill, edge = (INK, INK) if is_chosen else (PAPER, EDGE)
            self.canvas.box(centre, (column.room - 6, 30), "", fill, edge, radius=7)
            symbol, size = (
                f"<b>{glyph_of(self.flow.text[lane], 9)}</b>",
                14 if self.has_words else 20,
            )
            self.canvas.label(centre, symbol, size, PAPER if is_chosen else INK, mono=True)

    def _id(self, column: Column, lane: int) -> None:
        text = str(self.flow.ids[lane])
        self.canvas.box((column.x, self.y(lane)), (column.room - 4, 14), "", PAPER, PAPER)
        self.canvas.label((column.x, self.y(lane)), text, 13 if len(text) < 4 else 11, MUTED)

    def _vector(self, column: Column, lane: int) -> None:
        centre, size = (column.x, self.y(lane)), (column.width, self.height)
        token = (
            {"token": self.flow.vocabulary[self.flow.ids[lane]]} if column.point == "tokens" else {}
        )
        with self.canvas.group(f"{column.pick}&{opens(position=lane, **token)}"):
            shows = f"{column.block or 0} {column.point} {lane}"
            self.canvas.vector(centre, size, self.strips[column][lane], self.reach[column], shows)
        if sign := {"positions": "+", "sum": "="}.get(column.point):
            self.canvas.box((column.x - 21.5, centre[1]), (13, 6), "", PAPER, PAPER)
            self.canvas.label((column.x - 21.5, centre[1]), sign, 16, MUTED)

    def _plus(self, column: Column, lane: int) -> None:
        y, under = self.y(lane), self.y(lane) + self.height / 2 + 4.5
        streams = ("tokens", "sum", "output", "after attention")
        start = max(c.x for c in self.columns if c.x < column.x and c.point in streams)
        route = ((start, under - 4), (start, under), (column.x, under), (column.x, y))
        self.canvas.path(*route, colour=MODEL, width=1.3)
        self.canvas.plus((column.x, y), 7, MODEL)

    def _ribbons(self, column: Column, lane: int) -> None:
        """They end side by side, filling the strip's height, since the weights add up to 1."""
        row, first = self.ribbons[column.block][lane], self.lanes.start
        sources = {int(row[:first].argmax()): float(row[:first].sum())} if first else {}
        sources |= {key: float(row[key]) for key in range(first, lane + 1)}
        is_open = column.block == self.block
        full = self.height * (0.8 if is_open else 0.55)
        edge = self.y(lane) - full / 2
        heads = self.flow.at("weights", column.block)[:, lane]
        with self.canvas.group(data_shows=f"{column.block} weights {lane}", data_ribbons=1):
            for key, weight in sources.items():
                pick, thickness = column.pick, weight * full
                if is_open:
                    head = self.head or int(heads[:, key].argmax()) + 1
                    pick = opens(view="weight", block=self.block, head=head, position=lane, key=key)
                if weight >= _FAINTEST:
                    ends = (column.left, self.y(key)), (column.right + 2, edge + thickness / 2)
                    opacity = 0.8 if lane == self.position else 0.3
                    self.canvas.ribbon(*ends, thickness, RIBBON, opacity, pick)
                edge += thickness

    def _guesses(self, column: Column, lane: int) -> None:
        canvas, guesses = self.canvas, self.flow.ranked(lane, 6)
        chip, size = (86, 15) if self.has_words else (32, 22)
        start, x = self.columns[-2].right, column.right - chip - 58
        edge = self.y(lane) - self.height / 2
        shown = "" if lane == self.position else "none"
        with canvas.group(data_only=lane, data_resting=self.position, display=shown):
            after = f"next, after <b>{glyph_of(self.flow.text[lane], 9)}</b>"
            canvas.label((column.right - 2, 40), after, 13, MUTED, "left")
            for rank, (token, share) in enumerate(guesses):
                y, symbol = _TOP + 34 + 55 * rank, self.flow.vocabulary[token]
                thickness = max(0.6, share * self.height)
                canvas.ribbon((start, edge + thickness / 2), (x, y), thickness, MODEL, 0.35)
                edge += share * self.height
                with canvas.group(opens(view="logit", position=lane, token=symbol)):
                    fill, ink = (MODEL, PAPER) if rank == 0 else (PAPER, INK)
                    canvas.box((x + chip / 2, y), (chip, 38), "", fill, MODEL, radius=7)
                    canvas.label(
                        (x + chip / 2, y), f"<b>{glyph_of(symbol, 9)}</b>", size, ink, mono=True
                    )
                    canvas.label((x + chip + 7, y - 7), f"<b>{share:.3f}</b>", 16, side="right")
                    canvas.box((x + chip + 32, y + 10), (50, 6), "", GRID, "none")
                    canvas.box(
                        (x + chip + 7 + 25 * share, y + 10), (50 * share, 6), "", MODEL, "none"
                    )

    def _key(self) -> None:
        canvas, y, config = self.canvas, _HEIGHT - 11, self.flow.config
        canvas.label((2, y), "−", 14, MUTED, "right")
        canvas.cells((46, y), (65, 12), np.linspace(-1, 1, 13)[None], 1, "key")
        is_long = (each.shape[1] > strip_holds(c.width) for c, each in self.strips.items())
        sampled = ", sampled if long" * any(is_long)
        canvas.label((82, y), "+", 14, MUTED, "right")
        strips = f"A strip: one vector in columns of 16, shaded by stage{sampled}."
        canvas.label((98, y), strips, 13, MUTED, "right")
        mean = f"mean of {config.n_heads} heads" if config.n_heads > 1 else "one head"
        mean += " where folded" * bool(self.head and config.n_layers > 1)
        mean = f"head {self.head}" if self.head and config.n_layers == 1 else mean
        mean += " and folded blocks" * any(column.folds > 1 for column in self.columns)
        mean += "; q, k rotated" * (config.positions == "rotary")
        ribbon = tinted("<b>Ribbons</b>", RIBBON)
        canvas.label((self.width - 2, y), f"{ribbon}: attention, {mean}.", 13, MUTED, "left")

    def numbers(self) -> dict[str, object]:
        shown = {(c.block, c.point): numbers for c, numbers in self.strips.items()}
        shown |= {(block, "attention weights"): weights for block, weights in self.ribbons.items()}
        shown[None, "probabilities"] = softmax(self.flow.at("logits"))
        rows = [
            (block, stage, lane, visible(self.flow.text[lane]), index, number)
            for (block, stage), numbers in shown.items()
            for lane in self.lanes
            for index, number in enumerate(numbers[lane].tolist())
        ]
        return columns("block stage position character index number", rows)


def whole_pass(flow: Pass, block: int = 1, head: int = 0, position: int | None = None) -> Chart:
    """One block is open. `head` 0 is all of them, and `position` is the token to follow."""
    position = len(flow.ids) - 1 if position is None else position
    require_whole("The block", block, 1, flow.config.n_layers)
    require_whole("The head", head, 0, flow.config.n_heads)
    require_whole("The position", position, 0, len(flow.ids) - 1)
    picture = _Picture(flow, block, head, position)
    picture.draw()
    row, text = picture.ribbons[block][position], flow.text
    token, share = flow.ranked(position, 1)[0]
    key = int(row.argmax())
    heads = f"head {head}" if head else "heads averaged"
    source = "itself" if key == position else f"“{visible(text[key])}”, {position - key} back"
    seen = flow.vocabulary.decode(flow.ids[: position + 1])
    finding = (
        f"{favourite(seen, flow.vocabulary[token], share)}. In block {block}, {heads}, "
        f"“{visible(text[position])}” draws most on {source} ({row[key]:.2f})."
    )
    return picture.canvas.chart("flow", finding, picture.numbers)
