"""Which columns the picture of a pass has, and where they stand."""

from dataclasses import dataclass, replace
from typing import Literal

from gptcore.config import GPTConfig
from gptcore.figures.canvas import opens

Kind = Literal["text", "id", "vector", "ribbons", "plus", "guesses"]


@dataclass(frozen=True)
class Column:
    kind: Kind
    room: float
    heading: str = ""
    point: str = ""  # the stage that it shows
    width: float = 20  # of a strip
    pick: str = ""
    block: int | None = None
    folds: int = 1  # how many blocks, up to that one, it stands for
    stretches: float = 0  # its share of any spare room
    section: str = ""
    x: float = 0  # of its middle

    @property
    def left(self) -> float:
        return self.x - (self.width if self.kind == "vector" else self.room) / 2

    @property
    def right(self) -> float:
        return 2 * self.x - self.left


def _embedding(config: GPTConfig) -> list[Column]:
    has_positions = config.positions in ("learned", "sinusoidal")
    columns = [
        Column("vector", 40 if has_positions else 84, "token", "tokens", pick=opens(view="map"))
    ]
    if has_positions:
        columns.append(Column("vector", 46, "position", "positions", pick=opens(view="tables")))
        columns.append(Column("vector", 44, "stream", "sum", pick=opens(view="lens")))
    return [replace(column, section="Embedding") for column in columns]


def _open_block(config: GPTConfig, block: int, head: int) -> list[Column]:
    weight = opens(view="weight", block=block, head=head or 1)
    narrow = 8 if head else 16
    qkv = [
        Column("vector", narrow + 3, p[0], p, narrow, weight) for p in ("queries", "keys", "values")
    ]
    attention = [
        *qkv,
        Column("ribbons", 70, "attention", stretches=3),
        Column("vector", 26 if config.residuals else 36, "heads", "joined heads", pick=weight),
    ]
    unit = opens(view="unit", block=block)
    feed_forward = [Column("vector", 74, "feed-forward", "widened", 52, unit)]
    columns = []
    for name, inside, after in (
        ("attention", attention, "after attention"),
        ("feed_forward", feed_forward, "output"),
    ):
        norm = opens(view="norm", block=block, which=name)
        if config.norm == "pre":
            columns.append(Column("vector", 36, "norm", f"{name} input", pick=norm))
        columns += [*inside, *[Column("plus", 22, point=name)] * config.residuals]
        is_post = config.norm == "post"
        heading, pick = ("norm", norm) if is_post else ("stream", opens(view="lens"))
        columns.append(Column("vector", 38, heading, after, pick=pick))
    return [replace(column, block=block, section=f"Block {block}") for column in columns]


def _folded(blocks: range, is_crowded: bool) -> list[Column]:
    width, pick = 8 if is_crowded else 20, opens(block=blocks[0])
    columns = [
        Column("ribbons", 12 + 12 * (len(blocks) > 1), pick=pick, stretches=1 if is_crowded else 2),
        Column("vector", width + 1, "", "output", width, pick),
    ]
    name = f"Block {blocks[0]}" + f"–{blocks[-1]}" * (len(blocks) > 1)
    return [replace(c, block=blocks[-1], folds=len(blocks), section=name) for c in columns]


def plan(config: GPTConfig, block: int, head: int, width: float, has_words: bool) -> list[Column]:
    """`block` is open. `head` 0 is all of them."""
    columns = [Column("text", 34 + 52 * has_words, "text"), Column("id", 26 + 14 * has_words, "id")]
    columns += _embedding(config)
    is_crowded, sides = (
        config.n_layers > 4,
        (range(1, block), range(block + 1, config.n_layers + 1)),
    )
    as_one = config.n_layers > 8 or is_crowded and has_words
    before, after = (
        [
            column
            for run in ([side] if as_one and side else [range(n, n + 1) for n in side])
            for column in _folded(run, is_crowded and not as_one)
        ]
        for side in sides
    )
    columns += [*before, *_open_block(config, block, head), *after]
    final = Column("vector", 42, "norm", "final norm", pick=opens(view="norm", which="final"))
    output = [
        *[final] * (config.norm == "pre"),
        Column("vector", 36, "logits", "logits", 22, opens(view="logit")),
        Column("guesses", 124 + 54 * has_words, stretches=1),
    ]
    columns += [replace(column, section="Output") for column in output]
    spare = (width - sum(c.room for c in columns)) / sum(c.stretches for c in columns)
    placed, x = [], 0.0
    for column in columns:
        room = column.room + spare * column.stretches
        placed.append(replace(column, room=room, x=x + room / 2))
        x += room
    return placed
