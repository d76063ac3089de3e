import csv
import io
import itertools
import re

import numpy as np
import pytest

from gptcore import GPT, Corpus, GPTConfig, figures
from gptcore.assets import ASSETS
from gptcore.figures import theme
from gptcore.figures.chart import to_json
from gptcore.sampling import predict

# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
VISION = {
    "typical": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
SEEN_TOGETHER = [
    [theme.AXIS[axis] for axis in ("B", "T", "C", "H", "C/H")],
    [theme.AXIS[axis] for axis in "BTCV"],
    list(theme.ROLE.values()),
    [theme.BEFORE, theme.AFTER, theme.FAIL],
    [theme.PASS, theme.FAIL],
    [theme.MODEL, theme.NEGATIVE],
    [theme.MODEL, theme.UNSEEN, theme.OTHER],
    [theme.MODEL, theme.ACTUAL, theme.OTHER],
]


def lab_colour(colour, vision):
    rgb = (np.array(list(bytes.fromhex(colour[1:]))) / 255) ** 2.2
    x, y, z = np.cbrt(TO_XYZ @ np.clip(vision @ rgb, 0, 1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
@pytest.mark.parametrize("dark", [False, True])
def test_colours_shown_together_stay_apart_for_colour_blind_viewers(vision, dark):
    for group in SEEN_TOGETHER:
        for pair in itertools.combinations(group, 2):
            a, b = (lab_colour(theme.DARK[c] if dark else c, VISION[vision]) for c in pair)
            assert np.linalg.norm(a - b) > 15, pair


def test_the_stylesheet_uses_the_figures_colours():
    pairs = re.findall(r"light-dark\((#\w+), (#\w+)\)", (ASSETS / "style.css").read_text())
    assert pairs
    assert set(pairs) <= set(theme.DARK.items())


def test_text_stays_text_in_figures_and_csv():
    text = '=1+1 <b>$x$ &amp; @- #ffffff,"\n'
    corpus = Corpus.from_text(text)
    model = GPT(GPTConfig(vocab_size=corpus.vocab_size))
    bars = figures.predictions(
        predict(model, corpus.encode(text[:15]), corpus.vocab_size), corpus.vocabulary
    )
    written = figures.generated_text(text, corpus.ids.tolist(), corpus.vocabulary)
    for chart in (bars, written):
        drawn = to_json(chart.slide("<i>name</i>"))
        assert not re.search(r"<b>\$|\$x|<i>", drawn)
        assert "&lt;b&gt;&#36;x&#36;" in drawn

    cells = [
        row["character"] for row in csv.DictReader(io.StringIO(bars.csv().removeprefix("\ufeff")))
    ]
    assert {"'=", "'+", "'-", "'@", '"', ",", "1", "␣", "↵"} <= set(cells)
    assert len(set(cells)) == corpus.vocab_size
