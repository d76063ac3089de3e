"""Ready sweeps, and the recorded results that let a lecture show them without waiting."""

import json
from functools import cache
from typing import Any

from tqdm import tqdm

from gptcore import sweeps, views
from gptcore.assets import ASSETS
from gptcore.checkpoint import write_atomically
from gptcore.corpus import Corpus

RECORDED = ASSETS / "recorded.json"
# Each is the link of a sweep on the Experiments page.
QUESTIONS = {
    "What does width buy?": {"vary": "width"},
    "What does depth buy?": {"vary": "layers"},
    "Do more heads help?": {"vary": "heads"},
    "What does tying cost?": {"vary": "tied"},
    "Which learning rate?": {"vary": "lr"},
    "What does each part buy?": {"vary": "without", "by": "optimizer"},
    "Does dropout slow overfitting?": {"vary": "dropout", "characters": "10000", "plot": "curves"},
}


@cache
def recorded() -> dict[str, Any]:
    """Each run's numbers, by its plan's key."""
    return json.loads(RECORDED.read_text("utf-8"))


def record() -> None:
    """Make every run of every question afresh, and overwrite the recorded results."""
    corpus, made = Corpus.tiny_shakespeare(), {}
    plans = {p for link in QUESTIONS.values() for _, p in views.Sweep.from_link(link)[0].points}
    for run in tqdm(sweeps.make(plans, corpus), total=len(plans), unit="run"):
        rounded = {"losses": [round(loss, 3) for loss in run.losses], "sample": ""}
        made[run.plan.key(corpus.fingerprint)] = run.numbers() | rounded
    lines = (
        f"{json.dumps(key)}:{json.dumps(made[key], separators=(',', ':'))}" for key in sorted(made)
    )
    write_atomically(RECORDED, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
