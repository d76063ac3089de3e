"""That what a figure writes can be read, and is the viewer's own text."""

import html
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gptcore import Corpus, Vocabulary, figures, views

FINAL = views.ModelSettings(weights=views.Weights.shipped("final"))


@given(st.integers(1, 64))
def test_the_attention_map_is_labelled_with_the_whole_text(length):
    text = ("To be, or not to be, that is the question: " * 2)[:length]
    layout = views.AllHeads(text=text).chart().layout
    for axis in (layout["xaxis2"], layout["yaxis2"]):
        assert "".join(axis["ticktext"]) == text.replace(" ", "␣")
        start = 0
        for label, middle in zip(axis["ticktext"], axis["tickvals"], strict=True):
            assert middle == start + (len(label) - 1) / 2
            start += len(label)


@given(st.text("ab \n", min_size=1, max_size=200), st.text("XY \n", min_size=1, max_size=500))
def test_only_the_prompt_is_bold(prompt, written):
    vocabulary = Vocabulary("abXY \n")
    chart = figures.generated_text(prompt, vocabulary.encode(written).tolist(), vocabulary)
    drawn = html.unescape("".join(label for trace in chart.data for label in trace["text"]))
    bold = "".join(re.findall("<b><span.*?>(.*?)</span></b>", drawn))
    assert re.sub("[^abXY]", "", bold) == re.sub("[^ab]", "", prompt)


def test_an_own_text_starts_its_own_prompt_and_hebrew_starts_on_the_right():
    own = views.ModelSettings(corpus=Corpus.from_text("Chapter 1\nMORE: ROMEO:\n" * 50))
    assert views.Generate(own).prompt == "Chapter "
    hebrew = views.ModelSettings(corpus=Corpus.from_text("בראשית ברא אלהים. " * 50))
    for model, side in ((own, "middle right"), (hebrew, "middle left")):
        assert views.Generate(model, length=20).chart().data[0]["textposition"] == side


def test_no_probability_over_one_is_labelled():
    chart = views.NextCharacter(FINAL, text="ROMEO:", position=4, temperature=0.1).chart()
    assert max(chart.layout["yaxis"]["tickvals"]) == 1


def test_the_initial_loss_table_has_the_histogram():
    table = views.InitialLoss().chart().table()
    middles = (table.logit_from + table.logit_to) / 2
    assert table.share.sum() == pytest.approx(1)
    spread = ((middles - middles @ table.share) ** 2 @ table.share) ** 0.5
    assert spread == pytest.approx(table.logit_std[0], rel=0.03)


def test_one_pair_and_a_large_leak_read_naturally():
    assert "1 pair," in views.EveryEdit(text="ab").chart().finding
    assert re.search(r"by up to \d+\.?\d*:", views.OneEdit(FINAL, mask=False).chart().finding)


def test_hebrew_is_set_apart_from_the_numbers_and_arrows_around_it():
    hebrew = views.ModelSettings(corpus=Corpus.from_text("בראשית ברא אלהים. " * 50))
    chart = views.Merges(hebrew, merges=1).chart()
    assert "“\u2067ב\u2069” and “\u2067ר\u2069”" in chart.finding
    assert "\u2067ב\u2069 + \u2067ר\u2069 → " in chart.svg
    assert "\u2067" not in chart.csv()


def test_pieces_stay_whole_where_a_text_is_shaded():
    model = views.ModelSettings(corpus=Corpus.tiny_shakespeare().in_pieces(300), width=16, layers=1)
    chart = views.MemorisedText(model, steps=10).chart()
    table, shades = chart.table(), chart.data[0]["z"]
    each_letter = table.loss.repeat(table.character.str.len())
    assert shades[~np.isnan(shades)].tolist() == pytest.approx(each_letter.tolist())

    view = views.ShadedText(
        model, text="What is the matter with you and your brother then, my lord?"
    )
    shades, weights = (chart := view.chart()).data[0]["z"], chart.table().weight
    lengths = [len(piece) for piece in view.pieces]
    assert shades[~np.isnan(shades)].tolist() == pytest.approx(weights.repeat(lengths).tolist())
    assert (~np.isnan(shades[0])).sum() in np.cumsum(lengths)
