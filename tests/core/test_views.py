"""What each view plots, against tensors from a model that shares no code with ours."""

import dataclasses
import re

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from jupyter_client.manager import run_kernel
from pytest import approx
from torch.nn import functional as F

from gptcore import Corpus, views
from gptcore.views import tasks
from gptcore.views.controls import Menu, Slider, Switch
from tests.drawings import labels_of
from tests.independent import parameter_formula, twin_of
from tests.strategies import configs, seeds

models = st.builds(
    lambda config, seed: views.ModelSettings.of(config, seed),
    configs(widest=64, deepest=3, longest=32),
    seeds,
)
KINDS = [kind for name in views.__all__ if hasattr(kind := getattr(views, name), "title")]
TINY = views.ModelSettings(width=16, layers=1, heads=2, context=8)


def window(model, number=0, size=None):
    x, y = Corpus.tiny_shakespeare().batch("train", size or number + 1, model.context, seed=0)
    return (x, y) if size else (x[number], y[number])


def traces(chart, kind):
    return [trace for trace in chart.data if trace["type"] == kind]


@given(models, st.integers(0, 7), st.sampled_from([0.5, 1.0, 1.7]), st.integers(0, 5))
@torch.no_grad()
def test_prediction_bars(model, position, temperature, number):
    view = views.NextCharacter(
        model, window=number, position=position, k=6, temperature=temperature
    )
    x, y = window(model, number)
    logits = twin_of(model.gpt)(x[None])[0, position]
    shown = list(dict.fromkeys([*logits.topk(6).indices.tolist(), int(y[position])]))
    shares, scores = traces(chart := view.chart(), "bar")
    assert shares["y"] == approx((logits / temperature).softmax(0)[shown].tolist(), abs=1e-5)
    assert scores["y"] == approx(logits[shown].tolist(), abs=1e-4)
    labels = model.vocabulary.decode(shown).replace(" ", "␣").replace("\n", "↵")
    assert "".join(chart.table()["character"].str[-1]) == labels


@given(models)
@torch.no_grad()
def test_initial_loss_bar(model):
    x, y = window(model, size=4)
    loss = F.cross_entropy(twin_of(model.gpt)(x).transpose(1, 2), y).item()
    assert traces(views.InitialLoss(model).chart(), "bar")[0]["y"] == approx([loss], abs=1e-4)


@given(models, st.integers(1, 7))
def test_causality_marks_and_influence_map(model, position):
    twin, (x, _) = twin_of(model.gpt), window(model)
    edited = x.clone()
    edited[position] = (x[position] + 1) % 65
    changes = (twin(edited[None]) - twin(x[None])).abs().amax(-1)[0].detach()[position:].numpy()

    chart = views.OneEdit(model, position=position).chart()
    marks = {trace.get("name"): trace for trace in chart.data}
    assert marks["before the edit"]["y"] == [0] * position
    rung = dict(zip(*(chart.layout["yaxis"][key] for key in ("ticktext", "tickvals")), strict=True))
    plotted = 10 ** (np.array(marks["from the edit on"]["y"]) - rung["1"])
    assert plotted == approx(changes, abs=2e-5)

    row = traces(views.EveryEdit(model).chart(), "heatmap")[0]["z"][position]
    assert np.isnan(row[:position]).all()
    assert 10 ** row[position:] == approx(changes, abs=2e-5)


@given(models, st.data())
def test_attention_cells(model, data):
    layer, head = (data.draw(st.integers(1, most)) for most in (model.layers, model.heads))
    ids = model.vocabulary.encode(text := "To be or")
    expected = twin_of(model.gpt).attention(ids[None], layer - 1)[head - 1].detach().numpy()
    chosen = {"text": text, "layer": layer, "head": head, "position": 5}
    enlarged = traces(views.AllHeads(model, **chosen).chart(), "heatmap")[1]["z"]
    assert np.nan_to_num(enlarged) == approx(expected, abs=1e-5)
    shaded = traces(views.ShadedText(model, **chosen).chart(), "heatmap")[0]["z"]
    assert np.nan_to_num(shaded[0]) == approx(expected[5], abs=1e-5)


@given(models, st.integers(0, 2))
def test_values_cells(model, sequence):
    twin, (x, _) = twin_of(model.gpt), window(model, size=3)
    x = x[:, :7]
    stages = {
        "ids": x,
        "positions": twin.positions.weight[:7],
        "logits": twin(x)[sequence],
        "block 1 weights": twin.attention(x[None, sequence], 0)[-1],
    }
    for stage, expected in stages.items():
        chosen = {"stage": stage, "sequence": sequence, "head": model.heads}
        cells = views.Values(model, batch=3, length=7, **chosen).chart().data[0]["z"]
        assert cells == approx(expected.detach().numpy(), abs=1e-4)


@given(models)
def test_counts_and_shapes_in_the_diagrams(model):
    def labels(view):
        return labels_of(view.chart())

    total, width = parameter_formula(model.config), model.width
    assert sum(views.Parameters(model).chart().data[0]["x"]) == total
    assert f"{total:,} parameters" in views.Diagram(model).chart().finding
    assert f"{model.layers} × {12 * width**2 + 13 * width:,}" in labels(views.Diagram(model))
    shapes = [s for s in labels(views.Shapes(model, batch=3, length=5)) if re.match(r"\(\d", s)]
    stream = [f"(3, 5, {width})"]
    assert shapes == [
        "(3, 5)",
        *stream,
        f"(5, {width})",
        *stream * (model.layers + 2),
        "(3, 5, 65)",
    ]


@pytest.mark.parametrize("kept", [10**9, 0], ids=["whole", "recomputed"])
def test_overfit_curve(kept, corpus, monkeypatch):
    monkeypatch.setattr(tasks, "_ACTIVATIONS_KEPT", kept)
    twin, (x, y), expected = twin_of(TINY.gpt), corpus.batch("train", 3, 8, seed=1), []
    optimizer = torch.optim.AdamW(twin.parameters(), lr=0.01)
    for _ in range(20):
        optimizer.zero_grad()
        (loss := F.cross_entropy(twin(x).transpose(1, 2), y)).backward()
        optimizer.step()
        expected.append(loss.item())
    chart = views.Overfit(TINY, batch=3, lr=0.01, steps=20).chart()
    curve = next(trace for trace in chart.data if trace["name"] == "the batch")
    assert curve["y"] == approx(expected, abs=2e-3)


@torch.no_grad()
def test_greedy_text():
    model = views.ModelSettings(weights=views.Weights.shipped("final"))
    twin, ids = twin_of(model.gpt), model.vocabulary.encode("KING")
    for _ in range(20):
        ids = torch.cat((ids, twin(ids[None])[0, -1:].argmax(-1)))
    chart = views.Generate(model, prompt="KING", temperature=0, length=20).chart()
    lines = [re.sub("<.*?>", "", t).replace("\xa0", " ").strip() for t in chart.data[0]["text"]]
    assert lines == [line.strip() for line in model.vocabulary.decode(ids).split("\n")]


@settings(max_examples=80)
@given(st.sampled_from(KINDS), models, st.data())
def test_any_settings_survive_their_link_and_their_code(kind, model, data):
    chosen = {}
    for name, _, _ in kind(model).controls():
        control = next(c for n, c, _ in kind(model, **chosen).controls() if n == name)
        if isinstance(control, Slider | Menu) and not control.locked and control.linked:
            allowed = control.options if isinstance(control, Menu) else control.values
            chosen[name] = data.draw(st.sampled_from(list(allowed)))
        elif control.linked and not control.locked:
            typed = st.text("ab'\"\\&= \né", max_size=getattr(control, "most", 1))
            chosen[name] = data.draw(st.booleans() if isinstance(control, Switch) else typed)
    view = kind(model, **chosen)
    assert views.ModelSettings.from_link(model.link()) == (model, [])
    assert kind.from_link(view.link(), model=model) == (view, [])
    exec(view.code().split("\nchart =")[0], notebook := {})
    assert kind is views.Runs or dataclasses.replace(notebook["view"], model=model) == view
    assert view.reads == "nothing" or notebook["view"].model == model


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: views.ModelSettings(width=70), "width=70.*multiple of 16"),
        (lambda: views.ModelSettings(heads=5), "divisible"),
        (lambda: views.NextCharacter(text="ab", position=2), "2 characters.*0 to 1"),
        (lambda: views.PlantedFault(fault="typo"), "choices here are none, no-mask"),
    ],
)
def test_bad_settings_name_the_cause(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_different_figures_get_different_file_names():
    final = views.ModelSettings(weights=views.Weights.shipped("final"))
    chosen = [
        views.NextCharacter(),
        views.NextCharacter(position=3),
        views.NextCharacter(final),
        views.NextCharacter(pinned=final),
        *(views.NextCharacter(text=text) for text in ("To be", "to be", "to be!", "a" * 90)),
    ]
    names = [view.file_name(view.chart()) for view in chosen]
    assert names[:2] == ["next-character", "next-character-position-3"]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"[a-z0-9.-]{1,90}", name) for name in names)


def test_a_snippet_shows_its_figure_in_a_notebook():
    shown = []
    with run_kernel() as kernel:
        code = views.Diagram().code()
        reply = kernel.execute_interactive(code, output_hook=shown.append, timeout=120)
    assert reply["content"]["status"] == "ok"
    figures = [message["content"].get("data", {}) for message in shown]
    assert any("162,561" in str(each.get("application/vnd.plotly.v1+json")) for each in figures)
